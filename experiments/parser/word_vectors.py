"""The student's vocabulary, and what the teacher knows of each word in it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from experiments.parser.batches import batches_of_like_length
from experiments.parser.corpus import Sentence
from experiments.parser.teacher import PIECES_PER_BATCH, Teacher, count_pieces, encoder_words, word_pieces

MAX_VOCABULARY = 32_000
MIN_COUNT = 2  # rarer words teach the student what to do with an unknown one
COMPONENTS = 128


class WordVectors(NamedTuple):
    words: list[str]  # in lower case
    vectors: Tensor  # [word, width]


def choose_words(sentences: Sequence[Sentence]) -> list[str]:
    """The commonest spelling of each frequent word, and then words that only the encoder has met."""
    forms = Counter(form for sentence in sentences for form in sentence.forms)
    counts = Counter(form.lower() for sentence in sentences for form in sentence.forms)
    frequent = [form for form, _ in forms.most_common() if counts[form.lower()] >= MIN_COUNT]
    spellings: dict[str, str] = {}
    for form in (*frequent, *encoder_words()):
        spellings.setdefault(form.lower(), form)
    return list(spellings.values())[:MAX_VOCABULARY]


@torch.no_grad()
def word_vectors(teacher: Teacher, forms: Sequence[str]) -> WordVectors:
    """Each word's input embedding, beside the teacher's last state for the word when it stands alone."""
    table = teacher.encoder.get_input_embeddings().weight
    inputs = torch.stack([table[word_pieces(form)].mean(0) for form in forms])
    states = torch.empty_like(inputs)
    for rows in batches_of_like_length(
        range(len(forms)), lambda n: count_pieces([forms[n]]), PIECES_PER_BATCH
    ):
        with torch.autocast("cpu", torch.bfloat16):
            states[rows] = teacher.encode([[forms[row]] for row in rows])[:, 1].float()
    vectors = torch.cat([_principal_components(inputs), _principal_components(states)], dim=1)
    return WordVectors([form.lower() for form in forms], vectors)


def _principal_components(vectors: Tensor) -> Tensor:
    """[word, COMPONENTS], half whitened so that the first few do not drown the rest."""
    centred = vectors - vectors.mean(0)
    variances, directions = torch.linalg.eigh(centred.T @ centred)
    components = centred @ directions[:, -COMPONENTS:] / variances[-COMPONENTS:] ** 0.25
    return components / components.std()
