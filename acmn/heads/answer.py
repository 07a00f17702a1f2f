from torch import Tensor, nn
from torch.nn import functional as F

from acmn.heads import Head, Output
from acmn.heads.binding import binding_loss
from acmn.model.batch import Batch, Reading

BINDING_SHARE = 0.1


class AnswerHead(Head):
    """The paper's three-layer MLP over the root's state."""

    def __init__(self, summary: int, hidden: int, answers: int, binding: float) -> None:
        super().__init__()
        self.binding = binding
        self.mlp = nn.Sequential(
            nn.LayerNorm(summary),
            nn.Linear(summary, hidden),
            nn.ReLU(),
            nn.Linear(hidden, hidden),
            nn.ReLU(),
            nn.Linear(hidden, answers),
        )

    def forward(self, reading: Reading) -> Tensor:
        return self.mlp(reading.summary)

    def loss(self, output: Output, batch: Batch, progress: float) -> Tensor:
        loss = F.cross_entropy(output.scores, batch.answers)
        # It fades out, since questions also name things that are not there.
        weight = self.binding * (1 - progress / BINDING_SHARE)
        if weight > 0 and output.reading.queries is not None:
            loss = loss + weight * binding_loss(output.reading, batch.forest)
        return loss
