"""Streams: frozen models that each sum up a whole post in one vector."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.nn import functional as F

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.inputs import extract, input_class, load_picture
from acmn.data.inputs.frozen import Stream
from acmn.data.inputs.open_vocabulary.input import OpenInput
from acmn.data.inputs.patches import PatchInput
from acmn.data.inputs.text_model import TextModel
from acmn.data.pictures import open_image
from acmn.errors import needs_extra
from acmn.heads.sentiment.options import StreamOptions
from acmn.model.encoders.detections import columns_of

TEXT_STREAMS = ("clip_text", "text", "tone")
FACE_SEARCH_SIDE = 320
MIN_FACE_SIDE = 24


def chosen_streams(config: Config) -> dict[str, str]:
    """The model of each stream that has one."""
    models = {name: getattr(config.streams, name) for name in StreamOptions.model_fields}
    return {name: model for name, model in models.items() if model}


def read_by_word(config: Config) -> tuple[str, ...]:
    """The streams whose word vectors join the tree's. CLIP and SigLIP have none."""
    if config.head.readout != "additive" or not config.text.encoder:
        return ()
    return tuple(name for name in ("text", "tone") if name in chosen_streams(config))


def build_streams(config: Config, device: torch.device) -> dict[str, Stream]:
    """With their models loaded."""
    streams: dict[str, Stream] = {}
    for name, model in chosen_streams(config).items():
        if name in TEXT_STREAMS:
            streams[name] = TextModel(model, device)
        elif name == "clip_image" and input_class(config) is OpenInput and model == config.image.matcher:
            streams[name] = OpenSummary(OpenInput(config, device))
        elif name == "faces":
            streams[name] = FaceModel(PatchInput(config, device, model))
        else:
            streams[name] = PatchInput(config, device, model)
    return streams


class OpenSummary:
    """The matcher's key for the whole image, and the boxes' mean keys. The open input has them already."""

    def __init__(self, image_input: OpenInput) -> None:
        self.image_input = image_input
        self.identity = f"summary of {image_input.identity}"

    def summarise(self, split: Split, cache: Path | None = None) -> np.ndarray:
        """images channels"""
        cells = self.image_input.encode(split, cache)
        return np.stack([self._summary_of(cells[image]) for image in range(len(cells))])

    @staticmethod
    def _summary_of(cells: np.ndarray) -> np.ndarray:
        _, keys = columns_of(torch.from_numpy(cells).float())
        by_detector, by_matcher = F.normalize(keys, dim=-1).unbind(1)
        return torch.cat([by_matcher[-1], by_matcher.mean(0), by_detector.mean(0)]).half().numpy()


class FaceModel:
    """A vision model's mean over the faces that a cascade finds, and zero where there are none."""

    def __init__(self, reader: PatchInput) -> None:
        with needs_extra("faces"):
            from skimage import data, feature

        self.reader = reader
        self.detector = feature.Cascade(data.lbp_frontal_face_cascade_filename())
        self.identity = f"faces {reader.identity}"

    def summarise(self, split: Split, cache: Path | None = None) -> np.ndarray:
        """images channels"""
        nothing = np.zeros_like(self._mean_of([open_image(None)]))

        def compute(indices: Sequence[int]) -> list[np.ndarray]:
            found = (self._find(load_picture(split, index, open_image)) for index in indices)
            return [self._mean_of(faces) if faces else nothing for faces in found]

        return extract(split, compute, self.identity, cache).first()

    def _find(self, image: Image.Image) -> list[Image.Image]:
        image.thumbnail((FACE_SEARCH_SIDE, FACE_SEARCH_SIDE))
        smallest = (MIN_FACE_SIDE, MIN_FACE_SIDE)
        largest = (min(image.size), min(image.size))
        found = self.detector.detect_multi_scale(np.array(image), 1.2, 1, smallest, largest)
        return [image.crop((f["c"], f["r"], f["c"] + f["width"], f["r"] + f["height"])) for f in found]

    def _mean_of(self, faces: list[Image.Image]) -> np.ndarray:
        pixels = np.stack([np.asarray(face.resize(self.reader.size)) for face in faces])
        return self.reader.describe(pixels)[:, :1].mean(0)
