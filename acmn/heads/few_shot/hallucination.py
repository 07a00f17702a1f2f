"""Feature hallucination (Hariharan and Girshick 2017), trained through the classifier (Wang et al. 2018)."""

import torch
from torch import Tensor, nn

from acmn.heads.few_shot.metric import Matching

VARIATIONS = 4


class Hallucination(Matching):
    """A generator moves each support example as two examples of one training class differ."""

    variations: Tensor

    def __init__(self, width: int, classes: int) -> None:
        super().__init__(width, classes)
        self.generator = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width))
        self.register_buffer("variations", torch.zeros(VARIATIONS, width))

    def hallucinate(self, support: Tensor) -> Tensor:
        """episodes ways shots width -> episodes ways (shots VARIATIONS) width"""
        seeds, variations = torch.broadcast_tensors(support[..., None, :], self.variations)
        return (seeds + self.generator(torch.cat([seeds, variations], -1))).flatten(2, 3)

    def classify(self, support: Tensor, queries: Tensor) -> Tensor:
        return super().classify(torch.cat([support, self.hallucinate(support)], 2), queries)

    def episode_loss(self, support: Tensor, queries: Tensor, ways: Tensor, classes: Tensor) -> Tensor:
        loss = super().episode_loss(support, queries, ways, classes)
        # For the next episode: this one's own differences would give its queries away.
        chosen = torch.randint(len(queries), (VARIATIONS,), device=ways.device)
        self.variations = (queries[chosen] - support[ways[chosen], 0]).detach()
        return loss
