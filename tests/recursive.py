"""The network written the obvious way, one question and one node at a time, on a model's own weights."""

import torch
from torch.nn import functional as F

from acmn.model.batch import Reading
from acmn.model.tree.causal import CausalFindAndRelate
from acmn.model.tree.find_relate import FindAndRelate
from parsers import Kind, relation_index, relation_kind
from tests.recursive_causal import causal_scores


def recursive_scores(model, vocabulary, tree, image):
    trunk = model.trunk
    if isinstance(trunk.attention, CausalFindAndRelate):
        return causal_scores(model, vocabulary, tree, image)
    cells = trunk.image_encoder(image[None])
    features, positions, log_presence = (part[0] for part in cells[:3])
    is_paper = not isinstance(trunk.attention, FindAndRelate)
    words = _word_vectors(trunk.word_encoder, vocabulary, tree, with_phrases=not is_paper)

    def visit(node):
        """Return the node's state, what it hides from its parent, and its evidence."""
        word = words[node]
        heard = residual = word.new_zeros(trunk.summary_width)
        covered = torch.zeros_like(log_presence)
        evidence = passed = word.new_zeros(trunk.attention.evidence_channels, len(features))
        for child in (child for child, parent in enumerate(tree.parents) if parent == node):
            state, cover, told = visit(child)
            kind = relation_kind(tree.relations[child])
            residual = residual + state
            heard = heard + state * (
                kind == Kind.PREDICATE if is_paper else trunk.gate.gate(words[child]).tanh()
            )
            evidence = evidence + told
            if kind == Kind.MODIFIER:
                covered = covered + cover
            else:
                passed = passed + told
        mask = F.relu(1 - covered)

        if is_paper:
            attention = ((mask[:, None] * features) @ trunk.attention.query(word) + log_presence).softmax(0)
            seen, cover, evidence = attention @ features, attention, passed
        else:
            names_thing = node == tree.root or tree.parse.tags[tree.anchors[node]] in ("NOUN", "PROPN")
            seen, cover, evidence = _find_and_relate(
                trunk.attention, word, names_thing, mask, evidence, passed, features, positions, log_presence
            )
        f_h = trunk.composition
        fused = f_h.content(torch.cat([heard / (1 + heard.square().mean()).sqrt(), seen])) * (
            1 + f_h.modulation(word)
        )
        return f_h.output(F.relu(fused)) + residual, cover, evidence

    return model.head(Reading(visit(tree.root)[0], cells, sum(words)))


def _word_vectors(encoder, vocabulary, tree, with_phrases):
    embedded = F.embedding(torch.tensor(vocabulary.encode(tree.parse.words)), encoder.embedding.weight, 0)
    rightward, leftward = (
        encoder.lstm.rightward(embedded)[0],
        encoder.lstm.leftward(embedded.flip(0))[0].flip(0),
    )
    vectors = []
    for node, anchor in enumerate(tree.anchors):
        vector = torch.cat([rightward[anchor], leftward[anchor]])
        if with_phrases:
            phrase = embedded[[word for word, owner in enumerate(tree.owners) if owner == node]].sum(0)
            vector = (
                vector
                + 0.25 * encoder.phrase(phrase)
                + encoder.relation.weight[relation_index(tree.relations[node])]
            )
        vectors.append(encoder.norm(vector))
    return vectors


def _find_and_relate(module, word, names_thing, mask, evidence, passed, features, positions, log_presence):
    written = module.control(word).split(module.sizes)
    query, threshold, aversion, trust, aspects, first, second, linear, carry, offer = written
    scale = features.shape[1] ** -0.5
    scores = (
        2 * scale * features @ query + threshold + trust @ evidence - 4 * F.softplus(aversion) * (1 - mask)
    )
    attention, members = (scores + log_presence).softmax(0), scores.sigmoid()
    cover, found, place = attention / attention.max(), attention @ features, attention @ positions

    dx, dy = (4 * (positions - place)).T
    distance = (dx**2 + dy**2 + 0.01).sqrt()
    likeness = scale * (features @ module.facets.weight.T) @ ((1 + aspects) * module.facets(found))
    clues = torch.stack(
        [*passed.tanh(), likeness, dx, dy, distance, members, cover, 1 - mask, torch.ones_like(mask)]
    )
    hidden = F.relu(0.3 * first.view(-1, len(clues)) @ clues)
    maps = 0.6 * second.view(-1, len(hidden)) @ hidden + 0.3 * linear.view(-1, len(clues)) @ clues

    carry = (carry + 1).sigmoid()
    told = maps[:4] + carry[:, None] * evidence
    told = torch.cat([told[:1] + 3 * (offer + 1).sigmoid() * (members - 1), told[1:]])
    sets = torch.cat([members[None], maps[4:6].sigmoid() * (maps[6:] + passed[:2] + 1).sigmoid()])
    return torch.cat([found * names_thing, 2 * place, sets @ log_presence.exp()]), cover, told
