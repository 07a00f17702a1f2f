"""MAC (Hudson and Manning 2018): control, read and write units, without the optional write gates."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.model.baselines.base import Baseline
from acmn.model.batch import Cells
from acmn.model.encoders.text import Question, QuestionEncoder


class MAC(Baseline):
    """`depth` steps of one cell, whose control and memory have this `width`."""

    def __init__(
        self, image_encoder: nn.Module, question_encoder: QuestionEncoder, cell: int, width: int, depth: int
    ) -> None:
        super().__init__(image_encoder, question_encoder)
        question = question_encoder.width
        self.summary_width = width + question
        self.depth = depth
        self.start = nn.Parameter(torch.zeros(2, 1, width))
        self.per_step = nn.Linear(question, depth * width)
        self.words = nn.Linear(question, width)
        self.control = nn.Linear(2 * width, width)
        self.control_score = nn.Parameter(torch.ones(width) * width**-0.5)
        self.knowledge = nn.Linear(cell, width)
        self.read_memory = nn.Linear(width, width)
        self.read_knowledge = nn.Linear(width, 2 * width)
        self.read_interaction = nn.Linear(width, width, bias=False)
        self.read_score = nn.Parameter(torch.ones(width) * width**-0.5)
        self.write = nn.Linear(2 * width, width)

    def summarise(self, question: Question, cells: Cells, image: Tensor) -> Tensor:
        # Regions have no background. A blank cell stands in, so that a softmax can tell few from many.
        knowledge = self.knowledge(F.pad(cells.features, (0, 0, 0, 1)))
        keys, direct = self.read_knowledge(knowledge).chunk(2, -1)
        knowledge = knowledge.index_select(0, image)
        keys = keys.index_select(0, image)
        direct = direct.index_select(0, image)
        log_presence = F.pad(cells.log_presence, (0, 1)).index_select(0, image)
        words = self.words(question.words)
        control, memory = self.start.expand(-1, len(image), -1)
        for step in self.per_step(question.vector).chunk(self.depth, -1):
            # The control unit attends to the words, the read unit to the cells.
            focus = self.control(torch.cat([control, step], -1)) * self.control_score
            control = _attend(_scores(words, focus).masked_fill(question.is_padding, -torch.inf), words)
            interaction = F.elu(self.read_interaction(self.read_memory(memory)[:, None] * keys) + direct)
            read = _attend(_scores(interaction, control * self.read_score) + log_presence, knowledge)
            memory = self.write(torch.cat([read, memory], -1))
        return torch.cat([memory, question.vector], -1)


def _scores(items: Tensor, query: Tensor) -> Tensor:
    return torch.bmm(query[:, None], items.mT)[:, 0]


def _attend(scores: Tensor, items: Tensor) -> Tensor:
    return torch.bmm(scores.softmax(-1)[:, None], items)[:, 0]
