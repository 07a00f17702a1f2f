"""On a bare photograph the right answer is a box, and any cell that overlaps it enough is right."""

import math
import re
from dataclasses import replace

import torch

from acmn.data.example import Split
from acmn.data.inputs.base import boxes_in
from acmn.data.io.feature_cache import RaggedArray
from acmn.data.pictures import from_pixels, has_regions, image_size
from acmn.data.preprocess import Preprocessor
from acmn.errors import AcmnError
from acmn.model.encoders.geometry import overlap

# The usual criterion: intersection over union above a half.
MIN_OVERLAP = 0.5


class BoxTargets(Preprocessor):
    """Fills in each example's `accepted`."""

    texts_are_descriptions = True

    def with_targets(self, split: Split, images: RaggedArray) -> Split:
        examples = list(split.examples)
        for index, example in enumerate(examples):
            picture = split.pictures[example.picture]
            if example.answer is None or has_regions(picture):
                continue
            box = parse_box(example.answer)
            if box is None:
                raise AcmnError(
                    f"{split.locate(index)}: its box is {example.answer!r}, and not x, y, width and height "
                    "in pixels"
                )
            right = torch.from_numpy(from_pixels([box], image_size(picture)))
            detected = torch.from_numpy(
                boxes_in(images[example.picture])[:-1]
            )  # The last is the whole image.
            cells = (overlap(right, detected)[0] > MIN_OVERLAP).nonzero()[:, 0]
            examples[index] = example._replace(accepted=tuple(map(str, cells.tolist())))
        return replace(split, examples=examples)


def parse_box(text: str) -> list[float] | None:
    """Four numbers, of which the last two are above zero, with or without brackets."""
    try:
        box = [float(part) for part in re.split(r"[,;\s]+", text.strip("[]() "))]
    except ValueError:
        return None
    return box if len(box) == 4 and all(map(math.isfinite, box)) and min(box[2:]) > 0 else None
