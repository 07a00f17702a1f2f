"""What is refused before training: settings that clash, cannot act, or are not the run's own."""

from collections.abc import Mapping
from typing import Any

from acmn import plugins
from acmn.config import Config
from acmn.errors import AcmnError
from acmn.registry import SECTION_ORIGINS, TASKS
from acmn.run import Manifest, RunFolder
from acmn.schema import all_options, all_traits
from acmn.usage import Usage


def check_settings(config: Config) -> None:
    """Everything that can be refused without reading the data."""
    TASKS[config.head.task].check(config)
    if config.data.lessons and not config.train.init:
        raise AcmnError("data.lessons needs --init, the run to teach")
    if config.data.fold is not None and config.data.folds is None:
        raise AcmnError("data.fold needs data.folds")


def unused_sections(usage: Usage) -> set[str]:
    """Those of the plug-ins that gave the run no part. A plug-in may read its own options at any time."""
    used_files = set(plugins.origins_of(usage.rows).values())
    read = {name.split(".")[0] for name in usage.options}
    return {
        prefix for prefix, file in SECTION_ORIGINS.items() if file not in used_files and prefix not in read
    }


def refuse_idle_options(config: Config, usage: Usage) -> None:
    """An ablation of nothing looks like a finding, so each option that the user changed must be read."""
    traits = all_traits()
    values = config.flat()
    acting_sections = SECTION_ORIGINS.keys() - unused_sections(usage)
    idle = [
        name
        for name in sorted(config.given - usage.options)
        if not traits[name].always_acts and name.split(".")[0] not in acting_sections
    ]
    if not idle:
        return
    parts = [
        f"{name} {values[name]}"
        for name in values
        if traits[name].choices and name in usage.options and values[name]
    ]
    named = [f"{name} ({all_options()[name].description or 'of a plug-in'})" for name in idle]
    them = "it" if len(idle) == 1 else "them"
    raise AcmnError(
        f"{', '.join(named)} cannot act in this run: no part of it reads {them}, with {', '.join(parts)}"
    )


def refuse_other_settings(run: RunFolder, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    """A run folder holds one run."""
    for key, value in wanted.items():
        if stored[key] != value:
            raise AcmnError(
                f"{run.path} holds a run with {key} {stored[key]}, not {value}; choose another --out"
            )


def refuse_edited_plugins(run: RunFolder, earlier: Manifest) -> None:
    """Or an edited module would get the old one's score."""
    loaded = plugins.needs_of((need.kind, need.name) for need in earlier.plugins)
    for stored, found in zip(earlier.plugins, loaded, strict=True):
        if stored.code and found.code and stored.code != found.code:
            raise AcmnError(
                f"the plug-in {found.file} has changed since {run.path} was trained; choose another --out"
            )
