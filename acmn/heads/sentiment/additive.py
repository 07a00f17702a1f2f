"""A verdict that is a sum, so that a picture can account for all of it."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.data.dataset import Dataset
from acmn.head import Model, Output, cross_entropy
from acmn.heads.sentiment.head import LinearHead
from acmn.heads.sentiment.ridge import PENALTIES, Ridge
from acmn.model.batch import Batch, Cells
from acmn.model.encoders.text import sum_phrases
from acmn.model.tree.level import levels_of
from acmn.model.trunk import Trunk

TREE = "tree"
PRIOR = "prior"
STUDY_BATCH = 256
# A channel is scaled by its deviation, plus this share of the mean one, since some hardly vary.
DEVIATION_FLOOR = 0.1
# From ridge's shares to logits. The fitted gains are drawn towards this, which few posts could not find.
USUAL_GAIN = 4.0
GAIN_PRIOR = 0.5


class AdditiveSentiment(Model):
    """scores = prior + the sum over nodes of (what its words say + what it saw) + the sum over streams

    Words and streams say what a ridge regression reads in their frozen vectors. What a node saw is a linear
    function of what it added to the tree's state. The tree learns beside the regression's left-out scores,
    so it is taught only what the frozen vectors miss on a new post.
    """

    centre: Tensor  # channels: the mean of the features
    left_out_scores: Tensor  # the training set's examples, labels

    def __init__(self, trunk: Trunk, labels: int, word_width: int, streams: Mapping[str, int | None]) -> None:
        """`streams` has the width of each of a batch's, or None for one that is read word by word."""
        super().__init__(trunk, LinearHead(trunk.summary_width, labels))
        for weight in self.head.parameters():
            nn.init.zeros_(weight)
        self.streams = dict(streams)
        self.widths = [word_width, *filter(None, streams.values())]
        self.register_buffer("centre", torch.zeros(sum(self.widths)))
        self.regression = nn.Linear(sum(self.widths), labels).requires_grad_(False)
        # The regression again, giving logits in place of each label's share.
        self.readout = nn.Linear(sum(self.widths), labels).requires_grad_(False)
        for weight in self.regression.parameters():
            nn.init.zeros_(weight)

    def forward(self, batch: Batch) -> Output:
        output = super().forward(batch)
        reading = output.reading
        weights = self.readout.weight.split(self.widths, 1)
        centres = self.centre.split(self.widths)

        words = _word_shares(batch, centres[0]) @ weights[0].T
        node_scores = None
        if reading.states is None:
            tree = words.sum(1)[batch.texts.of_example] + output.scores
        else:
            said = _sum_subtrees(sum_phrases(words, batch.texts, batch.forest), batch, reading.cells)
            node_scores = said + self.head(reading._replace(summary=reading.states))
            tree = node_scores[-len(output.scores) :]

        parts = {TREE: tree}
        for (name, stream), centre, weight in zip(
            self._whole_streams(batch).items(), centres[1:], weights[1:], strict=True
        ):
            parts[name] = (stream - centre) @ weight.T
        parts[PRIOR] = self.readout.bias.expand_as(tree)
        return Output(torch.stack(list(parts.values())).sum(0), reading, node_scores, parts)

    def loss(self, batch: Batch, progress: float) -> Tensor:
        scores = super().forward(batch).scores + self.left_out_scores[batch.examples]
        return cross_entropy(scores, batch.targets)

    def study(self, train: Dataset) -> None:
        """Fits the regression. A parent's weights stay, and only what they miss is added to them."""
        plan = train.plan(STUDY_BATCH)
        in_order = torch.cat(list(map(torch.from_numpy, plan))).argsort()
        features = torch.cat([self._features(train.batch(examples)) for examples in plan])[in_order]
        labels = torch.from_numpy(train.target_ids[:, 0])
        truth = F.one_hot(labels, len(train.answers)).float()

        deviations = features.std(0, correction=0)
        scales = 1 / (deviations + DEVIATION_FLOOR * deviations.mean() + 1e-9)
        ridge = Ridge(features * scales, truth - self.regression(features - self.centre))
        penalty = min(PENALTIES, key=lambda penalty: ridge.left_out_errors(penalty).square().sum().item())
        self.centre = features.mean(0)
        self.regression.weight += (scales[:, None] * ridge.weights(penalty)).T
        self.regression.bias.copy_(truth.mean(0))

        left_out_shares = truth - ridge.left_out_errors(penalty)
        gains, offsets = _fit_gains(left_out_shares, labels)
        self.readout.weight.copy_(gains @ self.regression.weight)
        self.readout.bias.copy_(gains @ self.regression.bias + offsets)
        self.register_buffer("left_out_scores", F.linear(left_out_shares, gains, offsets), persistent=False)

    def _features(self, batch: Batch) -> Tensor:
        """-> examples channels: the mean of its words' vectors, and its streams"""
        words = _word_shares(batch, torch.zeros(self.widths[0])).sum(1)[batch.texts.of_example]
        return torch.cat([words, *self._whole_streams(batch).values()], 1)

    def _whole_streams(self, batch: Batch) -> dict[str, Tensor]:
        pairs = zip(self.streams, batch.streams, strict=True)
        return {name: stream for name, stream in pairs if self.streams[name]}


def _word_shares(batch: Batch, centre: Tensor) -> Tensor:
    """-> texts words channels: each word's share of its text's mean vector, less `centre`"""
    texts = batch.texts
    if texts.vectors is None or not len(centre):
        return centre.new_zeros(*texts.tokens.shape, 0)
    is_word = torch.arange(texts.tokens.shape[1], device=centre.device) < texts.lengths[:, None]
    return (texts.vectors - centre) * (is_word / texts.lengths[:, None])[..., None]


def _sum_subtrees(own: Tensor, batch: Batch, cells: Cells) -> Tensor:
    """nodes labels -> the same, each with its descendants' added, but for those that are silenced"""
    sums = [own[:0]]
    for level in levels_of(batch.forest, own, cells, batch.edits):
        sums.append(own[level.rows] + level.sum_children(sums[-1]))
    return torch.cat(sums)


def _fit_gains(shares: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """examples labels, examples -> labels labels, labels: a logistic regression's weights and bias"""
    usual = F.pad(USUAL_GAIN * torch.eye(shares.shape[1]), (0, 1))
    inputs = F.pad(shares, (0, 1), value=1)
    change = torch.zeros_like(usual, requires_grad=True)
    optimizer = torch.optim.LBFGS([change], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        misfit = F.cross_entropy(inputs @ (usual + change).T, labels, reduction="sum")
        total = (misfit + GAIN_PRIOR * change.square().sum()) / len(labels)
        total.backward()
        return total

    optimizer.step(loss)
    fitted = usual + change.detach()
    return fitted[:, :-1], fitted[:, -1]
