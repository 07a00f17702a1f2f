"""What frozen models make of a split: a vector for each word, and streams with one for each example."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from acmn.data import pretrained
from acmn.data.example import Split
from acmn.data.inputs import extract, load_picture
from acmn.data.inputs.patches import PatchInput
from acmn.data.pictures import open_image
from acmn.data.store import Rows, remember
from acmn.errors import AcmnError, needs

Words = Sequence[str]
MOST_TOKENS = 512
FACE_SEARCH_SIDE = 320
SMALLEST_FACE = 24


class TextModel:
    def __init__(self, name: str, device: torch.device) -> None:
        whole, weights = pretrained.load(name)
        self.model = getattr(whole, "text_model", whole).to(device)
        if self.model.main_input_name != "input_ids":
            raise AcmnError(f"{name} is a {whole.config.model_type}, which does not read text")
        self.is_paired = self.model is not whole
        self.projection = getattr(whole, "text_projection", torch.nn.Identity()).to(device)
        self.tokenizer = pretrained.load_tokenizer(name, not self.is_paired)
        positions = getattr(self.model.config, "max_position_embeddings", MOST_TOKENS)
        self.longest = min(self.tokenizer.model_max_length, positions if self.is_paired else positions - 2)
        self.device = device
        self.identity = f"text {weights}"

    def encode(self, texts: Sequence[Words], cache: Path | None) -> Rows:
        """For each text, a row for the whole and then one for each word, all of length 1."""
        # In order of length, so that a chunk holds little padding.
        order = np.argsort([sum(map(len, words)) for words in texts], kind="stable")
        ordered = [texts[index] for index in order]
        rows = remember(
            ordered, lambda some: self._read([ordered[i] for i in some]), self.identity, cache, "texts"
        )
        back = np.argsort(order)
        return Rows(rows.data, rows.starts[back], rows.counts[back])

    @torch.no_grad()
    def _read(self, texts: Sequence[Words]) -> list[np.ndarray]:
        if self.is_paired:  # CLIP and SigLIP were trained on whole texts, padded to their limit.
            tokens = self._tokenise([" ".join(words) for words in texts], padding="max_length")
            wholes = self.projection(self.model(**tokens).pooler_output)
            items = [whole.expand(1 + len(words), -1) for whole, words in zip(wholes, texts, strict=True)]
        else:
            tokens = self._tokenise([list(words) for words in texts], padding=True, is_split_into_words=True)
            states = self.model(**tokens).last_hidden_state
            items = [_by_word(states[i], tokens.word_ids(i), len(words)) for i, words in enumerate(texts)]
        return [F.normalize(item, dim=-1).half().cpu().numpy() for item in items]

    def _tokenise(self, texts: list[Any], **how: Any) -> Any:
        tokens = self.tokenizer(texts, truncation=True, max_length=self.longest, return_tensors="pt", **how)
        return tokens.to(self.device)


def _by_word(states: Tensor, owners: Sequence[int | None], words: int) -> Tensor:
    """The sum over all tokens that belong to a word, and then each word's own sum."""
    slots = torch.tensor([0 if word is None else word + 1 for word in owners], device=states.device)
    sums = states.new_zeros(1 + words, states.shape[1]).index_add_(0, slots, states)
    sums[0] = sums[1:].sum(0)
    return sums


class FaceModel:
    """A vision model's mean over the faces that a cascade finds, and zero where there are none."""

    def __init__(self, reader: PatchInput) -> None:
        with needs("faces"):
            from skimage import data, feature

        self.reader = reader
        self.detector = feature.Cascade(data.lbp_frontal_face_cascade_filename())
        self.identity = f"faces {reader.identity}"

    def find(self, image: Image.Image) -> list[Image.Image]:
        image.thumbnail((FACE_SEARCH_SIDE, FACE_SEARCH_SIDE))
        sizes = (SMALLEST_FACE,) * 2, (min(image.size),) * 2
        found = self.detector.detect_multi_scale(np.array(image), 1.2, 1, *sizes)
        return [image.crop((f["c"], f["r"], f["c"] + f["width"], f["r"] + f["height"])) for f in found]

    def summarise(self, split: Split, cache: Path | None = None) -> np.ndarray:
        nothing = np.zeros_like(self._describe([open_image(None)]))

        def compute(indices: Sequence[int]) -> list[np.ndarray]:
            found = (self.find(load_picture(split, index, open_image)) for index in indices)
            return [self._describe(faces) if faces else nothing for faces in found]

        return extract(split, compute, self.identity, cache).first()

    def _describe(self, faces: list[Image.Image]) -> np.ndarray:
        pixels = np.stack([np.asarray(face.resize(self.reader.size)) for face in faces])
        return self.reader.describe(pixels)[:, :1].mean(0)


class Frozen(NamedTuple):
    words: TextModel | None
    streams: dict[str, TextModel | PatchInput | FaceModel]

    @property
    def identity(self) -> str:
        models = {"words": self.words, **self.streams}
        return ", ".join(f"{name}: {model.identity}" for name, model in models.items() if model)

    def encode(
        self, split: Split, texts: Sequence[Words], text_of_example: np.ndarray, cache: Path | None
    ) -> tuple[Rows | None, dict[str, np.ndarray]]:
        """Each text's word vectors, and each stream as examples by channels."""
        models = {model.identity: model for model in (self.words, *self.streams.values()) if model}
        read = {key: m.encode(texts, cache) for key, m in models.items() if isinstance(m, TextModel)}
        pictures = [example.picture for example in split.examples] if self.streams else []
        streams = {
            name: read[model.identity].first()[text_of_example]
            if isinstance(model, TextModel)
            else model.summarise(split, cache)[pictures]
            for name, model in self.streams.items()
        }
        return read[self.words.identity].rest() if self.words else None, streams
