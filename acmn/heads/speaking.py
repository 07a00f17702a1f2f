"""Training a speaker beside a frozen listener, in the five ways of Luo and Shakhnarovich 2017."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

from acmn.data.corpus import Corpus
from acmn.hardware import to_device
from acmn.heads import Head, Model
from acmn.model.batch import Batch, Senses
from acmn.model.speaker import Speaker, Subject, lengths_of
from acmn.model.trunk import Trunk, own_texts
from parsers import MAX_WORDS
from parsers.layouts import sequence

LISTENER_WEIGHT = 0.5
# The listener guides only a speaker that can already form a phrase.
WARM_UP = 0.5
LEAST_FORCED = 0.5


class Likelihood(Model):
    """`forward` stays the listener's."""

    def __init__(self, trunk: Trunk, listener: Head, speaker: Speaker, lone_boxes: bool) -> None:
        """With `lone_boxes` it also learns to describe a box with no others, as on a bare photograph."""
        super().__init__(trunk.requires_grad_(False), listener)
        self.speaker, self.lone_boxes = speaker, lone_boxes

    def loss(self, batch: Batch, progress: float) -> Tensor:
        subject = self.speaker.subject(batch.images, batch.image_of_example, batch.answers)
        tokens = batch.texts.tokens[batch.texts.of_example]
        if progress < WARM_UP:
            loss = self.fluency(subject, tokens)
        else:
            loss = self.guided(batch, subject, tokens, (progress - WARM_UP) / (1 - WARM_UP))
        return loss + self.fluency(self.alone(batch), tokens) if self.lone_boxes else loss

    def alone(self, batch: Batch) -> Subject:
        each = torch.arange(len(batch.answers), device=batch.answers.device)
        own = batch.images[batch.image_of_example, batch.answers, None]
        return self.speaker.subject(own, each, torch.zeros_like(each))

    def guided(self, batch: Batch, subject: Subject, tokens: Tensor, progress: float) -> Tensor:
        return self.fluency(subject, tokens)

    def fluency(self, subject: Subject, tokens: Tensor) -> Tensor:
        return -self.speaker.log_likelihood(subject, tokens).sum(1).mean()

    def hear(self, batch: Batch, image: Tensor, tokens: Tensor, words: Tensor | None = None) -> Tensor:
        """texts cells: the listener's log probabilities. `words`, distributions, stand in for the tokens."""
        table = self.trunk.text_encoder.get_parameter("embedding.weight")
        embedded = table[tokens] if words is None else words @ table
        schedule = _chains().schedule(lengths_of(tokens).cpu().numpy() - 1, image.cpu().numpy())
        texts, forest = to_device(schedule, tokens.device)
        senses = Senses(self.trunk.image_encoder(batch.images[: int(image.max()) + 1]), table[texts.tokens])
        batch, senses = own_texts(batch._replace(image_of_example=image, texts=texts, forest=forest), senses)
        heard = senses._replace(embedded=embedded[:, : texts.tokens.shape[1]])
        return self.reason(batch, heard).scores.log_softmax(-1)

    def by_proxy(self, batch: Batch, subject: Subject, tokens: Tensor, forced: int = 0) -> Tensor:
        """The listener's loss on the speaker's word distributions, after `forced` true words."""
        words = self.speaker(subject, tokens)[:, :-1].softmax(-1)
        words = torch.cat([F.one_hot(tokens, words.shape[-1])[:, :forced], words[:, forced:]], 1)
        return LISTENER_WEIGHT * F.nll_loss(
            self.hear(batch, batch.image_of_example, tokens, words), batch.answers
        )


class MMI(Likelihood):
    """The expression must be likelier for its region than for another one (Mao et al. 2016)."""

    def guided(self, batch: Batch, subject: Subject, tokens: Tensor, progress: float) -> Tensor:
        others = subject.log_presence.exp().scatter(1, batch.answers[:, None], 1e-9)
        rival = self.speaker.subject(batch.images, batch.image_of_example, torch.multinomial(others, 1)[:, 0])
        own, other = (self.speaker.log_likelihood(s, tokens).sum(1) for s in (subject, rival))
        return (F.softplus(other - own) - own).mean()


class Compound(Likelihood):
    def guided(self, batch: Batch, subject: Subject, tokens: Tensor, progress: float) -> Tensor:
        return self.fluency(subject, tokens) + self.by_proxy(batch, subject, tokens)


class Scheduled(Likelihood):
    """Modified scheduled sampling: a whole step is forced or sampled, and ever less often forced."""

    def guided(self, batch: Batch, subject: Subject, tokens: Tensor, progress: float) -> Tensor:
        if torch.rand(()) < max(LEAST_FORCED, 1 - progress):
            return self.fluency(subject, tokens)
        return self.by_proxy(batch, subject, self.speaker.say(subject))


class SMIXEC(Likelihood):
    """A prefix of random length, shorter with time, is forced. The rest is sampled and heard."""

    def guided(self, batch: Batch, subject: Subject, tokens: Tensor, progress: float) -> Tensor:
        forced = max(1, round(tokens.shape[1] * (1 - progress)) + int(torch.empty(()).geometric_(0.25)))
        fluency = -self.speaker.log_likelihood(subject, tokens)[:, :forced].sum(1).mean()
        return fluency + self.by_proxy(batch, subject, self.speaker.say(subject, tokens[:, :forced]), forced)


@cache
def _chains() -> Corpus:
    """Generated words have no parse, so the listener reads them as a sequence: one tree for each length."""
    return Corpus(
        (sequence([""] * (length + 1)) for length in range(MAX_WORDS)), lambda words: [0] * len(words)
    )


SPEAKERS = {
    "likelihood": Likelihood,
    "mmi": MMI,
    "compound": Compound,
    "scheduled": Scheduled,
    "smixec": SMIXEC,
}
