"""N-way K-shot episodes, as indices into a split."""

from collections import defaultdict

import numpy as np

from acmn.data.example import Split
from acmn.errors import AcmnError


def members_of(split: Split) -> dict[str, list[int]]:
    """Each class's examples."""
    members = defaultdict(list)
    for index, example in enumerate(split.examples):
        members[str(example.answer)].append(index)
    return members


class EpisodeSampler:
    """Draws from the classes that have at least `each` examples."""

    def __init__(self, split: Split, each: int) -> None:
        classes = members_of(split).values()
        large = [members for members in classes if len(members) >= each]
        if len(large) < 2:
            raise AcmnError(
                f"{split.source} needs two classes of {each} images or more in its split {split.name}"
            )
        self.each = each
        self.classes = len(large)
        self.too_small = len(classes) - len(large)
        self._members = np.concatenate(large)
        self._sizes = np.array([len(members) for members in large])
        self._starts = np.cumsum(self._sizes) - self._sizes

    def draw(self, episodes: int, ways: int, random: np.random.Generator) -> np.ndarray:
        """episodes ways each, with no class or example twice in an episode"""
        drawn = []
        for _ in range(episodes):
            classes = random.choice(self.classes, ways, replace=False)
            sizes = self._sizes[classes, None]
            keys = random.random((ways, sizes.max())) + (np.arange(sizes.max()) >= sizes)
            drawn.append(self._members[self._starts[classes, None] + keys.argsort(1)[:, : self.each]])
        return np.stack(drawn)
