"""The network with causal maps, written one node at a time. `tests/recursive.py` has the others."""

import torch
from torch.nn import functional as F

from acmn.data.words.roles import roles_of_nodes, roles_of_words
from acmn.model.batch import Link, NodeRole, Reading, Roots, WordRole
from parsers import Kind, relation_index, relation_kind

FINDING = (NodeRole.FINDS, NodeRole.PREDICATES, NodeRole.LOCATES)


def causal_scores(model, vocabulary, tree, image):
    trunk, module = model.trunk, model.trunk.attention
    cells = trunk.image_encoder(image[None])
    features, positions, log_presence = (part[0] for part in cells[:3])
    lowered = [word.lower() for word in tree.parse.words]
    word_roles = roles_of_words(lowered, tree.parse.tags)
    roles, are_sets, links = roles_of_nodes(tree, lowered, word_roles)
    words, descriptions = _words(trunk.word_encoder, vocabulary, tree, word_roles, roles)
    scale = features.shape[1] ** -0.5
    nothing = torch.zeros_like(log_presence)

    def visit(node):
        word, role = words[node], roles[node]
        below = {child: visit(child) for child, parent in enumerate(tree.parents) if parent == node}
        modifiers = [child for child in below if relation_kind(tree.relations[child]) == Kind.MODIFIER]
        mask = F.relu(1 - sum((below[child]["peak"] for child in modifiers), nothing))
        telling = [child for child in below if links[child] != Link.ALTERNATIVE]
        evidence = sum((below[child]["evidence"] for child in telling), nothing.repeat(4, 1))
        passed = sum((below[c]["evidence"] for c in telling if c not in modifiers), nothing.repeat(4, 1))

        def held(children, without_any):
            own = [below[child]["members"] for child in children]
            return sum(own).clamp(max=1) if own else nothing + without_any

        written = module.control(word).split(module.sizes)
        query, threshold, aversion, trust, aspects, first, second, linear, carry, offer = written
        described = module.described(descriptions[node])
        scores = 2 * scale * features @ (query + described[:-1]) * (role in FINDING)
        scores = scores + threshold + 1 + 2 * described[-1] + trust @ evidence
        scores = scores - 4 * F.softplus(aversion) * (1 - mask)
        scores = torch.logaddexp(scores, held([c for c in below if c not in telling], 0).logit(1e-6))
        if role in (NodeRole.CHOOSES, NodeRole.PREDICATES):
            allowed = held([c for c in below if links[c] == Link.SUBJECT], 1).minimum(held(below, 1))
            scores = -torch.logaddexp(-scores, -allowed.logit(1e-6))
        elif role == NodeRole.SHOWS:
            (scores,) = (own["scores"] for own in below.values())
        elif role == NodeRole.BLIND:
            scores = nothing + 10

        logits = (F.logsigmoid(scores) if are_sets[node] else scores) + log_presence
        attention = logits.softmax(0)
        reported = attention * logits.logsumexp(0).clamp(max=0).exp() * (role != NodeRole.BLIND)
        peak, found, place = reported / attention.amax(), reported @ features, reported @ positions
        members = scores.sigmoid() if are_sets[node] else peak

        dx, dy = (4 * (positions - place)).T
        likeness = scale * (features @ module.facets.weight.T) @ ((1 + aspects) * module.facets(found))
        distance = (dx**2 + dy**2 + 0.01).sqrt()
        clues = torch.stack(
            [*passed.tanh(), likeness, dx, dy, distance, members, peak, 1 - mask, nothing + 1]
        )
        hidden = F.relu(0.3 * first.view(-1, len(clues)) @ clues)
        maps = 0.6 * second.view(-1, len(hidden)) @ hidden + 0.3 * linear.view(-1, len(clues)) @ clues
        carry = (carry + 1).sigmoid()
        told = maps[:4] + carry[:, None] * evidence
        told = torch.cat([told[:1] + 3 * (offer + 1).sigmoid() * (members - 1), told[1:]])
        related = maps[4].sigmoid() * (maps[5] + passed[0] + 1).sigmoid() * (role == NodeRole.LOCATES)
        counts = torch.stack([members, related]) @ log_presence.exp()

        names_thing = node == tree.root or tree.parse.tags[tree.anchors[node]] in ("NOUN", "PROPN")
        no_state = word.new_zeros(trunk.summary_width)
        heard = sum((own["state"] * trunk.gate.gate(words[c]).tanh() for c, own in below.items()), no_state)
        seen = torch.cat([found * names_thing, 2 * place, counts])
        state = trunk.composition(word, heard, seen, sum((own["state"] for own in below.values()), no_state))
        size = counts[int(role == NodeRole.LOCATES)]
        return dict(state=state, scores=scores, members=members, peak=peak, evidence=told, size=size)

    root = visit(tree.root)
    roots = Roots(None, None, None, root["size"][None])
    return model.head(Reading(root["state"][None], cells, sum(words), root=roots))[0]


def _words(encoder, vocabulary, tree, word_roles, node_roles):
    embedded = F.embedding(torch.tensor(vocabulary.encode(tree.parse.words)), encoder.embedding.weight, 0)
    hidden = (WordRole.DESCRIBES, WordRole.DENIES)
    skeleton = torch.stack(
        [encoder.blank if r in hidden else e for e, r in zip(embedded, word_roles, strict=True)]
    )
    rightward = encoder.lstm.rightward(skeleton)[0]
    leftward = encoder.lstm.leftward(skeleton.flip(0))[0].flip(0)

    def total(node, *wanted):
        return embedded[
            [i for i, own in enumerate(tree.owners) if own == node and word_roles[i] in wanted]
        ].sum(0)

    words, descriptions = [], []
    for node, anchor in enumerate(tree.anchors):
        phrase = total(node, WordRole.STRUCTURAL, WordRole.MINOR)
        phrase = phrase + 2 * total(node, *hidden) * (node_roles[node] == NodeRole.PREDICATES)
        relation = encoder.relation.weight[relation_index(tree.relations[node])]
        context = torch.cat([rightward[anchor], leftward[anchor]])
        words.append(encoder.norm(context + 0.25 * encoder.phrase(phrase) + relation))
        descriptions.append(torch.cat([total(node, role) for role in hidden]))
    return words, descriptions
