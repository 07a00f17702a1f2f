"""MUTANT (Gokhale et al. 2020): pair each example with a mutation that changes its answer."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.data.dataset import Dataset
from acmn.head import Model, Output, mlp
from acmn.heads.priors.base import Remedy, Setting
from acmn.heads.priors.critical import Critical, by_tree, without_cells, without_words
from acmn.model.batch import Batch, Encoded, Targets
from acmn.model.trunk import expand_examples

WIDTH = 32
TEMPERATURE = 0.1
MUTATIONS = ("mask", "replace", "negate", "remove", "invert")


class Mutant(Remedy):
    """Negation swaps yes and no. Any other mutant's answer is "unknown", one more point among the answers."""

    authors_loss = "sigmoid"
    strength = 0.3
    warm_up = 0.2
    opposites: Tensor  # answers

    def __init__(self, plain: Model, setting: Setting) -> None:
        super().__init__(plain, setting)
        self.unknown = setting.answers
        self.answer_space = nn.Embedding(setting.answers + 1, WIDTH)
        self.project = mlp(self.trunk.summary_width, 2 * WIDTH, WIDTH)
        self.negation = nn.Parameter(torch.randn(self.trunk.text_encoder.embedding.width))

    def study(self, train: Dataset) -> None:
        ids = {answer.lower(): id for id, answer in enumerate(train.answers)}
        opposites = torch.arange(self.unknown)
        if "yes" in ids and "no" in ids:
            opposites[ids["yes"]] = ids["no"]
            opposites[ids["no"]] = ids["yes"]
        self.register_buffer("opposites", opposites, persistent=False)

    def loss(self, batch: Batch, progress: float) -> Tensor:
        if progress < self.warm_up:
            return self.head.loss(self(batch), batch, progress)
        images = batch.images[batch.image_of_example]
        batch, encoded = expand_examples(batch, self.trunk.sense(batch))
        batch = batch._replace(images=images)
        output = self.reason(batch, encoded)
        kind = MUTATIONS[int(torch.randint(len(MUTATIONS), ()))]
        mutated, answers = self.mutate(kind, batch, encoded, by_tree(output, batch, encoded))
        paired = self.pair_loss(output, self.reason(batch, mutated), batch, answers)
        return self.head.loss(output, batch, progress) + self.strength * paired

    def mutate(self, kind: str, batch: Batch, encoded: Encoded, critical: Critical) -> tuple[Encoded, Tensor]:
        """The mutant and its answer, which is the old one where the mutation does not apply."""
        embedded = encoded.embedded
        answers = batch.answers
        if kind == "negate":
            flipped = self.opposites[answers]
            first = (flipped != answers)[:, None] & (
                torch.arange(embedded.shape[1], device=answers.device) == 0
            )
            return encoded._replace(embedded=embedded + first[..., None] * self.negation), flipped
        if kind == "mask":
            mutated = without_words(encoded, critical.words)
        elif kind == "replace":  # by the words that the batch's next question has there
            mutated = encoded._replace(
                embedded=embedded.where(~critical.words[..., None], embedded.roll(1, 0))
            )
        elif kind == "invert" and batch.images.dtype == torch.uint8:
            mutated = encoded._replace(
                cells=self.trunk.image_encoder(_inverted(batch, encoded, critical.cells))
            )
        else:
            return without_cells(encoded, critical.cells), torch.full_like(answers, self.unknown)
        is_changed = (mutated.embedded != embedded).flatten(1).any(1) | (kind == "invert")
        return mutated, answers.masked_fill(is_changed, self.unknown)

    def pair_loss(self, output: Output, mutant: Output, batch: Batch, answers: Tensor) -> Tensor:
        """The contrastive and consistency losses, and the mutant's own. `answers` are the mutants'."""
        space = F.normalize(self.answer_space.weight, dim=1)
        points = [F.normalize(self.project(o.reading.summary), dim=1) for o in (output, mutant)]
        truths = torch.cat([batch.answers, answers])
        contrastive = F.cross_entropy(torch.cat(points) @ space.T / TEMPERATURE, truths)
        distance = F.pairwise_distance
        consistency = (
            (distance(points[0], points[1]) - distance(space[batch.answers], space[answers])).abs().mean()
        )
        ids = answers.clamp(max=self.unknown - 1)[:, None]
        known = self.answer_loss(mutant.scores, Targets(ids, torch.ones_like(ids, dtype=torch.float32)))
        gone = self.answer_loss.of_no_answer(mutant.scores)
        return contrastive + consistency + torch.where(answers == self.unknown, gone, known).mean()


def _inverted(batch: Batch, encoded: Encoded, chosen: Tensor) -> Tensor:
    """Each example's pixels, with the colours inverted under its chosen cells."""
    rows, columns = encoded.cells.shape
    grid = chosen.new_zeros(len(chosen), rows * columns).scatter_(1, encoded.cells.origin, chosen)
    under = F.interpolate(grid.view(-1, 1, rows, columns).float(), batch.images.shape[1:3])[:, 0, ..., None]
    return torch.where(under > 0, 255 - batch.images, batch.images)
