"""A node's attention and mask, drawn over an image, its boxes, a scene's floor plan or a description."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from PIL import Image

from acmn.data.inputs.description import words_of
from acmn.data.inputs.scenes import attributes_of, scene_regions
from acmn.data.pictures import Caption, Picture, Regions, is_json, open_image
from acmn.explain.drawing import DIM, INK, Box, Line, Raster, Shape, Text, printable
from acmn.explain.reasoning import Reasoning
from acmn.model.tree.interventions import Place

WIDTH = 132.0
MAX_HEIGHT = 170.0
MAX_PIXELS_A_SIDE = 400  # pixels along the longer side: over 200 dots an inch
VEIL = 0.58
FADE = 0.8
HIGHLIGHT = "#ff2d95"
MASK = "#d1242f"
NOTICEABLE = 0.15
# On a grid, cells with this share of the peak are outlined, so that a set shows as a set.
OUTLINED = 0.4
MAX_OUTLINES = 12
TOP_ANSWERS = 3
VEIL_PIXELS = 96
PAINTS = {
    "gray": "#7a7a7a",
    "red": "#c42b2b",
    "blue": "#2a4bd7",
    "green": "#23801a",
    "brown": "#814a19",
    "purple": "#8126c0",
    "cyan": "#1fbfbf",
    "yellow": "#e8cf00",
}


class Tile:
    """Draws at any offset. `spots` holds each cell's centre and half its size."""

    width: float
    height: float

    def attention(self, x: float, y: float, weights: np.ndarray | None) -> list[Shape]:
        raise NotImplementedError

    def overview(self, x: float, y: float, answer: Reasoning) -> list[Shape]:
        """The picture above the tree."""
        return self.attention(x, y, answer.answer_map)

    def plain(self, x: float, y: float) -> list[Shape]:
        """With nothing marked."""
        return self.attention(x, y, None)

    def without_map(self, x: float, y: float, is_dark: bool) -> list[Shape]:
        """Veiled all over where nothing matches, and faded where nothing is looked for."""
        cover = Box(x, y, self.width, self.height, "#000000" if is_dark else "#ffffff")
        return [*self.plain(x, y), cover._replace(opacity=VEIL if is_dark else FADE)]

    def spots(self, shape: tuple[int, ...]) -> np.ndarray:
        raise NotImplementedError

    def point_of(self, place: Place, shape: tuple[int, ...]) -> tuple[float, float]:
        """Where a pin is on the tile."""
        if not isinstance(place, Sequence):
            return tuple(self.spots(shape)[place, :2].tolist())
        return tuple((np.array(place) * (self.width, self.height)).tolist())

    def place_at(self, across: float, down: float, shape: tuple[int, ...]) -> Place:
        """The pin for a click, which is given in fractions of the tile. Of regions, the nearest is meant."""
        if len(shape) == 2:
            return across, down
        offsets = self.spots(shape)[:, :2] - (across * self.width, down * self.height)
        return int(np.square(offsets).sum(1).argmin())

    def mask(self, x: float, y: float, mask: np.ndarray) -> list[Shape]:
        """A cross on each hidden cell, as strong as it is hidden."""
        crosses: list[Shape] = []
        for (across, down, half), hidden in zip(self.spots(mask.shape), 1 - mask.ravel(), strict=False):
            if hidden > NOTICEABLE:
                for slope in (half, -half):
                    ends = (x + across - half, y + down - slope), (x + across + half, y + down + slope)
                    crosses.append(Line(ends, MASK, 1.6, opacity=float(hidden)))
        return crosses


class ImageTile(Tile):
    def __init__(self, picture: Picture) -> None:
        self.image = open_image(picture)
        scale = min(WIDTH / self.image.width, MAX_HEIGHT / self.image.height)
        self.width, self.height = self.image.width * scale, self.image.height * scale
        self.image.thumbnail((MAX_PIXELS_A_SIDE, MAX_PIXELS_A_SIDE))

    def attention(self, x: float, y: float, weights: np.ndarray | None) -> list[Shape]:
        """The image, veiled where attention is low, with the highest cells outlined."""
        frame = x, y, self.width, self.height
        if weights is None:
            return [Raster(*frame, self.image)]
        veil = np.zeros((*weights.shape, 4), np.uint8)
        veil[..., 3] = 255 * VEIL * (1 - weights / weights.max())
        wide = self.width / weights.shape[1]
        tall = self.height / weights.shape[0]
        strongest = np.argsort(-weights, axis=None, kind="stable")[:MAX_OUTLINES]
        outlines = [
            Box(x + column * wide, y + row * tall, wide, tall, stroke=HIGHLIGHT, thickness=1.4)
            for row, column in np.column_stack(np.unravel_index(strongest, weights.shape)).tolist()
            if weights[row, column] >= OUTLINED * weights.max()
        ]
        return [Raster(*frame, self.image), Raster(*frame, Image.fromarray(veil)), *outlines]

    def spots(self, shape: tuple[int, ...]) -> np.ndarray:
        wide, tall = self.width / shape[1], self.height / shape[0]
        rows, columns = np.indices(shape).reshape(2, -1) + 0.5
        return np.stack([columns * wide, rows * tall, np.full_like(rows, min(wide, tall) / 2)], -1)


class SceneTile(Tile):
    """Seen from above, with the camera at the bottom. Metal has a glint."""

    width = height = WIDTH

    def __init__(self, picture: Picture) -> None:
        regions = scene_regions(picture)
        self.objects = [attributes_of(region) for region in regions]
        places = regions[:, 1:3].astype(float)
        places -= (places.max(0) + places.min(0)) / 2
        centres = WIDTH / 2 + places * (WIDTH / 2 - 15) / max(1.0, np.abs(places).max())
        self._spots = np.column_stack([centres, [7.5 if o["size"] == "large" else 4.5 for o in self.objects]])

    def attention(self, x: float, y: float, weights: np.ndarray | None) -> list[Shape]:
        """Objects fade where attention is low, and are ringed where it is high."""
        shapes: list[Shape] = [Box(x, y, WIDTH, WIDTH, "#f3f4f6")]
        strengths = np.ones(len(self.objects)) if weights is None else weights / weights.max()
        for number, (item, spot, strength) in enumerate(
            zip(self.objects, self._spots, strengths, strict=False)
        ):
            across, down, half = spot + np.array([x, y, 0])
            wide = half * (0.62 if item["shape"] == "cylinder" else 1)
            radius = {"cube": 0, "sphere": half, "cylinder": wide * 0.6}[item["shape"]]
            paint, opacity = PAINTS[item["color"]], float(0.4 + 0.6 * strength)
            shapes.append(
                Box(across - wide, down - half, 2 * wide, 2 * half, paint, radius=radius, opacity=opacity)
            )
            if item["material"] == "metal":
                shapes.append(
                    Box(
                        across - 0.5 * wide, down - 0.6 * half, half / 2, half / 2, "#ffffff", radius=half / 4
                    )
                )
            if weights is not None and strength > NOTICEABLE:
                ring = half + 4
                outline = Box(
                    across - ring, down - ring, 2 * ring, 2 * ring, stroke=HIGHLIGHT, radius=ring, thickness=2
                )
                shapes.append(outline._replace(opacity=float(strength)))
            if weights is None:
                shapes.append(Text(across + wide + 1, down - half + 3, str(number), 6, INK))
        return shapes

    def spots(self, shape: tuple[int, ...]) -> np.ndarray:
        return self._spots


class BoxTile(ImageTile):
    def __init__(self, regions: Regions) -> None:
        blank = Image.new("RGB", (MAX_PIXELS_A_SIDE, MAX_PIXELS_A_SIDE), "#f3f4f6")
        shape = (
            np.clip(np.array(regions.size) * MAX_PIXELS_A_SIDE / max(regions.size), 1, None)
            .astype(int)
            .tolist()
        )
        super().__init__(blank.resize(shape) if regions.image is None else regions.image)
        self.boxes = regions.boxes * (self.width, self.height, self.width, self.height)
        self.given = len(self.boxes) if regions.given is None else regions.given

    def overview(self, x: float, y: float, answer: Reasoning) -> list[Shape]:
        """Of a detector's many boxes, only those that a listener ranks first are numbered."""
        if answer.answer_map is not None:  # It is spread over many, and only the highest is outlined.
            return self.attention(x, y, answer.answer_map)[:2] + self._outlines(x, y, answer.answer_map, 1)
        if self.given or not answer.region:
            return super().overview(x, y, answer)
        best, *others = map(int, islice(answer.probabilities, TOP_ANSWERS))
        shapes = self.attention(x, y, np.eye(len(self.boxes))[best])
        return shapes + self._numbered(x, y, [*others, best])

    def attention(self, x: float, y: float, weights: np.ndarray | None) -> list[Shape]:
        """Each box is lit and outlined as strongly as it is attended. With no weights, they are numbered."""
        shapes = super().attention(x, y, None)
        if weights is None:
            return shapes + self._numbered(x, y, range(self.given))
        strengths = weights[: len(self.boxes)] / weights.max()
        shapes.append(Raster(x, y, self.width, self.height, self._veil(strengths)))
        return shapes + self._outlines(x, y, weights, MAX_OUTLINES)

    def _outlines(self, x: float, y: float, weights: np.ndarray, most: int) -> list[Shape]:
        strengths = weights[: len(self.boxes)] / weights.max()
        return [
            self._outline(x, y, number)._replace(
                stroke=HIGHLIGHT, thickness=2, opacity=float(strengths[number])
            )
            for number in np.argsort(-strengths)[:most].tolist()
            if strengths[number] > NOTICEABLE
        ]

    def plain(self, x: float, y: float) -> list[Shape]:
        return super().attention(x, y, None)

    def _veil(self, strengths: np.ndarray) -> Image.Image:
        centres = (np.arange(VEIL_PIXELS) + 0.5) / VEIL_PIXELS
        left, top, right, bottom = self.boxes.T[..., None]
        across = (left <= centres * self.width) & (centres * self.width <= right)
        down = (top <= centres * self.height) & (centres * self.height <= bottom)
        light = (strengths[:, None, None] * down[:, :, None] * across[:, None]).max(0)
        veil = np.zeros((VEIL_PIXELS, VEIL_PIXELS, 4), np.uint8)
        veil[..., 3] = 255 * VEIL * (1 - light)
        return Image.fromarray(veil)

    def _outline(self, x: float, y: float, number: int) -> Box:
        left, top, right, bottom = self.boxes[number].tolist()
        return Box(x + left, y + top, right - left, bottom - top, stroke=DIM, thickness=0.5)

    def _numbered(self, x: float, y: float, numbers: Iterable[int]) -> list[Shape]:
        shapes: list[Shape] = []
        for number in numbers:
            outline = self._outline(x, y, number)
            label = Text(
                min(outline.x, x + self.width - 9) + 1,
                min(outline.y + 6, y + self.height),
                str(number),
                6,
                INK,
            )
            shapes += [
                outline,
                Box(label.x - 1, label.baseline - 6, label.width + 2, 7.5, "#ffffff", opacity=0.85),
                label,
            ]
        return shapes

    def spots(self, shape: tuple[int, ...]) -> np.ndarray:
        corner, sides = self.boxes[:, :2], self.boxes[:, 2:] - self.boxes[:, :2]
        return np.column_stack([corner + sides / 2, sides.min(1) / 2])


class CaptionTile(Tile):
    SIZE, LINE = 6.5, 9.0
    width = WIDTH

    def __init__(self, caption: Caption) -> None:
        self.words, across, down = list[Text](), 2.0, self.LINE
        for word in words_of(caption):
            text = Text(0, 0, printable(word)[:18], self.SIZE)
            if across + text.width > WIDTH:
                across, down = 2.0, down + self.LINE
            self.words.append(text._replace(x=across, baseline=down))
            across += text.width + self.SIZE / 3
        self.height = down + self.LINE / 2

    def attention(self, x: float, y: float, weights: np.ndarray | None) -> list[Shape]:
        shapes: list[Shape] = [Box(x, y, self.width, self.height, "#f3f4f6")]
        for number, word in enumerate(self.words):
            word = word._replace(x=x + word.x, baseline=y + word.baseline)
            if weights is not None and (strength := float(weights[number] / weights.max())) > NOTICEABLE:
                shapes.append(
                    Box(
                        word.x,
                        word.baseline - self.SIZE,
                        word.width,
                        self.LINE,
                        HIGHLIGHT,
                        opacity=strength / 2,
                    )
                )
            shapes.append(word)
        return shapes

    def spots(self, shape: tuple[int, ...]) -> np.ndarray:
        return np.array([(word.x + word.width / 2, word.baseline - 2, self.SIZE / 2) for word in self.words])


def tile_for(picture: Picture) -> Tile:
    if isinstance(picture, Regions):
        return BoxTile(picture)
    if isinstance(picture, Caption):
        return CaptionTile(picture)
    return SceneTile(picture) if is_json(picture) else ImageTile(picture)
