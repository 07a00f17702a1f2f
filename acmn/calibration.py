"""Confidence that means what it says, and that falls on a question unlike any that the run knows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from acmn.data.dataset import Dataset
from acmn.errors import read_errors
from acmn.utils.tensors import load_tensors, save_tensors

# The share of a question's familiarity that is left by an edge which no training tree had.
NEW_EDGE = 0.85
# Held-out questions may all be familiar, so the weights are drawn towards 1 as by this many questions.
PRIOR_STRENGTH = 2.0
MAX_FITTED = 10_000
TINY = 1e-30


@dataclass(frozen=True)
class Calibration:
    """p = f softmax(scores / T) + (1 - f) / answers, where f = words^a edges^b is the familiarity.

    It never changes which answer comes first.
    """

    log_weights: Tensor  # of T, a and b
    edges: np.ndarray  # of the training trees, as `Corpus.edges` gives them

    @classmethod
    def fit(cls, train: Dataset, held_out: Dataset, scores: Tensor) -> "Calibration":
        """So that the top answer's probability foretells its credit. scores: held-out examples answers"""
        edges = np.unique(train.corpus.edges())
        log_weights = torch.zeros(3, requires_grad=True)
        calibration = cls(log_weights, edges)
        scores = scores[:MAX_FITTED].float()
        novelty = calibration.novelty(held_out)[:MAX_FITTED]
        chosen = scores.argmax(-1, keepdim=True)
        is_chosen = torch.from_numpy(held_out.target_ids[:MAX_FITTED]) == chosen
        credit = (is_chosen * torch.from_numpy(held_out.soft_targets[:MAX_FITTED])).amax(-1)
        optimizer = torch.optim.LBFGS([log_weights], line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimizer.zero_grad()
            probabilities = calibration.probabilities(scores, novelty)
            confidence = probabilities.gather(1, chosen)[:, 0]
            # Summed from the others, since 1 - confidence rounds to 0 in an overconfident model.
            doubt = probabilities.scatter(1, chosen, 0).sum(-1) + TINY
            misfit = -(credit * confidence.log() + (1 - credit) * doubt.log()).sum()
            total = (misfit + PRIOR_STRENGTH * log_weights.square().sum()) / len(scores)
            total.backward()
            return total

        optimizer.step(loss)
        return cls(log_weights.detach(), edges)

    @classmethod
    def load(cls, path: Path) -> "Calibration":
        """What `save` wrote."""
        with read_errors(path):
            tensors = load_tensors(path)
            return cls(tensors["log_weights"], tensors["edges"].numpy())

    def save(self, path: Path) -> None:
        """As safetensors."""
        save_tensors(path, {"log_weights": self.log_weights, "edges": torch.from_numpy(self.edges)})

    def novelty(self, dataset: Dataset) -> Tensor:
        """-> examples 2: minus the log of how familiar each one's words are, and its tree's edges"""
        corpus = dataset.corpus
        new_edges = corpus.sum_by_tree(~np.isin(corpus.edges(), self.edges))
        of_trees = -np.stack([np.log(corpus.familiarity + 1e-9), np.log(NEW_EDGE) * new_edges], 1)
        return torch.from_numpy(of_trees[dataset.tree_of_example]).float().clamp(min=0)

    def probabilities(self, scores: Tensor, novelty: Tensor) -> Tensor:
        """examples answers, examples 2 -> examples answers"""
        temperature, exponents = self.log_weights.exp().split([1, 2])
        familiarity = (-novelty @ exponents).exp()[:, None]
        return familiarity * (scores / temperature).softmax(-1) + (1 - familiarity) / scores.shape[-1]
