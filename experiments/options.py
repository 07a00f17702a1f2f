"""Write docs/options.md from the config's types: python -m experiments.options"""

from pathlib import Path
from typing import Literal, get_args, get_origin

from acmn.config import DEFAULT_PRESET, OPTIONS, PRESETS, resolve

PAGE = Path(__file__).parents[1] / "docs" / "options.md"
INTRODUCTION = """# Options

`acmn train` takes a preset or a YAML file, and then options such as `--train.lr=1e-3`. A file holds the same
options by section, and starts from the default preset unless it names another:

```yaml
preset: clevr-scenes
data: {path: CLEVR_v1.0}
train: {epochs: 3}
```

`None` clears an option. The table gives the default preset's value, and the presets that differ from it.
`python -m experiments.options` writes this page.

| Option | Meaning | Default | Other presets |
|---|---|---|---|
"""


def page() -> str:
    presets = {name: resolve(name).flat() for name in PRESETS}
    rows = []
    for option, field in OPTIONS.items():
        kinds = (field.annotation, *get_args(field.annotation))
        choices = [
            f"`{choice}`" for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)
        ]
        meaning = f"{field.description}{': ' * bool(choices)}{', '.join(choices)}"
        default = presets[DEFAULT_PRESET][option]
        others = [
            f"{name} `{values[option]}`" for name, values in presets.items() if values[option] != default
        ]
        rows.append(f"| `{option}` | {meaning} | `{default}` | {', '.join(others)} |\n")
    return INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
