"""What a run starts from: its data made ready, and weights that are new or another run's."""

from pathlib import Path

import torch

from acmn import plugins
from acmn.build import Sizes
from acmn.config import Config
from acmn.data.answers import answer_key
from acmn.data.dataset import Dataset
from acmn.data.example import Split
from acmn.data.inputs.frozen import WORDS
from acmn.data.preprocess import Preprocessor
from acmn.data.record import DataRecord
from acmn.data.vocabulary import Vocabulary
from acmn.predictor import Predictor
from acmn.registry import TASKS
from acmn.run import Manifest, RunFolder
from acmn.training.checkpoint import warm_start
from acmn.training.checks import refuse_idle_options, refuse_other_settings, unused_sections
from acmn.usage import Usage, recording
from acmn.utils.device import private_randomness
from acmn.utils.files import cache_dir
from acmn.utils.tensors import load_tensors

# Of the model that is built only to see which options it reads.
TRIAL_WIDTH = 64


def set_up(
    run: RunFolder, config: Config, train: Split, record: DataRecord, usage: Usage, device: torch.device
) -> tuple[Predictor, Dataset]:
    """Fills a new run folder. `usage` holds what reading the data used, and gains the rest."""
    earlier = run.read_manifest() if run.input_state.exists() else None
    studies_with_parent = TASKS[config.head.task].studies_with_parent(config)
    needs_parent = config.train.init and (studies_with_parent or not run.last.exists())
    parent = RunFolder(Path(str(config.train.init))).members()[0] if needs_parent else None
    inherited = earlier or (parent.read_manifest() if parent else None)

    with recording(usage):
        task: type[Predictor] = TASKS[config.head.task]
        answers = _answers(task, config, train, inherited)
        vocabulary = Vocabulary(inherited.vocabulary if inherited else ())
        # A warm start keeps the trees that its weights were trained on.
        is_inherited = parent and not earlier and "text.parser" not in config.given
        parser = (parent if parent and is_inherited else run).load_parser(config)
        preprocessor = task.build_preprocessor(config, parser, vocabulary, device)
        augment = task.build_augmentation(config, preprocessor.image_input)
    _note_model_options(task, config, preprocessor, len(answers), usage)
    if not earlier:
        refuse_idle_options(config, usage)

    if fitted := next((folder for folder in (run, parent) if folder and folder.input_state.exists()), None):
        preprocessor.image_input.state = load_tensors(fitted.input_state)
    else:
        preprocessor.image_input.fit(train, cache_dir() / "features")
    # A resumed run keeps its words, even if a later release paraphrases with others.
    dataset = preprocessor.dataset(augment(train, answers), answers, learn=not earlier)
    manifest = _manifest(config, preprocessor, dataset, usage)
    if earlier:
        identities = {"parser", "image_input"} | (
            {"frozen"} if manifest.frozen not in earlier.frozen else set()
        )
        refuse_other_settings(
            run, earlier.model_dump(include=identities), manifest.model_dump(include=identities)
        )

    torch.manual_seed(config.train.seed)
    model = task.build_model(config, manifest.sizes)
    if parent:
        warm_start(model, parent, manifest)
    model.study(dataset)
    if not earlier:
        run.create(manifest, record, parser, preprocessor.image_input.state)
    predictor = task(config, preprocessor, answers, model.to(device))
    predictor.before_training()
    return predictor, dataset


def _answers(task: type[Predictor], config: Config, train: Split, inherited: Manifest | None) -> list[str]:
    """An earlier run's keep their places."""
    own = task.name_answers(config, train)
    if inherited is None or inherited.config.flat()["head.task"] != config.head.task:
        return own
    known = set(map(answer_key, inherited.answers))
    return [*inherited.answers, *(answer for answer in own if answer_key(answer) not in known)]


def _note_model_options(
    task: type[Predictor], config: Config, preprocessor: Preprocessor, answers: int, usage: Usage
) -> None:
    """Builds a model at once, since the real one must wait for the parser and the features."""
    frozen = [*[WORDS] * bool(preprocessor.frozen.words), *preprocessor.frozen.streams]
    sizes = Sizes(TRIAL_WIDTH, answers, TRIAL_WIDTH, dict.fromkeys(frozen, TRIAL_WIDTH))
    with recording(usage), private_randomness():
        model = task.build_model(config, sizes)
        task.batch_size(config)
        task.kept_together(config)
    if not (task.reads.has_text and model.trunk.reads_tree):
        spares_the_parse = task.reads.has_text and config.text.layout == "sequence"
        usage.options -= {"text.nominals"} if spares_the_parse else {"text.layout", "text.nominals"}


def _manifest(config: Config, preprocessor: Preprocessor, train: Dataset, usage: Usage) -> Manifest:
    unused = unused_sections(usage)
    return Manifest(
        settings={name: value for name, value in config.flat().items() if name.split(".")[0] not in unused},
        parser=preprocessor.parser.identity,
        image_input=preprocessor.image_input.identity,
        frozen=preprocessor.frozen.identity,
        data=train.split.order_digest(),
        channels=train.images.shape[-1],
        widths=train.frozen_widths(),
        vocabulary=preprocessor.vocabulary.words,
        answers=list(train.answers),
        plugins=plugins.needs_of(usage.rows),
    )
