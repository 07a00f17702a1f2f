"""Methods that take gradient steps on the support set."""

from collections.abc import Callable, Sequence

import torch
from einops import repeat
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.heads.few_shot.base import Method

Network = Callable[[Sequence[Tensor], Tensor], Tensor]


def adapt(
    network: Network, weights: Sequence[Tensor], support: Tensor, steps: int, rate: float, create_graph: bool
) -> Sequence[Tensor]:
    """Gradient descent, for each episode on its own row of the weights."""
    episodes, ways, shots, _ = support.shape
    truth = repeat(
        torch.arange(ways, device=support.device),
        "ways -> episodes (ways shots)",
        episodes=episodes,
        shots=shots,
    )
    with torch.enable_grad():
        for _ in range(steps):
            weights = [weight if create_graph else weight.detach().requires_grad_() for weight in weights]
            loss = F.cross_entropy(network(weights, support.flatten(1, 2)).mT, truth, reduction="sum") / shots
            gradients = torch.autograd.grad(loss, weights, create_graph=create_graph)
            weights = [weight - rate * gradient for weight, gradient in zip(weights, gradients, strict=True)]
    return weights


class MAML(Method):
    """Finn et al. 2017, with second derivatives. The steps adapt the head's two layers, and not the trunk."""

    steps = 3
    rate = 0.05

    def __init__(self, width: int, classes: int) -> None:
        super().__init__(width, classes)
        self.hidden = nn.Parameter(torch.eye(width))
        self.output = nn.Parameter(torch.zeros(width))  # Shared by the ways, so that their number is free.

    def network(self, weights: Sequence[Tensor], inputs: Tensor) -> Tensor:
        """episodes examples width -> episodes examples ways, under each episode's own weights"""
        return self.log_scale.exp() * F.normalize((inputs @ weights[0]).tanh(), dim=-1) @ weights[1]

    def classify(self, support: Tensor, queries: Tensor) -> Tensor:
        episodes, ways, shots, _ = support.shape
        start = self.hidden.expand(episodes, -1, -1), self.output[:, None].expand(episodes, -1, ways)
        # One shot is fitted by the first step. Several still pull against each other, and would overshoot.
        rate = self.rate / shots
        weights = adapt(self.network, start, support, self.steps, rate, create_graph=self.training)
        return self.network(weights, queries)


class FineTuning(Method):
    """Chen et al. 2019: train a cosine classifier over all training classes, then fit a new one."""

    steps = 20
    rate = 0.05

    def __init__(self, width: int, classes: int) -> None:
        super().__init__(width, classes)
        self.base = nn.Embedding(classes, width)
        nn.init.normal_(self.base.weight, std=0.02)

    def network(self, weights: Sequence[Tensor], inputs: Tensor) -> Tensor:
        """episodes examples width -> episodes examples ways, under each episode's own weights"""
        return self.log_scale.exp() * inputs @ F.normalize(weights[0], dim=-1).mT

    def classify(self, support: Tensor, queries: Tensor) -> Tensor:
        weights = adapt(self.network, [support.mean(2)], support, self.steps, self.rate, create_graph=False)
        return self.network(weights, queries)

    def episode_loss(self, support: Tensor, queries: Tensor, ways: Tensor, classes: Tensor) -> Tensor:
        truth = torch.cat([classes.repeat_interleave(support.shape[1]), classes[ways]])
        examples = torch.cat([support.flatten(0, 1), queries])
        return F.cross_entropy(self.network([self.base.weight], examples), truth)
