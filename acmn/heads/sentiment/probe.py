"""What ridge regression makes of one stream alone."""

import torch
from torch import Tensor
from torch.nn import functional as F

from acmn.data.dataset import Dataset
from acmn.heads.sentiment.ridge import PENALTIES, Ridge
from acmn.metrics import score


def probe(stream: str, train: Dataset, validation: Dataset, test: Dataset) -> list[str]:
    """An answer for each test example. The validation split chooses the penalty."""

    def features_of(dataset: Dataset) -> Tensor:
        return torch.from_numpy(dataset.streams[stream]).double()

    labels = F.one_hot(torch.from_numpy(train.target_ids[:, 0]), len(train.answers)).double()
    ridge = Ridge(features_of(train), labels)

    def predict(dataset: Dataset, penalty: float) -> list[str]:
        scores = ridge.predict(features_of(dataset), penalty)
        return [train.answers[id] for id in scores.argmax(1).tolist()]

    def validation_accuracy(penalty: float) -> float:
        return score(validation.split, predict(validation, penalty))["metrics"]["accuracy"]

    return predict(test, max(PENALTIES, key=validation_accuracy))
