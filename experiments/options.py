"""Write docs/options.md from the config's types: python -m experiments.options"""

from itertools import groupby
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from acmn.config import DEFAULT_PRESET, PRESETS, resolve
from acmn.options import traits_of
from acmn.schema import all_options

PAGE = Path(__file__).parents[1] / "docs" / "options.md"
INTRODUCTION = """# Options

`acmn train` takes a preset or a YAML file, and then options such as `--train.lr=1e-3`. A file holds the same
options by section, and starts from the default preset unless it names another:

```yaml
preset: clevr-scenes
data: {path: CLEVR_v1.0}
train: {epochs: 3}
```

`None` clears an option. One that no part of the run reads is refused, unless it is a cap or an interval,
or has the preset's own value. `python -m experiments.options` writes this page.
"""


def page() -> str:
    presets = {name: resolve(name).flat() for name in PRESETS}
    defaults = presets.pop(DEFAULT_PRESET)
    lines = [INTRODUCTION]
    fields = all_options()
    for section, options in groupby(fields, lambda option: option.split(".")[0]):
        lines += [f"## {section}\n", f"| Option | Meaning | In `{DEFAULT_PRESET}` |", "|---|---|---|"]
        lines += [f"| `{option}` | {meaning(fields[option])} | `{defaults[option]}` |" for option in options]
        lines.append("")
    lines += ["## The other presets\n", "| Preset | Differs in |", "|---|---|"]
    for name, values in presets.items():
        changes = (f"`{option}={value}`" for option, value in values.items() if value != defaults[option])
        lines.append(f"| `{name}` | {' '.join(changes)} |")
    return "\n".join(lines) + "\n"


def meaning(field: FieldInfo) -> str:
    kinds = (field.annotation, *get_args(field.annotation))
    names = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    traits = traits_of(field)
    if traits.choices:
        names = [*traits.keywords, *traits.choices.own_rows]
    choices = [f"`{name}`" for name in names]
    return f"{field.description}{': ' * bool(choices)}{', '.join(choices)}"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
