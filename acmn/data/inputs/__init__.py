"""Image inputs: each turns pictures into the array that its image encoder reads."""

from acmn.config import Config
from acmn.data.inputs.base import ImageInput, extract, load_each, load_picture
from acmn.registry import INPUTS

__all__ = ["INPUTS", "ImageInput", "extract", "input_class", "load_each", "load_picture"]


def input_class(config: Config) -> type[ImageInput]:
    """The config's input, or while that is still `auto`, one that takes plain images."""
    return ImageInput if config.image.input == "auto" else INPUTS[config.image.input]
