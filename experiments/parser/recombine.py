"""New trees from the parts of treebank and teacher-labelled trees, for what those have too little of."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

from experiments.parser.corpus import Sentence, Word, from_words, is_question

Phrase = list[Word]  # a tree of its own: heads count from its first word, and its top has head 0

MAX_PHRASE_WORDS = 12
MAX_PREDICATE_WORDS = 9
MAX_HOST_WORDS = 20
COORDINATED_SHARE = 0.7
SUBJECTS = ("nsubj", "nsubj:pass")
AGREEING_VERBS = {"NN": ("VBZ", "VBZ", "VBZ", "VBD"), "NNS": ("VBP", "VBP", "VBP", "VBD")}
_OUTSIDE_A_PREDICATE = ("conj", "cc", "parataxis", "advcl", "ccomp", "punct", "discourse", "vocative")
_NOUN_MODIFIERS = ("det", "amod", "compound", "nummod", "nmod", "nmod:poss", "acl", "acl:relcl")


def noun_phrases(sentence: Sentence) -> Iterator[Phrase]:
    """Nouns that have a modifier on their right, as in a referring phrase."""
    for top, word in enumerate(sentence.words, 1):
        if word.upos == "NOUN":
            modifiers = [n for n, w in _dependents(sentence, top) if w.relation in _NOUN_MODIFIERS]
            if max(modifiers, default=0) > top and (phrase := _cut_out(sentence, top, modifiers)):
                yield phrase


def without_articles(phrase: Phrase) -> Phrase:
    heads = {word.head for word in phrase}
    kept = [
        n for n, word in enumerate(phrase, 1) if n in heads or word.form.lower() not in ("a", "an", "the")
    ]
    return _renumber(phrase, kept)


def predicates(sentence: Sentence) -> Iterator[Phrase]:
    """What follows the subject of a clause, from its finite verb on: "is on the table"."""
    for subject, word in enumerate(sentence.words, 1):
        if word.relation not in SUBJECTS or word.head < subject:
            continue
        start = max(_subtree(sentence, subject)) + 1
        dependents = _dependents(sentence, word.head)
        is_inverted = any(n < subject and w.relation.startswith(("aux", "cop", "obj")) for n, w in dependents)
        inside = [n for n, w in dependents if n >= start and w.relation not in _OUTSIDE_A_PREDICATE]
        phrase = _cut_out(sentence, word.head, inside)
        if phrase and not is_inverted and 2 <= len(phrase) <= MAX_PREDICATE_WORDS:
            verb = phrase[0]
            if (
                verb.xpos in ("VBZ", "VBP", "VBD")
                and verb.form.isalpha()
                and verb.form not in ("am", "s", "m")
            ):
                yield phrase


class RelativeClauses:
    """Gives a noun a relative clause, most often with two predicates: "that barked and is on a lead"."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._predicates: dict[str, list[Phrase]] = defaultdict(list)
        for sentence in sentences:
            for phrase in predicates(sentence):
                self._predicates[phrase[0].xpos].append(phrase)
        self._sites = [(sentence, noun) for sentence in sentences for noun in _open_nouns(sentence)]

    def draw(self, rng: random.Random) -> Sentence:
        host, noun = rng.choice(self._sites)
        choices = self._predicates[rng.choice(AGREEING_VERBS[host.words[noun - 1].xpos])]
        clause = _with_relative_pronoun(rng.choice(choices), rng)
        if rng.random() < COORDINATED_SHARE:
            second = rng.choice(choices)
            if rng.random() < 0.15:
                second = _with_relative_pronoun(second, rng)
            conjunction = Word(rng.choice(["and", "and", "and", "or", "but"]), "CCONJ", "CC", 0, "cc")
            second = _insert(second, 0, [conjunction], _top(second), "cc")
            clause = _insert(clause, len(clause), second, _top(clause), "conj")
        return from_words(_insert(host.words, noun, clause, noun, "acl:relcl"))


def _open_nouns(sentence: Sentence) -> Iterator[int]:
    """Nouns after which "and" and a finite verb could only continue their own relative clause."""
    if len(sentence.words) > MAX_HOST_WORDS:
        return
    root = _top(sentence.words)
    for number, word in enumerate(sentence.words, 1):
        is_argument = word.relation in (*SUBJECTS, "obj", "obl", "nmod")
        if word.xpos in AGREEING_VERBS and is_argument and (is_question(sentence) or number < root):
            dependents = _dependents(sentence, number)
            is_asked_for = any(w.xpos == "WDT" or w.form == "many" for _, w in dependents)
            if not is_asked_for and all(n < number for n, _ in dependents):
                yield number


def _with_relative_pronoun(predicate: Phrase, rng: random.Random) -> Phrase:
    form = rng.choice(["that", "that", "that", "which", "who"])
    pronoun = Word(form, "PRON", "WP" if form == "who" else "WDT", 0, "nsubj")
    top = _top(predicate)
    is_passive = any(word.head == top and word.relation == "aux:pass" for word in predicate)
    return _insert(predicate, 0, [pronoun], top, "nsubj:pass" if is_passive else "nsubj")


def _insert(host: Phrase, after: int, phrase: Phrase, head: int, relation: str) -> Phrase:
    """`phrase` placed after that many words of `host`, and hung from the host's word number `head`."""

    def moved(number: int) -> int:
        return number + len(phrase) if number > after else number

    words = [word._replace(head=moved(word.head)) for word in host]
    words[after:after] = [
        word._replace(head=word.head + after)
        if word.head
        else word._replace(head=moved(head), relation=relation)
        for word in phrase
    ]
    return words


def _cut_out(sentence: Sentence, top: int, dependents: Sequence[int]) -> Phrase | None:
    """A word with the subtrees of some of its dependents, if they make a short run without punctuation."""
    numbers = sorted([top, *(number for dependent in dependents for number in _subtree(sentence, dependent))])
    is_a_run = numbers[-1] - numbers[0] + 1 == len(numbers) <= MAX_PHRASE_WORDS
    if not is_a_run or any(sentence.words[number - 1].upos == "PUNCT" for number in numbers):
        return None
    return _renumber(sentence.words, numbers)


def _renumber(words: Sequence[Word], kept: Sequence[int]) -> Phrase:
    numbers = {old: new for new, old in enumerate(kept, 1)}
    return [
        word._replace(head=numbers[word.head])
        if word.head in numbers
        else word._replace(head=0, relation="root")
        for word in (words[number - 1] for number in kept)
    ]


def _top(phrase: Phrase) -> int:
    return [word.head for word in phrase].index(0) + 1


def _dependents(sentence: Sentence, head: int) -> list[tuple[int, Word]]:
    return [(number, word) for number, word in enumerate(sentence.words, 1) if word.head == head]


def _subtree(sentence: Sentence, top: int) -> list[int]:
    return [top, *(number for child, _ in _dependents(sentence, top) for number in _subtree(sentence, child))]
