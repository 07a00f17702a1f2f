"""Training a speaker beside a frozen listener, in the five ways of Luo and Shakhnarovich 2017."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

from acmn.data.collate import Corpus
from acmn.head import Head, Model
from acmn.heads.referring.speaker import RegionContext, Speaker, lengths_of
from acmn.model.batch import Batch, Encoded
from acmn.model.trunk import Trunk, expand_texts
from acmn.utils.device import to_device
from parsers import MAX_WORDS
from parsers.layouts import sequence

LISTENER_WEIGHT = 0.5
# The listener guides only a speaker that can already form a phrase.
WARM_UP = 0.5
MIN_FORCED_SHARE = 0.5


class Likelihood(Model):
    """Teacher forcing. `forward` stays the listener's."""

    def __init__(self, trunk: Trunk, listener: Head, speaker: Speaker, lone_boxes: bool) -> None:
        """With `lone_boxes` it also learns to describe a box with no others, as on a bare photograph."""
        super().__init__(trunk.requires_grad_(False), listener)
        self.speaker = speaker
        self.lone_boxes = lone_boxes

    def loss(self, batch: Batch, progress: float) -> Tensor:
        context = self.context_of(batch)
        tokens = batch.texts.tokens[batch.texts.of_example]
        if progress < WARM_UP:
            loss = self.nll(context, tokens)
        else:
            loss = self.guided_loss(batch, context, tokens, (progress - WARM_UP) / (1 - WARM_UP))
        return loss + self.nll(self._lone_context(batch), tokens) if self.lone_boxes else loss

    def guided_loss(self, batch: Batch, context: RegionContext, tokens: Tensor, progress: float) -> Tensor:
        """The loss after the warm-up, in which the five ways differ. tokens: examples words"""
        return self.nll(context, tokens)

    def context_of(self, batch: Batch) -> RegionContext:
        """Of each example's own region."""
        return self.speaker.context(batch.images, batch.image_of_example, batch.answers)

    def nll(self, context: RegionContext, tokens: Tensor) -> Tensor:
        """The mean negative log likelihood of the expressions."""
        return -self.speaker.log_likelihood(context, tokens).sum(1).mean()

    def listener_log_probs(
        self, batch: Batch, image: Tensor, tokens: Tensor, words: Tensor | None = None
    ) -> Tensor:
        """texts words -> texts cells. `words` are distributions over the vocabulary, for the tokens."""
        table = self.trunk.text_encoder.get_parameter("embedding.weight")
        embedded = table[tokens] if words is None else words @ table
        collated = _chains().collate(lengths_of(tokens).cpu().numpy() - 1, image.cpu().numpy())
        texts, forest = to_device(collated, tokens.device)
        cells = self.trunk.image_encoder(batch.images[: int(image.max()) + 1])
        batch = batch._replace(image_of_example=image, texts=texts, forest=forest)
        batch, _ = expand_texts(batch, Encoded(cells, table[texts.tokens]))
        spoken = Encoded(cells, embedded[:, : texts.tokens.shape[1]])
        return self.reason(batch, spoken).scores.log_softmax(-1)

    def comprehension_loss(
        self, batch: Batch, context: RegionContext, tokens: Tensor, forced: int = 0
    ) -> Tensor:
        """The listener's loss on the speaker's word distributions, after `forced` true words."""
        words = self.speaker(context, tokens)[:, :-1].softmax(-1)
        words = torch.cat([F.one_hot(tokens, words.shape[-1])[:, :forced], words[:, forced:]], 1)
        log_probs = self.listener_log_probs(batch, batch.image_of_example, tokens, words)
        return LISTENER_WEIGHT * F.nll_loss(log_probs, batch.answers)

    def _lone_context(self, batch: Batch) -> RegionContext:
        each = torch.arange(len(batch.answers), device=batch.answers.device)
        own = batch.images[batch.image_of_example, batch.answers, None]
        return self.speaker.context(own, each, torch.zeros_like(each))


class Guided(Likelihood):
    """It has a `guided_loss` of its own."""

    warm_up = WARM_UP


class MMI(Guided):
    """The expression must be likelier for its region than for another one (Mao et al. 2016)."""

    def guided_loss(self, batch: Batch, context: RegionContext, tokens: Tensor, progress: float) -> Tensor:
        others = context.log_presence.exp().scatter(1, batch.answers[:, None], 1e-9)
        rival = self.speaker.context(batch.images, batch.image_of_example, torch.multinomial(others, 1)[:, 0])
        for_own = self.speaker.log_likelihood(context, tokens).sum(1)
        for_rival = self.speaker.log_likelihood(rival, tokens).sum(1)
        return (F.softplus(for_rival - for_own) - for_own).mean()


class Compound(Guided):
    """Teacher forcing plus the listener's loss."""

    def guided_loss(self, batch: Batch, context: RegionContext, tokens: Tensor, progress: float) -> Tensor:
        return self.nll(context, tokens) + self.comprehension_loss(batch, context, tokens)


class Scheduled(Guided):
    """Modified scheduled sampling: a whole step is forced or sampled, and ever less often forced."""

    def guided_loss(self, batch: Batch, context: RegionContext, tokens: Tensor, progress: float) -> Tensor:
        if torch.rand(()) < max(MIN_FORCED_SHARE, 1 - progress):
            return self.nll(context, tokens)
        return self.comprehension_loss(batch, context, self.speaker.generate(context))


class SMIXEC(Guided):
    """A prefix of random length, shorter with time, is forced. The listener judges the rest, as sampled."""

    def guided_loss(self, batch: Batch, context: RegionContext, tokens: Tensor, progress: float) -> Tensor:
        forced = max(1, round(tokens.shape[1] * (1 - progress)) + int(torch.empty(()).geometric_(0.25)))
        prefix_nll = -self.speaker.log_likelihood(context, tokens)[:, :forced].sum(1).mean()
        sampled = self.speaker.generate(context, tokens[:, :forced])
        return prefix_nll + self.comprehension_loss(batch, context, sampled, forced)


@cache
def _chains() -> Corpus:
    """Generated words have no parse, so the listener reads them as a sequence: one tree for each length."""
    trees = (sequence([""] * (length + 1)) for length in range(MAX_WORDS))
    return Corpus(trees, lambda words: [0] * len(words))
