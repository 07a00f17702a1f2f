"""Draws model-labelled trees from the rules in rules.py.

A rule is a list of alternatives. An alternative is an optional weight (`3*`) and then items:

    red|blue/JJ   one of these words, with its Penn tag
    NOUN          a rule; it agrees in number with the rule around it, unless written NOUN.s or NOUN.p
    pronoun:NOUN  a rule, expanded with the overlay of that name laid over the rules
    ITEM>det      attaches to the alternative's head, which is the first item that has no relation yet
    ITEM>case@1   attaches to the first item instead
    ITEM<nmod     is the head, and takes this relation wherever the alternative is used
    ITEM?30       appears 30% of the time
"""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from experiments.parser.corpus import Sentence, Word
from experiments.parser.rules import OVERLAYS, RULES

EVERYDAY_SHARE = 0.45
MAX_WORDS = 48

_ITEM = re.compile(
    r"(?:(?P<forms>\S+)/(?P<tag>[A-Z$]+|[.,])|(?:(?P<overlay>[a-z]+):)?(?P<rule>[A-Z_]+)(?:\.(?P<number>[sp]))?)"
    r"(?:(?P<arrow>[<>])(?P<relation>[a-z:]+))?(?:@(?P<target>\d))?(?:\?(?P<percent>\d+))?"
)
_UPOS = {
    "NOUN": "NN NNS",
    "ADJ": "JJ JJR JJS",
    "ADV": "RB WRB",
    "VERB": "VB VBZ VBP VBG VBN",
    "AUX": "MD",
    "DET": "DT WDT",
    "PRON": "PRP PRP$ WP EX",
    "ADP": "IN",
    "CCONJ": "CC",
    "NUM": "CD",
    "PART": "POS",
    "PUNCT": ". ,",
}
_UPOS_OF = {xpos: upos for upos, tags in _UPOS.items() for xpos in tags.split()}
_UPOS_OF_WORD = {"anything": "PRON", "not": "PART"}


@dataclass(eq=False)
class _Token:
    form: str
    xpos: str
    relation: str = ""
    head: "_Token | None" = None

    @property
    def upos(self) -> str:
        upos = _UPOS_OF_WORD.get(self.form, _UPOS_OF[self.xpos])
        if self.relation.startswith(("cop", "aux")):
            return "AUX"
        return "PRON" if upos == "DET" and not self.relation.startswith("det") else upos


def generate(count: int, seed: int) -> list[Sentence]:
    """`count` distinct sentences."""
    generator = random.Random(seed)
    sentences: dict[str, Sentence] = {}
    while len(sentences) < count:
        overlays = ["everyday"] if generator.random() < EVERYDAY_SHARE else []
        tokens, _ = _expand("TEXT", generator.choice("ssp"), overlays, generator)
        if len(tokens) <= MAX_WORDS:
            sentence = _sentence(tokens, capitalise=tokens[-1].upos == "PUNCT" or generator.random() < 0.3)
            sentences[sentence.text] = sentence
    return list(sentences.values())


def _expand(
    rule: str, number: str, overlays: list[str], generator: random.Random
) -> tuple[list[_Token], _Token]:
    """The words of one derivation, and the one among them that heads it."""
    alternatives, weights = _alternatives(rule, number, tuple(overlays))
    tokens: list[_Token] = []
    placed: dict[int, tuple[re.Match[str], _Token]] = {}
    for position, item in enumerate(generator.choices(alternatives, weights)[0], 1):
        if item["percent"] and generator.randrange(100) >= int(item["percent"]):
            continue
        if item["rule"]:
            inner = [item["overlay"], *overlays] if item["overlay"] else overlays
            words, top = _expand(item["rule"], item["number"] or number, inner, generator)
        else:
            top = _Token(generator.choice(item["forms"].split("|")), item["tag"])
            words = [top]
        top.relation = item["relation"] or top.relation
        tokens += words
        placed[position] = item, top
    head = next(top for item, top in placed.values() if item["arrow"] != ">")
    for item, top in placed.values():
        if top is not head:
            top.head = placed[int(item["target"])][1] if item["target"] else head
    return tokens, head


@cache
def _alternatives(
    rule: str, number: str, overlays: tuple[str, ...]
) -> tuple[list[list[re.Match[str]]], list[float]]:
    tables: list[Mapping[str, Sequence[str]]] = [*(OVERLAYS[name] for name in overlays), RULES]
    found = [table[name] for table in tables for name in (f"{rule}.{number}", rule) if name in table]
    alternatives = []
    weights = []
    for alternative in found[0]:
        weight, _, items = alternative.rpartition("* ")
        matches = [match for item in items.split() if (match := _ITEM.fullmatch(item))]
        if len(matches) != len(items.split()):
            raise ValueError(f"cannot read {alternative!r} in the rule {rule}")
        alternatives.append(matches)
        weights.append(float(weight or 1))
    return alternatives, weights


def _sentence(tokens: list[_Token], capitalise: bool) -> Sentence:
    numbers = {token: number for number, token in enumerate(tokens, 1)}
    words = []
    text = ""
    for token in tokens:
        form = token.form.capitalize() if capitalise and (not text or text.endswith(".")) else token.form
        text += form if not text or token.upos == "PUNCT" or form == "'s" else f" {form}"
        head = numbers[token.head] if token.head else 0
        relation = token.relation if token.head else "root"
        words.append(Word(form, token.upos, token.xpos, head, relation))
    return Sentence(text, words)
