"""Typed settings, from a preset or a YAML file plus dotted overrides."""

import difflib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from acmn.errors import AcmnError, reading

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.yaml"))}
DEFAULT_PRESET = "sort-of-clevr"
# These say where and how a run executes, not what it learns, so they may change on resuming.
OPERATIONAL = {"data.path", "train.checkpoint_every", "train.device", "wandb.mode", "wandb.project"}


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class DataConfig(Section):
    format: Literal["sort-of-clevr", "clevr"] = Field(
        default="sort-of-clevr", description="the data set's layout"
    )
    path: str | None = Field(default=None, description="the data set's folder")
    fraction: float = Field(default=1.0, gt=0, le=1, description="share of the training images to learn from")
    train_images: int = Field(default=9800, ge=1, description="training images that Sort-of-CLEVR draws")
    test_images: int = Field(
        default=1000, ge=1, description="images in Sort-of-CLEVR's val and test splits, each"
    )


class TextConfig(Section):
    parser: str = Field(default="bundled", description="bundled, stanford, a Stanza folder or a CoNLL-U file")
    layout: Literal["parse", "unpruned", "chain", "flat", "random"] = Field(
        default="parse", description="how words are arranged into a tree"
    )


class ImageConfig(Section):
    input: Literal["pixels", "backbone", "scenes"] = Field(
        default="pixels", description="what the model sees"
    )
    height: int = Field(
        default=75, ge=16, le=1024, description="images are resized to this height, uncropped"
    )
    width: int = Field(default=75, ge=16, le=1024, description="and to this width")
    backbone: str = Field(
        default="microsoft/resnet-50", description="a ResNet on the Hugging Face hub or in a folder"
    )
    stage: int = Field(default=3, ge=1, le=4, description="the backbone stage whose output is kept")
    channels: int | None = Field(
        default=None, ge=1, description="reduce the backbone's channels to this many by PCA"
    )
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        default="auto", description="of feature extraction"
    )


class ModelConfig(Section):
    variant: Literal["default", "paper", "question-only", "cnn-lstm", "relation-network", "film", "mac"] = (
        Field(default="default", description="our tree network, the paper's, or a baseline")
    )
    embedding: int = Field(default=48, ge=1, description="width of a word embedding")
    lstm: int = Field(default=48, ge=1, description="width of each direction of the Bi-LSTM")
    cell: int = Field(default=48, ge=4, description="width of a cell's features")
    blocks: int = Field(default=1, ge=0, description="residual blocks in the image encoder")
    keep: int | None = Field(default=None, ge=1, description="reason over only this many of a grid's cells")
    keep_by: Literal["presence", "novelty"] = Field(
        default="presence",
        description="keep the cells with the most learnt presence, or those furthest from the image's mean",
    )
    fusion: int = Field(default=128, ge=1, description="width at which words meet image features")
    state: int = Field(default=64, ge=1, description="width of a node's state")
    depth: int = Field(default=4, ge=1, description="a baseline's layers of g, FiLM blocks or MAC steps")
    classifier: int = Field(default=256, ge=1, description="width of the answer MLP")


class TrainConfig(Section):
    epochs: int = Field(default=10, ge=1, description="passes over the training data")
    max_steps: int | None = Field(
        default=None, ge=1, description="a cap on steps; the schedule shrinks to fit it"
    )
    batch_size: int = Field(default=256, ge=1, description="questions in a step")
    optimizer: Literal["muon", "adamw"] = Field(
        default="muon", description="muon uses AdamW for all but matrices"
    )
    lr: float = Field(default=3e-3, gt=0, description="peak learning rate")
    weight_decay: float = Field(default=0.05, ge=0, description="decoupled, on matrices and kernels")
    binding: float = Field(
        default=0.0, ge=0, description="starting weight of the word-region contrastive loss"
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="seeds the weights and the order of the data")
    checkpoint_every: int = Field(
        default=500, ge=1, description="steps between checkpoints, besides each validation's"
    )
    validate_every: int | None = Field(
        default=None, ge=1, description="steps between validations, besides each epoch's"
    )
    device: Literal["auto", "cpu", "cuda"] = Field(
        default="auto", description="auto takes a GPU if there is one"
    )
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        default="auto", description="of the training step"
    )


class WandbConfig(Section):
    mode: Literal["offline", "online", "disabled"] | None = Field(
        default=None, description="by default WANDB_MODE, or online under `wandb agent`, or else offline"
    )
    project: str = Field(default="acmn", description="the W&B project")


class Config(Section):
    data: DataConfig = DataConfig()
    text: TextConfig = TextConfig()
    image: ImageConfig = ImageConfig()
    model: ModelConfig = ModelConfig()
    train: TrainConfig = TrainConfig()
    wandb: WandbConfig = WandbConfig()

    def flat(self) -> dict[str, Any]:
        return dict(_flatten(self.model_dump()))

    def defining(self) -> dict[str, Any]:
        """The settings that decide what a run learns."""
        return {key: value for key, value in self.flat().items() if key not in OPERATIONAL}


OPTIONS: dict[str, FieldInfo] = {
    f"{name}.{key}": field for name, section in Config() for key, field in type(section).model_fields.items()
}


def resolve(source: str = DEFAULT_PRESET, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read a preset or a YAML file, then apply overrides such as `{"train.lr": "3e-4"}`."""
    return from_flat({**_read_settings(source), **(overrides or {})})


def from_flat(settings: Mapping[str, Any], origin: str = "") -> Config:
    sections: dict[str, dict[str, Any]] = {}
    for option, value in settings.items():
        if option not in OPTIONS:
            raise AcmnError(f"{origin}unknown option {option}{suggest(option, OPTIONS)}")
        section, key = option.split(".")
        # `wandb agent` writes a missing value as None.
        sections.setdefault(section, {})[key] = None if value in ("None", "null") else value
    try:
        return Config.model_validate(sections)
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        option = ".".join(map(str, fault["loc"]))
        raise AcmnError(f"{origin}{option} cannot be {fault['input']!r}: {fault['msg'].lower()}") from None


def suggest(word: str, choices: Mapping[str, object]) -> str:
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f"; did you mean {close[0]}?" if close else ""


def _read_settings(source: str) -> dict[str, Any]:
    path = PRESETS.get(source, Path(source))
    if not path.is_file():
        raise AcmnError(f"{source} is neither a config file nor a preset ({', '.join(PRESETS)})")
    with reading(path, yaml.YAMLError, RecursionError):
        document = yaml.safe_load(path.read_bytes()) or {}
    if not isinstance(document, dict):
        raise AcmnError(f"{path} must hold sections such as `train:`, each with its options")
    base = str(document.pop("preset", "" if source in PRESETS else DEFAULT_PRESET))
    if base and base not in PRESETS:
        raise AcmnError(f"{path}: unknown preset {base}{suggest(base, PRESETS)}")
    settings = {**(_read_settings(base) if base else {}), **dict(_flatten(document))}
    from_flat(settings, origin=f"{path}: ")
    return settings


def _flatten(document: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, section in document.items():
        if isinstance(section, dict):
            yield from ((f"{name}.{key}", value) for key, value in section.items())
        elif section is not None or name not in Config.model_fields:
            yield str(name), section
