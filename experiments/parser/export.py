"""Writes models into a folder that stock Stanza loads."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

PACKAGE = "visual"
PROCESSORS = ("tokenize", "pos", "depparse")


def install(
    folder: Path, processor: str, weights: Mapping[str, Tensor], config: Mapping[str, Any], **entries: object
) -> None:
    """Save one model in half precision, with the further `entries` that Stanza's loader wants for it."""
    saved = {
        "model": {name: values.half() for name, values in weights.items()},
        # Stanza's default settings name folders in the user's home.
        "config": {key: None if _is_path(value) else value for key, value in config.items()},
        **entries,
    }
    (folder / "en" / processor).mkdir(parents=True, exist_ok=True)
    torch.save(saved, folder / "en" / processor / f"{PACKAGE}.pt")
    english = {
        "lang_name": "English",
        **{name: {PACKAGE: {}} for name in PROCESSORS},
        "packages": {"default": dict.fromkeys(PROCESSORS, PACKAGE)},
    }
    (folder / "resources.json").write_text(json.dumps({"en": english}, indent=2) + "\n")


def _is_path(value: object) -> bool:
    return isinstance(value, str) and os.sep in value
