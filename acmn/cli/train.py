"""The commands that make a run: train and teach."""

import shlex
from pathlib import Path

from acmn.cli.arguments import Arguments, Commands, overrides_in
from acmn.config import DEFAULT_PRESET, PRESETS, resolve
from acmn.errors import warn
from acmn.plugins import LOADED_FILES
from acmn.public_data.catalogue import with_public_data
from acmn.schema import add_flags, all_options
from acmn.utils.files import read_json


def add_commands(commands: Commands) -> None:
    """With their arguments."""
    command = commands.add("train", train)
    command.set_defaults(is_distributed=True)
    command.add_argument(
        "preset", nargs="?", default=DEFAULT_PRESET, help=f"one of {', '.join(PRESETS)}, or a YAML file"
    )
    command.add_argument(
        "--out", type=Path, help="the run folder; by default under runs/, named for the settings"
    )
    add_flags(command, all_options())

    command = commands.add("teach", teach)
    command.add_argument("run", type=Path, help="a run folder, which is left as it is")
    command.add_argument(
        "lessons", type=Path, help="a table, or for a few-shot run a folder of class folders"
    )
    command.add_argument("--out", type=Path, required=True, help="the new run folder")
    add_flags(command, all_options(), listed=False)


def train(arguments: Arguments) -> None:
    """Train a model, or resume the run in --out."""
    config = with_public_data(resolve(arguments.preset, overrides_in(arguments)), arguments.preset)
    from acmn.evaluation.summary import summarise
    from acmn.run import RunFolder
    from acmn.training import train as training

    out = arguments.out or Path("runs", config.folder_name(arguments.preset))
    result = training.train(config, out)
    print(summarise(result))
    first = RunFolder(out).members()[0]
    sample = read_json(first.sample)
    plugins = [word for file in LOADED_FILES for word in ("--plugin", str(file))]
    print(f"Trained in {result['train_seconds']:.0f} s, and saved in {out}. Try it:")
    print(
        "  "
        + shlex.join(
            ["acmn", "ask", str(out), str(first.path / sample["image"]), sample["question"], *plugins]
        )
    )


def teach(arguments: Arguments) -> None:
    """Teach a run new answers from a few examples; takes train's options."""
    from acmn.config import read_stored
    from acmn.run import RunFolder
    from acmn.training import teaching
    from acmn.training.tracking import print_upload_command

    taught = teaching.teach(arguments.run, arguments.lessons, arguments.out, overrides_in(arguments))
    print_upload_command(RunFolder(arguments.out), read_stored(arguments.out))
    for mistake in taught.mistakes[: teaching.MAX_MISTAKES_NAMED]:
        warn(mistake)
    print(f"Saved in {arguments.out}. New answers: {', '.join(taught.new_answers) or 'none'}")
    print(f"It gets {taught.lessons - len(taught.mistakes)} of its {taught.lessons} lessons right")
