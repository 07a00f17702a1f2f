"""What ridge regression makes of one stream alone."""

import torch
from torch import Tensor
from torch.nn import functional as F

from acmn.data.dataset import Dataset
from acmn.metrics import score

PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)


def probe(stream: str, train: Dataset, validation: Dataset, test: Dataset) -> list[str]:
    """An answer for each test example. The validation split chooses the penalty."""

    def features_of(dataset: Dataset) -> Tensor:
        return torch.from_numpy(dataset.streams[stream]).double()

    labels = F.one_hot(torch.from_numpy(train.target_ids[:, 0]), len(train.answers)).double()
    mean = features_of(train).mean(0)
    centred = features_of(train) - mean
    variances, axes = torch.linalg.eigh(centred.T @ centred)
    along_axes = axes.T @ (centred.T @ labels)

    def predict(dataset: Dataset, penalty: float) -> list[str]:
        weights = axes @ (along_axes / (variances[:, None] + penalty * variances.mean() + 1e-9))
        scores = (features_of(dataset) - mean) @ weights + labels.mean(0)
        return [train.answers[id] for id in scores.argmax(1).tolist()]

    def validation_accuracy(penalty: float) -> float:
        return score(validation.split, predict(validation, penalty))["metrics"]["accuracy"]

    return predict(test, max(PENALTIES, key=validation_accuracy))
