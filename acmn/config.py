"""Typed settings, from a preset or a YAML file plus dotted overrides."""

import difflib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from acmn import options
from acmn.errors import AcmnError, reading
from acmn.files import digest

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.yaml"))}
DEFAULT_PRESET = "sort-of-clevr"
MOST_ALIASES, DEEPEST = 20, 20
# These say where and how a run executes, not what it learns, so they may change on resuming.
OPERATIONAL = {
    "data.path",
    "data.images",
    "train.checkpoint_every",
    "train.device",
    "wandb.mode",
    "wandb.project",
}
# The weights of a run fit only these settings, so a run that starts from it takes them over.
INHERITED = ("text", "clean", "image", "streams", "model")


class Config(options.Section):
    data: options.DataConfig = options.DataConfig()
    text: options.TextConfig = options.TextConfig()
    clean: options.CleanConfig = options.CleanConfig()
    image: options.ImageConfig = options.ImageConfig()
    streams: options.StreamsConfig = options.StreamsConfig()
    model: options.ModelConfig = options.ModelConfig()
    head: options.HeadConfig = options.HeadConfig()
    episodes: options.EpisodesConfig = options.EpisodesConfig()
    train: options.TrainConfig = options.TrainConfig()
    wandb: options.WandbConfig = options.WandbConfig()

    def flat(self) -> dict[str, Any]:
        return dict(_flatten(self.model_dump()))

    def defining(self) -> dict[str, Any]:
        """The settings that decide what a run learns."""
        return {key: value for key, value in self.flat().items() if key not in OPERATIONAL}

    def changed(self, settings: Mapping[str, Any]) -> "Config":
        return from_flat({**self.flat(), **settings})

    def folder_name(self, source: str) -> str:
        """The same for the same settings, so that the same command finds its run again."""
        return f"{Path(source).stem}-{digest([self.defining(), self.data.path])[:8]}"


OPTIONS: dict[str, FieldInfo] = {
    f"{name}.{key}": field for name, section in Config() for key, field in type(section).model_fields.items()
}


def flags_of(option: str) -> list[str]:
    return [f"--{option}", *["--init"] * (option == "train.init")]


def resolve(source: str = DEFAULT_PRESET, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read a preset or a YAML file, then apply overrides such as `{"train.lr": "3e-4"}`."""
    config = from_flat({**_read_settings(source), **(overrides or {})})
    if config.train.init is None:
        return config
    earlier = read_stored(Path(config.train.init).expanduser()).flat()
    inherited = {option: value for option, value in earlier.items() if option.split(".")[0] in INHERITED}
    return config.changed({**inherited, **(overrides or {})})


def read_stored(run: Path) -> Config:
    """The settings that a run folder was trained with."""
    if not (run / "config.yaml").is_file():
        raise AcmnError(f"{run} is not a run folder: it has no config.yaml")
    return from_flat(_read_settings(str(run / "config.yaml")))


def read_yaml(path: Path) -> Any:
    with reading(path, yaml.YAMLError):
        document = path.read_bytes()
        aliases = depth = 0
        for event in yaml.parse(document):
            aliases += isinstance(event, yaml.AliasEvent)  # A few can stand for billions of values.
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if aliases > MOST_ALIASES or depth > DEEPEST:
                raise ValueError(f"it has more than {MOST_ALIASES} aliases or {DEEPEST} levels of nesting")
        return yaml.safe_load(document) or {}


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
        option = ".".join(map(str, fault["loc"][:2]))
        raise AcmnError(f"{origin}{option} cannot be {fault['input']!r}: {fault['msg'].lower()}") from None


def suggest(word: str, choices: Mapping[str, object]) -> str:
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f"; did you mean {close[0]}?" if close else ""


def _read_settings(source: str) -> dict[str, Any]:
    path = PRESETS.get(source, Path(source))
    if not path.is_file():
        raise AcmnError(f"{source} is neither a config file nor a preset ({', '.join(PRESETS)})")
    document = read_yaml(path)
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
