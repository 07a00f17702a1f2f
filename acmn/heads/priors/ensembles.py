"""Training in an ensemble with the prior, so that z need only explain the rest (Clark et al. 2019)."""

from torch import Tensor, nn
from torch.nn import functional as F

from acmn.head import Model, Output
from acmn.heads.priors.base import Setting, WithPrior, entropy
from acmn.model.batch import Batch


class ProductOfExperts(WithPrior):
    """z + log b"""

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        return self.head_loss(
            output.scores + self.strength * self.prior(batch).log(), output, batch, progress
        )


class LearnedMixin(WithPrior):
    """The model chooses g, how far to trust the prior. The strength weighs H(softmax(g log b))."""

    strength = 0.0

    def __init__(self, plain: Model, setting: Setting) -> None:
        super().__init__(plain, setting)
        self.trust = nn.Sequential(
            nn.LayerNorm(self.trunk.summary_width), nn.Linear(self.trunk.summary_width, 1)
        )

    def remedy(self, output: Output, batch: Batch, progress: float) -> Tensor:
        bias = F.softplus(self.trust(output.reading.summary)) * self.prior(batch).log()
        return self.head_loss(output.scores + bias, output, batch, progress) + self.strength * entropy(bias)


class LearnedMixinH(LearnedMixin):
    """With the entropy penalty."""

    strength = 0.36
