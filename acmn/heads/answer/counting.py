"""The answer head for causal maps. A number is read from the set that the root's card shows."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.head import Classifier
from acmn.model.batch import Batch, NodeRole, Reading, Targets

NOT_A_NUMBER = -1.0
RULED_OUT = -1e4
FIRST_SHARPNESS = 1.5
# As shares of the training.
COUNTING_STARTS = 0.25
SAY_STARTS = 0.35
SAY_STARTS_AT_LATEST = 0.75
SAY_GROWS_FOR = 0.15
# The count has been learnt when it correlates this well with a batch's numbers.
LEARNT = 0.7
SAY_PER_STEP = 0.01
# A counted set pays for holding more than MAX_FULLNESS of the presence, for this share of the training.
FULLNESS_COSTS_FOR = 0.5
MAX_FULLNESS = 0.75
# The weight, at the end of training, of the entropy of a map that stands for one object.
DECISIVENESS = 0.1


class CountingClassifier(Classifier):
    """The MLP says whether the answer is a number. Which one, k, is softmax(-g |n - k| + say * its score).

    n is the root's count. The MLP has no say until that has been learnt, or a model would be as happy to
    count the objects that do not fit, and subtract.
    """

    numbers: Tensor  # answers
    say: Tensor

    def __init__(self, summary: int, hidden: int, answers: int, binding: float, dropout: float = 0) -> None:
        super().__init__(summary, hidden, answers, binding, dropout)
        self.register_buffer("numbers", torch.full((answers,), NOT_A_NUMBER))
        self.register_buffer("say", torch.zeros(()))
        self.sharpness = nn.Sequential(nn.LayerNorm(summary), nn.Linear(summary, 1))

    def know_answers(self, answers: Sequence[str]) -> None:
        """Notes which of them are numbers."""
        numbers = [float(own) if own.isdecimal() and len(own) < 4 else NOT_A_NUMBER for own in answers]
        self.numbers.copy_(torch.tensor(numbers))

    def forward(self, reading: Reading) -> Tensor:
        """-> examples answers"""
        scores = super().forward(reading)
        if reading.root is None or reading.root.size is None:
            return scores
        is_number = self.numbers != NOT_A_NUMBER
        sharpness = F.softplus(self.sharpness(reading.summary) / 4 + FIRST_SHARPNESS)
        sizes, numbers = torch.broadcast_tensors(reading.root.size[:, None], self.numbers)
        fit = -sharpness * F.smooth_l1_loss(sizes, numbers, reduction="none")
        any_number = scores.masked_fill(~is_number, RULED_OUT).logsumexp(-1, keepdim=True)
        which_number = (fit + self.say * scores).masked_fill(~is_number, RULED_OUT).log_softmax(-1)
        return torch.where(is_number, any_number + which_number, scores)

    def grant_say(self, size: Tensor, targets: Targets, progress: float) -> None:
        """size: examples. The say grows with each batch whose numbers the root's count foretells."""
        numbers = self.numbers[targets.ids[:, 0]]
        is_learnt = _correlation(size, numbers, among=numbers != NOT_A_NUMBER) > LEARNT
        least = min(1.0, (progress - SAY_STARTS_AT_LATEST) / SAY_GROWS_FOR)
        most = min(1.0, (progress - SAY_STARTS) / SAY_GROWS_FOR)
        self.say = (self.say + SAY_PER_STEP * is_learnt).clamp(least, most).maximum(self.say)

    def auxiliary_loss(self, reading: Reading, batch: Batch, progress: float) -> Tensor | float:
        """Also, a node that stands for one object should not hedge between two."""
        loss = super().auxiliary_loss(reading, batch, progress)
        size = reading.root.size if reading.root else None
        if size is not None:
            self.grant_say(size.detach(), batch.targets, progress)
        if size is not None and size.requires_grad and progress < COUNTING_STARTS:
            # Until words find their objects, the best count is a constant, got by dropping objects.
            size.register_hook(lambda gradient: gradient * (progress / COUNTING_STARTS) ** 2)
        if reading.logits is None or reading.has_found is None or batch.forest.is_set is None:
            return loss
        if reading.cells.log_presence.requires_grad and progress < FULLNESS_COSTS_FOR:
            roots = slice(-len(reading.summary), None)
            is_counted = batch.forest.is_set[roots] & (self.numbers[batch.answers] != NOT_A_NUMBER)
            log_presence = reading.cells.log_presence[batch.image_of_example]
            loss = loss + (overfullness(reading.logits[roots], log_presence) * is_counted).mean()
        log_attention = reading.logits.log_softmax(-1)
        entropy = -(log_attention.exp() * log_attention).sum(-1)
        is_one = (batch.forest.role == NodeRole.FINDS) & ~batch.forest.is_set & reading.has_found
        return loss + DECISIVENESS * max(0.0, 2 * progress - 1) * (entropy * is_one).sum() / len(
            reading.summary
        )


def overfullness(logits: Tensor, log_presence: Tensor) -> Tensor:
    """sets cells, sets cells -> sets: max(0, log((1 - MAX_FULLNESS) / (1 - the set's share of the presence)))

    A set that takes in every cell has no gradient left, and leaves the counting to their presence. That does
    not know the question, so the model would count one fixed shape, and subtract.
    """
    log_share = logits.logsumexp(-1) - log_presence.logsumexp(-1)
    room = -log_share.clamp(max=-1e-6).expm1()
    return ((1 - MAX_FULLNESS) / room).log().relu()


def _correlation(first: Tensor, second: Tensor, among: Tensor) -> Tensor:
    """Each is examples. Pearson's, or 0 where it has none."""

    def centred(values: Tensor) -> Tensor:
        mean = (values * among).sum() / among.sum().clamp(min=1)
        return (values - mean) * among

    return F.cosine_similarity(centred(first), centred(second), dim=0)
