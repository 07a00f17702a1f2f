"""Select and rerank (Si et al. 2021): does the image entail the question together with an answer?"""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.head import Model, Output, mlp
from acmn.heads.priors.base import Remedy, Setting
from acmn.model.batch import ABSENT, Batch
from acmn.model.trunk import expand_texts

CANDIDATES = 3


class SAR(Remedy):
    """The one remedy that changes inference: a second trunk scores the first one's top answers."""

    # The reranker, `judge`, starts as the trained selector, which stands in for the paper's pretrained model.
    warm_up = 0.5

    def __init__(self, plain: Model, setting: Setting) -> None:
        super().__init__(plain, setting)
        self.judge = copy.deepcopy(self.trunk)
        self.answer_words = nn.Embedding(setting.answers, self.trunk.text_encoder.embedding.width)
        nn.init.normal_(self.answer_words.weight, std=0.3)  # or it would drown the question's words
        # The entailment head. Stored weights know it, and the reranker, by these names.
        self.verdict = mlp(self.trunk.summary_width, self.config.model.classifier, 1)

    def entailment(self, batch: Batch, selected: Output) -> tuple[Tensor, Tensor]:
        """examples candidates: their ids, and a logit for each"""
        candidates = selected.scores.topk(min(CANDIDATES, selected.scores.shape[1])).indices
        batch, encoded = expand_texts(batch, self.judge.sense(batch))
        claims = (encoded.embedded + self.answer_words(answers)[:, None] for answers in candidates.T)
        readings = (self.judge.reason(batch, encoded._replace(embedded=claim)) for claim in claims)
        return candidates, torch.cat([self.verdict(reading.summary) for reading in readings], 1)

    def forward(self, batch: Batch) -> Output:
        selected = super().forward(batch)
        candidates, logits = self.entailment(batch, selected)
        scores = torch.full_like(selected.scores, ABSENT).scatter_(1, candidates, F.logsigmoid(logits))
        return selected._replace(scores=scores)

    def loss(self, batch: Batch, progress: float) -> Tensor:
        selected = super().forward(batch)
        if progress < self.warm_up:
            self.judge.load_state_dict(self.trunk.state_dict())
            return self.head.loss(selected, batch, progress)
        candidates, logits = self.entailment(batch, selected)
        ids, soft_targets = batch.targets
        entailed = ((candidates[:, :, None] == ids[:, None]) * soft_targets[:, None]).sum(-1)
        reranking = F.binary_cross_entropy_with_logits(logits, entailed)
        return self.head.loss(selected, batch, progress) + self.strength * reranking
