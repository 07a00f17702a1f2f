from torch import Tensor, nn

from acmn.heads import Head, Output, cross_entropy, mlp
from acmn.heads.binding import fading_binding_loss
from acmn.model.batch import Batch, Reading


class AnswerHead(Head):
    """The paper's three-layer MLP over the root's state."""

    def __init__(self, summary: int, hidden: int, answers: int, binding: float, dropout: float = 0) -> None:
        super().__init__()
        self.binding = binding
        self.mlp = nn.Sequential(
            *mlp(summary, hidden, hidden),
            nn.Sequential(nn.ReLU(), nn.Dropout(dropout)),
            nn.Linear(hidden, answers),
        )

    def forward(self, reading: Reading) -> Tensor:
        return self.mlp(reading.summary)

    def loss(self, output: Output, batch: Batch, progress: float) -> Tensor:
        binding = fading_binding_loss(output.reading, batch.forest, self.binding, progress)
        return cross_entropy(output.scores, batch.targets) + binding
