"""Whether each drawn map is on an object of the question's, and whether the answer follows a pinned noun."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from acmn.data.answers import answer_key
from acmn.data.example import Grounding
from acmn.explain.reasoning import Reasoning
from acmn.model.batch import Batch, Edits
from acmn.model.tree.interventions import Place, pin_scores
from acmn.predictor import Predictor
from parsers import Tree

# A noun is true if this share of its map lies on its own object.
OWN_SHARE = 0.8


class Grounded(NamedTuple):
    """One question of a batch whose objects are known."""

    position: int  # in the batch
    tree: Tree
    rows: np.ndarray  # nodes: each one's row in the forest
    answer: str | None
    grounding: Grounding


def objects_of_cells(grounding: Grounding, shape: Sequence[int]) -> np.ndarray:
    """cells: the object that each one stands for, which on a grid is the nearest"""
    if len(shape) == 1:
        return np.arange(shape[0])
    centres = np.indices(shape).reshape(2, -1).T[:, ::-1] + 0.5
    return np.square(centres[:, None] - grounding.places * shape[::-1]).sum(-1).argmin(1)


def score_maps(
    questions: Sequence[Grounded], attention: np.ndarray, is_drawn: np.ndarray, shape: Sequence[int]
) -> dict[str, list[float]]:
    """attention: nodes cells, is_drawn: nodes. Pointing is scored by noun, and maps by tree."""
    outcomes: dict[str, list[float]] = defaultdict(list)
    for _, tree, rows, _, grounding in questions:
        objects = objects_of_cells(grounding, shape)
        peaks = objects[attention[rows].argmax(1)]
        nouns_hold = True
        for word, named in grounding.referents(tree.parse.words).items():
            node = tree.owners[word]
            outcomes["pointing/accuracy"].append(peaks[node] == named)
            outcomes["pointing/chance"].append(1 / len(grounding.places))
            nouns_hold &= is_drawn[rows[node]] and attention[rows[node], objects == named].sum() >= OWN_SHARE
        if grounding.involved is not None:
            none_strays = grounding.involved.issuperset(peaks[is_drawn[rows]].tolist())
            outcomes["maps/nouns_on_their_objects"].append(nouns_hold)
            outcomes["maps/none_on_another_object"].append(none_strays)
            outcomes["maps/all_true"].append(nouns_hold and none_strays)
    return outcomes


def score_pins(
    predictor: Predictor,
    batch: Batch,
    questions: Sequence[Grounded],
    shape: Sequence[int],
    random: np.random.Generator,
) -> list[float]:
    """One noun of each question is pinned to another object, of those that change the right answer."""
    nodes = len(batch.forest.example)
    edits = Edits.none(nodes, int(np.prod(shape)))
    expected = {}
    for question in questions:
        if pins := list(_telling_pins(question)):
            node, item, expected[question.position] = pins[random.integers(len(pins))]
            place: Place = item if len(shape) == 1 else question.grounding.places[item].clip(0, 1).tolist()
            edits.pinned[question.rows[node]] = True
            edits.scores[question.rows[node]] = torch.from_numpy(pin_scores(place, shape))
    if not expected:
        return []
    chosen = predictor.forward(batch._replace(edits=edits)).scores.argmax(-1).tolist()
    return [answer_key(predictor.answers[chosen[at]]) == answer for at, answer in expected.items()]


def first_astray(answer: Reasoning, grounding: Grounding) -> int | None:
    """The first node to run whose noun names one object, and whose map is on another or on none."""
    tree = answer.layout
    astray = []
    for word, named in grounding.referents(tree.parse.words).items() if answer.attention else ():
        weights = answer.attention[tree.owners[word]]
        if weights is None or objects_of_cells(grounding, weights.shape)[weights.argmax()] != named:
            astray.append(tree.owners[word])
    return max(astray, key=lambda node: _depth(tree, node), default=None)


def _depth(tree: Tree, node: int) -> int:
    return 0 if node == tree.root else 1 + _depth(tree, tree.parents[node])


def _telling_pins(question: Grounded) -> Iterator[tuple[int, int, str]]:
    """Each is a node, an object, and the answer that is then right."""
    grounding = question.grounding
    words = question.tree.parse.words
    for word in grounding.referents(words) if grounding.if_pinned and question.answer else ():
        assert grounding.if_pinned and question.answer
        for item in range(len(grounding.places)):
            answer = grounding.if_pinned(words, word, item)
            if answer is not None and answer != answer_key(question.answer):
                yield question.tree.owners[word], item, answer
