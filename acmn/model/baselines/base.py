"""What the baselines share."""

from torch import Tensor, nn

from acmn.model.batch import Batch, Cells, Encoded, Reading
from acmn.model.encoders.text import Question, QuestionEncoder, TextEncoder
from acmn.model.trunk import Trunk


class Baseline(Trunk):
    """A trunk that reads the question as a sequence."""

    reads_tree = False

    def __init__(self, image_encoder: nn.Module, question_encoder: QuestionEncoder) -> None:
        super().__init__()
        self.image_encoder = image_encoder
        self.question_encoder = question_encoder

    @property
    def text_encoder(self) -> TextEncoder:
        return self.question_encoder

    def reason(self, batch: Batch, encoded: Encoded) -> Reading:
        question = self.question_encoder(encoded.embedded, batch.texts)
        summary = self.summarise(question, encoded.cells, batch.image_of_example)
        return Reading(summary, encoded.cells, question.vector)

    def summarise(self, question: Question, cells: Cells, image: Tensor) -> Tensor:
        """-> examples width. `image` is each example's index into `cells`."""
        raise NotImplementedError
