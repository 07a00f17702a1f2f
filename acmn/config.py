"""Typed settings, from a preset or a YAML file plus dotted overrides."""

import os
from collections.abc import Mapping, Set
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from acmn import options, plugins
from acmn.errors import AcmnError
from acmn.schema import all_options, all_traits, sections, suggest
from acmn.utils.built_in import folder_of
from acmn.utils.files import digest
from acmn.utils.yaml_files import read_yaml

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.yaml"))}
DEFAULT_PRESET = "sort-of-clevr"
# A run's weights are bound to the other sections, so a run that starts from it takes those over.
NOT_INHERITED = ("data", "head", "episodes", "train", "wandb")
# A file that sets this many options is a run's own config.yaml, or a copy of one.
MIN_STORED_OPTIONS = 36


class Config:
    """Every option's value, by section: `config.train.lr`.

    `given` names the options that the user set to another value than the preset's.
    """

    data: options.DataOptions
    text: options.TextOptions
    clean: options.CleanOptions
    image: options.ImageOptions
    model: options.ModelOptions
    head: options.HeadOptions
    train: options.TrainOptions
    wandb: options.WandbOptions

    if TYPE_CHECKING:  # A task or a plug-in may add a section.

        def __getattr__(self, prefix: str) -> Any: ...

    def __init__(self, settings: Mapping[str, Any], given: Set[str] = frozenset(), origin: str = "") -> None:
        """`settings` are dotted, and `origin` begins any error's message."""
        plugins.load_installed()
        self.given = frozenset(given)
        self._flat: dict[str, Any] = {}
        for prefix, values in _by_section(settings, origin).items():
            try:
                section = sections()[prefix].model_validate(values)
            except ValidationError as invalid:
                fault = invalid.errors()[0]
                name = ".".join([prefix, *map(str, fault["loc"][:1])])
                raise AcmnError(
                    f"{origin}{name} cannot be {fault['input']!r}: {fault['msg'].lower()}"
                ) from None
            setattr(self, prefix, section)
            self._flat |= {f"{prefix}.{key}": value for key, value in section.model_dump(mode="json").items()}
        _check_choices(self._flat, origin)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and self._flat == other._flat

    def __repr__(self) -> str:
        return f"Config({self._flat})"

    def flat(self) -> dict[str, Any]:
        """Every value by its dotted name. This counts as using none of them."""
        return dict(self._flat)

    def defining(self) -> dict[str, Any]:
        """The settings that decide what a run learns."""
        traits = all_traits()
        return {name: value for name, value in self._flat.items() if not traits[name].is_operational}

    def changed(self, settings: Mapping[str, Any]) -> "Config":
        """A copy with these dotted settings."""
        return Config({**self._flat, **settings}, self.given)

    def overridden(self, overrides: Mapping[str, Any]) -> "Config":
        """`changed`, by options that the user gave."""
        values = self.changed(overrides).flat()
        return Config(values, self.given | {name for name in overrides if values[name] != self._flat[name]})

    def folder_name(self, source: str) -> str:
        """The same for the same settings, in every release, so that the same command finds its run again."""
        traits = all_traits()
        fields = all_options()
        named = {
            name: value
            for name, value in self.defining().items()
            if not (traits[name].if_not_stored and value == fields[name].default)
        }
        return f"{Path(source).stem}-{digest([named, self.data.path])[:8]}"

    def with_absolute_paths(self) -> "Config":
        """So that a run finds its files from any folder."""
        absolute = {}
        for name, traits in all_traits().items():
            value = self._flat[name]
            if not traits.is_path or value is None or value in traits.keywords:
                continue
            path = Path(value).expanduser()
            is_number_of_folds = name == "data.folds" and value.isdecimal()
            if path.exists() and not is_number_of_folds:
                absolute[name] = str(path.resolve())
        return self.changed(absolute)


def resolve(source: str = DEFAULT_PRESET, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read a preset or a YAML file, then apply overrides such as `{"train.lr": "3e-4"}`."""
    preset, from_file = _read_source(source)
    is_stored = len(from_file) >= MIN_STORED_OPTIONS
    if is_stored:
        from_file = with_unstored_options(from_file)
    Config({**preset, **from_file}, origin=f"{source}: ")
    chosen = {**from_file, **(overrides or {})}
    config = Config({**preset, **chosen})

    if config.train.init is not None:
        preset |= _inherited_from(Path(config.train.init).expanduser())
        config = Config({**preset, **chosen})
    values = config.flat()
    usual = Config(preset).flat()
    given = {name for name in chosen if values[name] != usual[name]}
    if is_stored:
        given -= _left_by_presets(values) - set(overrides or ())
    return Config(values, given)


def with_unstored_options(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A stored run's settings, with the value that it had for each option that has been added since."""
    added = {name: traits.if_not_stored[0] for name, traits in all_traits().items() if traits.if_not_stored}
    return {**added, **settings}


def read_stored_settings(run: Path) -> dict[str, Any]:
    """The dotted settings in a run folder's config.yaml. They are not checked, so no plug-in is needed."""
    run = folder_of(run)
    if not (run / "config.yaml").is_file():
        raise AcmnError(f"{run} is not a run folder: it has no config.yaml")
    return _read_file(run / "config.yaml")


def read_stored(run: Path) -> Config:
    """The settings that a run folder was trained with."""
    plugins.require(plugins.read_needs(folder_of(run)), run)
    return Config(with_unstored_options(read_stored_settings(run)), origin=f"{run / 'config.yaml'}: ")


def _inherited_from(parent: Path) -> dict[str, Any]:
    settings = read_stored(parent).flat()
    return {name: value for name, value in settings.items() if name.split(".")[0] not in NOT_INHERITED}


def _left_by_presets(values: Mapping[str, Any]) -> set[str]:
    """The options that may have got these values with no choice of the user's."""
    presets = [Config(_read_preset(name)).flat() for name in PRESETS]
    return {
        name
        for name, traits in all_traits().items()
        if traits.is_resolved
        or values[name] in traits.if_not_stored
        or any(preset[name] == values[name] for preset in presets)
    }


def _read_source(source: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The preset's settings, and those that a file adds."""
    if source in PRESETS:
        return _read_preset(source), {}
    if not Path(source).is_file():
        raise AcmnError(f"{source} is neither a config file nor a preset ({', '.join(PRESETS)})")
    settings = _read_file(Path(source))
    base = str(settings.pop("preset", DEFAULT_PRESET))
    if base not in PRESETS:
        raise AcmnError(f"{source}: unknown preset {base}{suggest(base, PRESETS)}")
    return _read_preset(base), settings


def _read_preset(name: str) -> dict[str, Any]:
    settings = _read_file(PRESETS[name])
    base = settings.pop("preset", None)
    return {**_read_preset(base), **settings} if base else settings


def _read_file(path: Path) -> dict[str, Any]:
    document = read_yaml(path)
    if not isinstance(document, dict):
        raise AcmnError(f"{path} must hold sections such as `train:`, each with its options")
    settings: dict[str, Any] = {}
    for prefix, section in document.items():
        if isinstance(section, dict):
            own = {f"{prefix}.{key}": value for key, value in section.items()}
        else:
            own = {} if section is None and prefix in sections() else {str(prefix): section}
        if repeated := own.keys() & settings.keys():
            raise AcmnError(f"{path} sets {min(repeated)} twice")
        settings |= own
    return settings


def _by_section(settings: Mapping[str, Any], origin: str) -> dict[str, dict[str, Any]]:
    known = all_options()
    grouped: dict[str, dict[str, Any]] = {prefix: {} for prefix in sections()}
    for name, value in settings.items():
        if name not in known:
            raise AcmnError(f"{origin}unknown option {name}{suggest(name, known)}")
        prefix, key = name.split(".")
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        # `wandb agent` writes a missing value as None.
        grouped[prefix][key] = None if value in ("None", "null") else value
    return grouped


def _check_choices(values: Mapping[str, Any], origin: str) -> None:
    for name, traits in all_traits().items():
        value = values[name]
        if traits.choices is None or value is None or value in traits.keywords or value in traits.choices:
            continue
        listed = ", ".join([*traits.keywords, *traits.choices])
        raise AcmnError(f"{origin}{name} cannot be {value!r}: it is one of {listed}, or a --plugin's")
