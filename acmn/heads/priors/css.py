"""Counterfactual samples synthesizing (Chen et al. 2020): hide what is critical, and relabel."""

import torch
from torch import Tensor

from acmn.heads.priors.critical import by_gradient, by_tree, hideable, without_cells, without_words
from acmn.heads.priors.ensembles import OverEnsemble
from acmn.model.batch import Batch, Encoded
from acmn.model.trunk import expand_examples

# The authors take the top five of 2,274 answers.
TOP_SHARE = 5 / 2274


class CSS(OverEnsemble):
    """A step hides either cells or words."""

    strength = 1.0
    warm_up = 0.5  # A model that has only learnt the prior by then never learns to see.
    choose = staticmethod(by_gradient)

    def ensemble(self) -> str:
        return self.config.head.css_over

    def loss(self, batch: Batch, progress: float) -> Tensor:
        if progress < self.warm_up:
            return self.remedy(self(batch), batch, progress)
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
        factual = self.remedy(output, batch, progress)
        return factual + self.strength * self.counterfactual(batch, progress, *pair)

    def counterfactual(self, batch: Batch, progress: float, without: Encoded, only: Encoded) -> Tensor:
        """If the critical part alone ranks the answer high, then without that part the answer must go."""
        with torch.no_grad():
            scores = self.reason(batch, only).scores
        top = scores.topk(max(1, round(TOP_SHARE * scores.shape[1]))).indices
        is_top = (batch.targets.ids[:, :, None] == top[:, None]).any(-1)
        left = batch.targets.soft_targets * ~is_top
        output = self.reason(batch, without)
        relabelled = batch._replace(targets=batch.targets._replace(soft_targets=left))
        loss = self.base_loss(output, relabelled, progress)
        if self.is_sigmoid:
            return loss
        # To a softmax, targets that are all zero say nothing.
        return loss + (self.answer_loss.of_no_answer(output.scores) * ~left.any(1)).mean()


class TreeCSS(CSS):
    """The tree says what is critical, so no gradient is needed."""

    choose = staticmethod(by_tree)
