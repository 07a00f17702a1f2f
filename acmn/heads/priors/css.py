"""Counterfactual samples synthesizing (Chen et al. 2020): hide what is critical, and relabel."""

import torch
from torch import Tensor

from acmn.heads.priors.base import Remedy, likelihood
from acmn.heads.priors.critical import by_gradient, by_tree, hideable, without_cells, without_words
from acmn.model.batch import Batch, Encoded
from acmn.model.trunk import expand_examples

TOP_ANSWERS = 5


class CSS(Remedy):
    """A step hides either cells or words."""

    warm_up = 0.5  # A model that has only learnt the prior by then never learns to see.
    choose = staticmethod(by_gradient)

    def loss(self, batch: Batch, progress: float) -> Tensor:
        if progress < self.warm_up:
            return self.head.loss(self(batch), batch, progress)
        batch, encoded = expand_examples(batch, self.trunk.sense(batch))
        output = self.reason(batch, encoded)
        critical = self.choose(output, batch, encoded)
        if torch.rand(()) < 0.5:
            pair = (without_cells(encoded, hidden) for hidden in (critical.cells, ~critical.cells))
        else:
            pair = (
                without_words(encoded, hidden)
                for hidden in (critical.words, ~critical.words & hideable(batch))
            )
        return self.head.loss(output, batch, progress) + self.strength * self.counterfactual(batch, *pair)

    def counterfactual(self, batch: Batch, without: Encoded, only: Encoded) -> Tensor:
        """If the critical part alone ranks the answer high, then without that part the answer must go."""
        with torch.no_grad():
            scores = self.reason(batch, only).scores
        suffices = (scores > scores.gather(1, batch.answers[:, None])).sum(1) < TOP_ANSWERS
        remaining = likelihood(self.reason(batch, without).scores, batch.targets)
        return -torch.where(suffices, 1 - remaining, remaining).log().mean()


class TreeCSS(CSS):
    """The tree says what is critical, so no gradient is needed."""

    choose = staticmethod(by_tree)
