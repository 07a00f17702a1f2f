"""Relation Network (Santoro et al. 2017): the sum of g(o_i, o_j, q) over all pairs of cells."""

from einops import rearrange
from torch import Tensor, nn

from acmn.model.baselines.base import Baseline
from acmn.model.batch import Cells
from acmn.model.encoders.text import Question, QuestionEncoder


class RelationNetwork(Baseline):
    """g has `depth` layers of this `width`. The answer head is the paper's f."""

    def __init__(
        self, image_encoder: nn.Module, question_encoder: QuestionEncoder, cell: int, width: int, depth: int
    ) -> None:
        super().__init__(image_encoder, question_encoder)
        question_encoder.lengthen_memory()
        self.summary_width = width
        # g's first layer is a sum of three projections, so each is computed once and not once a pair.
        self.objects = nn.Linear(cell, 2 * width, bias=False)
        self.question = nn.Linear(question_encoder.width, width)
        self.g = nn.Sequential(nn.ReLU(inplace=True))
        for _ in range(depth - 1):
            self.g.append(nn.Linear(width, width))
            self.g.append(nn.ReLU(inplace=True))

    def summarise(self, question: Question, cells: Cells, image: Tensor) -> Tensor:
        first, second = self.objects(cells.features).chunk(2, -1)
        pairs = rearrange(first[:, :, None] + second[:, None], "images i j width -> (images i j) width")
        presence = cells.log_presence.exp().index_select(0, image)
        weights = rearrange(presence[:, :, None] * presence[:, None], "examples i j -> examples (i j)")
        # About half of the pairs of a batch of scenes have padding in them, and g skips those.
        example, pair = weights.nonzero(as_tuple=True)
        asked = self.question(question.vector)
        row = image[example] * weights.shape[1] + pair
        joined = pairs.index_select(0, row) + asked.index_select(0, example)
        related = self.g(joined) * weights[example, pair, None]
        return related.new_zeros(asked.shape).index_add(0, example, related)
