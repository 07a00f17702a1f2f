"""Other questions about CLEVR's pictures: CLOSURE (Bahdanau et al. 2019) and CLEVR-Humans, as released."""

from pathlib import Path

from acmn.config import Config
from acmn.data.example import Split
from acmn.data.formats.base import Format
from acmn.data.formats.clevr.programs import can_run
from acmn.data.formats.clevr.questions import image_files, read_questions, read_scenes
from acmn.data.inputs import input_class
from acmn.data.io.json_records import records
from acmn.errors import AcmnError

CLOSURE_TESTS = (
    "and_mat_spa",
    "compare_mat",
    "compare_mat_spa",
    "embed_mat_spa",
    "embed_spa_mat",
    "or_mat",
    "or_mat_spa",
)
CHECKED_PROGRAMS = 20


def closure_files(root: Path, name: str) -> dict[str, Path]:
    """By test."""
    paths = {test: root / f"{test}_{name}.json" for test in CLOSURE_TESTS}
    return {test: path for test, path in paths.items() if path.is_file()}


def closure_splits(root: Path) -> list[str]:
    """Those that have a file."""
    return [name for name in ("val", "test") if closure_files(root, name)]


def read_closure(config: Config, name: str) -> Split:
    """Each test is a type. Both splits ask about CLEVR's val pictures."""
    root = config.data.located()
    files = closure_files(root, name)
    if not files:
        raise AcmnError(f"{root} has no {name} split of CLOSURE, which is for `acmn eval` alone")
    splits = []
    for test, path in files.items():
        split = read_questions(path, name, "val")
        examples = [own._replace(id=f"{test}/{own.id}", types=(test,)) for own in split.examples]
        splits.append(Split(name, split.source, examples, split.pictures, split.unit))
    clevr = _clevr_folder(config, "val")
    _refuse_other_scenes(next(iter(files.values())), clevr / "scenes" / "CLEVR_val_scenes.json")
    return _with_pictures(config, splits[0].joined(splits[1:]), clevr, "val")


def humans_file(root: Path, name: str) -> Path | None:
    """It may lie beside CLEVR's own questions."""
    paths = (folder / f"CLEVR-Humans-{name}.json" for folder in (root, root / "questions"))
    return next((path for path in paths if path.is_file()), None)


def humans_splits(root: Path) -> list[str]:
    """Those that have answers."""
    return [name for name in ("train", "val") if humans_file(root, name)]


def read_humans(config: Config, name: str) -> Split:
    """The questions whose scene is not to be had are left out, and counted."""
    root = config.data.located()
    path = humans_file(root, name)
    if not path:
        raise AcmnError(f"{root} has no CLEVR-Humans-{name}.json")
    return _with_pictures(config, read_questions(path, name, name), _clevr_folder(config, name), name)


def _takes_scenes(config: Config) -> bool:
    return "scene" in input_class(config).accepts


def _clevr_folder(config: Config, name: str) -> Path:
    """The questions' own folder, if that has the pictures, and otherwise `data.images`."""
    root = config.data.located()
    wanted = f"scenes/CLEVR_{name}_scenes.json" if _takes_scenes(config) else f"images/{name}"
    folder = root if (root / wanted).exists() else config.data.image_folder()
    if folder is None or (_takes_scenes(config) and not (folder / wanted).exists()):
        raise AcmnError(f"{folder or root} has no {wanted}; name CLEVR's folder with --data.images")
    return folder


def _with_pictures(config: Config, split: Split, clevr: Path, name: str) -> Split:
    """`split` has file names for pictures."""
    if not _takes_scenes(config):
        images = clevr / "images" if (clevr / "images").is_dir() else clevr
        return split.with_pictures(image_files(images, name, split.pictures))
    path = clevr / "scenes" / f"CLEVR_{name}_scenes.json"
    scenes = read_scenes(path)
    kept = split.without(
        lambda own: str(split.pictures[own.picture]) not in scenes, "questions with no scene"
    )
    if not kept.examples:
        raise AcmnError(f"{path} has none of the scenes that {split.source} asks about")
    return kept.with_pictures([scenes[str(filename)] for filename in kept.pictures])


def _refuse_other_scenes(questions: Path, scenes_file: Path) -> None:
    """Sets in CLEVR's layout share their file names, so only the programs can tell them apart."""
    if not scenes_file.is_file():
        return
    sample = [own for _, own in zip(range(CHECKED_PROGRAMS), records(questions, "questions"), strict=False)]
    wanted = {record.get("image_filename") for record in sample}
    scenes = {
        scene["image_filename"]: scene
        for scene in records(scenes_file, "scenes")
        if isinstance(scene, dict) and scene.get("image_filename") in wanted and "relationships" in scene
    }
    fits = [
        can_run(record["program"], scenes[record["image_filename"]])
        for record in sample
        if record.get("program") and record.get("image_filename") in scenes
    ]
    if 2 * sum(fits) < len(fits):
        raise AcmnError(
            f"{questions} asks about other scenes than those in {scenes_file}; "
            "name the folder of its own CLEVR with --data.images"
        )


CLOSURE = Format(
    read_closure,
    labelled=lambda config: closure_splits(config.data.located()),
    detect=lambda path: bool(closure_splits(path)),
    split_of_all="val",
    stands_in=True,
    borrows_pictures=True,
)
HUMANS = Format(
    read_humans,
    labelled=lambda config: humans_splits(config.data.located()),
    # In CLEVR's own folder, it has to be asked for by name.
    detect=lambda path: bool(humans_splits(path)) and not any(path.glob("questions/CLEVR_*_questions.json")),
    default_input=lambda config: "scenes" if (config.data.located() / "scenes").is_dir() else "backbone",
    submission=".txt",
    stands_in=True,
)
