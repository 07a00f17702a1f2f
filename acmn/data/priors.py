"""How a question's type predicts its answer, and a re-split in which it stops doing so."""

from collections import Counter, defaultdict

import numpy as np

from acmn.data.example import Split


def answer_counts(split: Split) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for example in split.examples:
        if example.answer is not None:
            counts[example.group][example.answer] += 1
    return dict(counts)


def guesses(train: Split, split: Split, inverted: bool) -> list[str]:
    """For each example, its type's commonest training answer, or the rarest (Teney et al. 2020)."""
    counts = answer_counts(train)
    rank = -1 if inverted else 0
    best = {group: answers.most_common()[rank][0] for group, answers in counts.items()}
    overall = sum(counts.values(), Counter()).most_common()[rank][0]
    return [best.get(example.group, overall) for example in split.examples]


class Sides:
    """VQA-CP's method (Agrawal et al. 2018): questions of one type and answer go to one side together.

    Each group goes, largest first, to the side that has less of its type, or else less of its answer.
    """

    def __init__(self, split: Split, leak: float) -> None:
        self.leak = leak
        counts = answer_counts(split)
        self._undivided = {group for group, answers in counts.items() if len(answers) == 1}
        self._in_training: set[tuple[str, str | None]] = set()
        of_type, of_answer = Counter[str](), Counter[str]()  # what training has more than the test
        groups = [(size, group, answer) for group in counts for answer, size in counts[group].items()]
        for size, group, answer in sorted(groups, reverse=True):
            trains = (of_type[group], of_answer[answer]) <= (0, 0)
            if trains:
                self._in_training.add((group, answer))
            of_type[group] += size if trains else -size
            of_answer[answer] += size if trains else -size

    def keep(self, split: Split, shifted: bool) -> Split:
        """Dropping questions, where VQA-CP moves them, keeps every image on one side."""
        leaks = iter(np.random.default_rng(0).random(len(split.examples)) < self.leak)
        return split.where(
            lambda e: (
                next(leaks)
                or e.group in self._undivided
                or ((e.group, e.answer) in self._in_training) != shifted
            )
        )
