"""A photograph's cells: any boxes that came with it, the detector's best, and the whole image."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from acmn.config import Config
from acmn.data.boxes import WHOLE_IMAGE, suppress
from acmn.data.example import Split
from acmn.data.inputs.base import ImageInput, boxes_in, extract, load_picture, region_rows
from acmn.data.inputs.open_vocabulary.colours import colours_of
from acmn.data.inputs.open_vocabulary.phrases import TextSpace
from acmn.data.inputs.open_vocabulary.things import things
from acmn.data.inputs.open_vocabulary.towers import Detector, Matcher
from acmn.data.io.feature_cache import RaggedArray
from acmn.data.pictures import (
    Picture,
    Regions,
    has_regions,
    image_size,
    open_image,
    open_regions,
    save_regions,
)
from acmn.errors import AcmnError
from acmn.model.encoders.detections import DetectionEncoder
from acmn.model.encoders.geometry import overlap, sides_of
from acmn.utils.device import choose_precision
from acmn.utils.files import cache_dir

# Of two boxes that overlap by more, the worse one goes.
MAX_OVERLAP = 0.6
# A box ranks by its best logit for any everyday thing, plus this times its log area.
SIZE_BONUS = 0.25
# A given box takes the key of the patch with the best overlap, plus this times that best logit.
CONFIDENCE_BONUS = 0.03


class OpenInput(ImageInput):
    """Each cell has a key for the detector and one for the matcher, which texts can be scored against."""

    accepts = ("boxes",)
    cells_are_objects = True
    shares_text_space = True
    # The frozen models know most of it already, and the rest soon overfits.
    enough_steps = 250
    weight_decay = 1.0

    def __init__(self, config: Config, device: torch.device) -> None:
        super().__init__(config, device)
        image = config.image
        precision = choose_precision(image.precision, device)
        self.detector = Detector(image.detector, precision, device, image.grid, image.int8)
        self.matcher = Matcher(image.matcher, precision, device, image.grid, image.int8)
        self.count = image.boxes
        self.text_space = TextSpace(self.detector, self.matcher)
        self.identity = f"open {self.detector.weights} {self.matcher.weights} {self.count} boxes"
        if image.grid:
            self.identity += f" on a grid of {image.grid}"
        if image.int8:
            self.identity += " in int8"
        self._cached_as = f"{self.identity} {precision}"

    @classmethod
    def is_asked_for(cls, config: Config) -> bool:
        own = {"image.detector", "image.matcher", "image.boxes", "image.grid", "image.int8"}
        return bool(config.given & {*own, "data.given_boxes"})

    @classmethod
    def build_encoder(cls, config: Config, channels: int, finds_objects: bool) -> nn.Module:
        return DetectionEncoder(channels, config.model.cell)

    def encode(self, split: Split, cache: Path | None = None) -> RaggedArray:
        def compute(indices: Sequence[int]) -> list[np.ndarray]:
            return [load_picture(split, index, self.cells_of) for index in indices]

        return extract(split, compute, self._cached_as, cache)

    def depict(self, picture: Picture, encoded: np.ndarray) -> Picture:
        if not has_regions(picture):
            return Regions(boxes_in(encoded), image_size(picture), (), picture, given=0)
        given = open_regions(picture)
        count = len(given.boxes)
        return given._replace(boxes=np.concatenate([given.boxes, boxes_in(encoded)[count:]]), given=count)

    def save_sample(self, picture: Picture, folder: Path) -> Path:
        if not has_regions(picture):
            return super().save_sample(picture, folder)
        save_regions(open_regions(picture), folder / "sample.json")
        return folder / "sample.json"

    @cached_property
    def thing_vectors(self) -> Tensor:
        """things channels, in the detector's space"""
        return torch.from_numpy(self.detector.read(things(), cache_dir() / "features")).float()

    def cells_of(self, picture: Picture) -> np.ndarray:
        """-> cells channels, as `DetectionEncoder` reads them"""
        given = torch.zeros(0, 4)
        if has_regions(picture):
            picture = open_regions(picture)
            given = torch.from_numpy(picture.boxes).float()
            if picture.image is None:
                raise AcmnError("its image is missing; give --data.images, or use --image.input labels")
        image = open_image(picture)
        proposals, keys = self.detector.detect(image)
        confidence = (keys @ self.thing_vectors.T).amax(1)
        log_area = (sides_of(proposals).prod(1) + 1e-4).log()
        best = suppress(proposals, confidence + SIZE_BONUS * log_area, MAX_OVERLAP, self.count)

        def nearest_patch(boxes: Tensor) -> Tensor:
            return (overlap(boxes, proposals) + CONFIDENCE_BONUS * confidence).argmax(1)

        boxes = torch.cat([given, proposals[best], WHOLE_IMAGE])
        patches = torch.cat([nearest_patch(given), best, nearest_patch(WHOLE_IMAGE)])
        cell = torch.arange(len(boxes))
        is_whole = cell == len(boxes) - 1
        is_candidate = cell < (len(given) or len(best))
        both_keys = keys[patches], self.matcher.describe(image, boxes)
        width = max(own.shape[1] for own in both_keys)
        features = [
            torch.stack([is_whole, is_candidate, confidence[patches]], 1),
            colours_of(image, boxes),
            *(F.pad(own, (0, width - own.shape[1])) for own in both_keys),
        ]
        return region_rows(boxes.numpy(), torch.cat(features, 1).numpy())
