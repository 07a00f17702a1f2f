"""How a question's type predicts its answer, and a re-split in which it stops doing so."""

from collections import Counter, defaultdict

import numpy as np

from acmn.data.answers import answer_key
from acmn.data.example import Split


def answer_counts(split: Split) -> dict[str, Counter[str]]:
    """For each type of question, how often it has each answer."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for example in split.examples:
        if example.answer is not None:
            counts[example.group][answer_key(example.answer)] += 1
    return dict(counts)


def prior_answers(train: Split, split: Split, inverted: bool) -> list[str]:
    """For each example, its type's commonest training answer, or the rarest (Teney et al. 2020)."""
    counts = answer_counts(train)
    rank = -1 if inverted else 0
    of_type = {group: answers.most_common()[rank][0] for group, answers in counts.items()}
    overall = sum(counts.values(), Counter()).most_common()[rank][0]
    return [of_type.get(example.group, overall) for example in split.examples]


class PriorShift:
    """VQA-CP's method (Agrawal et al. 2018): questions of one type and answer go to one side together.

    Each group goes, largest first, to the side that has less of its type, or else less of its answer.
    """

    def __init__(self, split: Split, leak: float) -> None:
        """`leak` is the share of a group that is kept on the other side too."""
        self.leak = leak
        counts = answer_counts(split)
        self._undivided = {group for group, answers in counts.items() if len(answers) == 1}
        self._in_training: set[tuple[str, str]] = set()
        # How much more of each training has than the test.
        surplus_of_type = Counter[str]()
        surplus_of_answer = Counter[str]()
        groups = [(size, group, answer) for group in counts for answer, size in counts[group].items()]
        for size, group, answer in sorted(groups, reverse=True):
            trains = (surplus_of_type[group], surplus_of_answer[answer]) <= (0, 0)
            if trains:
                self._in_training.add((group, answer))
            surplus_of_type[group] += size if trains else -size
            surplus_of_answer[answer] += size if trains else -size

    def keep(self, split: Split, shifted: bool) -> Split:
        """One side's questions. VQA-CP moves the others; dropping them keeps each image on one side."""
        leaks = np.random.default_rng(0).random(len(split.examples)) < self.leak
        kept = []
        for index, example in enumerate(split.examples):
            trains = (example.group, answer_key(str(example.answer))) in self._in_training
            if leaks[index] or example.group in self._undivided or trains != shifted:
                kept.append(index)
        return split.only_examples(kept)
