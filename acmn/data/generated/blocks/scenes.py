"""Random scenes, and their objects as someone at the camera sees them."""

import math
from random import Random
from typing import Any, NamedTuple

from acmn.data.inputs.scenes import ATTRIBUTES, FLOOR_RADIUS, attributes_of, scene_regions

MIN_OBJECTS = 3
MAX_OBJECTS = 10
RADII = {"small": 0.35, "large": 0.7}
MIN_GAP = 0.25
# CLEVR's camera: its axes on the floor, and how far it is from the middle.
DIRECTIONS = {"right": [0.656, 0.754, 0.0], "behind": [-0.754, 0.656, 0.0]}
CAMERA_DISTANCE = 11.0


class Block(NamedTuple):
    """One object. x runs to the right and y towards the camera, in the scene's own units."""

    size: str
    color: str
    material: str
    shape: str
    x: float
    y: float

    @property
    def apparent_size(self) -> float:
        """Nearer things look larger, and a cube looks larger than a sphere."""
        bulk = {"sphere": 1.0, "cube": 1.08, "cylinder": 1.12}[self.shape]
        return RADII[self.size] * bulk / (CAMERA_DISTANCE - self.y)

    def distance(self, other: "Block") -> float:
        """Along the floor."""
        return math.hypot(self.x - other.x, self.y - other.y)


def random_scene(random: Random) -> dict[str, Any]:
    """In the form of CLEVR's annotations."""
    objects: list[dict[str, Any]] = []
    count = random.randint(MIN_OBJECTS, MAX_OBJECTS)
    while len(objects) < count:
        item: dict[str, Any] = {name: random.choice(values) for name, values in ATTRIBUTES.items()}
        radius = RADII[item["size"]]
        place = [round(random.uniform(-FLOOR_RADIUS, FLOOR_RADIUS), 3) for _ in range(2)]
        gaps = (math.dist(place, own["3d_coords"][:2]) - radius - RADII[own["size"]] for own in objects)
        if all(gap > MIN_GAP for gap in gaps):
            objects.append(item | {"3d_coords": [*place, radius]})
    return {"objects": objects, "directions": DIRECTIONS}


def blocks_of(scene: dict[str, Any]) -> list[Block]:
    """In the scene's order."""
    return [
        Block(**attributes_of(row), x=float(row[1]) * FLOOR_RADIUS, y=float(row[2]) * FLOOR_RADIUS)
        for row in scene_regions(scene)
    ]
