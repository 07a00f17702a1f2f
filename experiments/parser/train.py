"""Step 2: train one of the three models with Stanza's trainer, into a Stanza folder.

python -m experiments.parser.train WORK FOLDER parser --steps 3000 --start OTHER_FOLDER

The tagger and the parser are stepped from here, because Stanza's command lines can neither lower the
learning rate to zero nor start from a model with another vocabulary.
"""

import argparse
import json
import os
from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import torch
from stanza.models import parser, tagger, tokenizer
from stanza.models.common.utils import set_random_seed
from stanza.models.depparse.data import DataLoader, InfiniteBatch
from stanza.models.depparse.trainer import GraphTrainer
from stanza.models.pos.trainer import Trainer as TaggerTrainer
from stanza.utils.conll import CoNLL
from tqdm import trange

from experiments.parser.settings import SETTINGS, trainer_arguments
from experiments.parser.warm_start import copy_weights
from parsers.stanza_parser import find_models

PACKAGE = "visual"
PROCESSORS = {"tokenizer": "tokenize", "tagger": "pos", "parser": "depparse"}
PEAK_LEARNING_RATE = 0.002
WARM_UP_STEPS = 30


def train(work: Path, folder: Path, model: str, steps: int, start: Path | None) -> None:
    run = work / model
    run.mkdir(exist_ok=True)
    arguments = trainer_arguments(model, SETTINGS[model], work / "data", run, interval=min(200, steps))
    if model == "tokenizer":
        tokenizer.main([*arguments, f"--steps={steps}"])
    else:
        set_random_seed(0)
        trainer, optimizers, batches = (_tagger if model == "tagger" else _parser)(arguments)
        if start:
            copy_weights(find_models(start)[PROCESSORS[model]][0], trainer.model, trainer.vocab)
        for step in trange(steps, desc=model):
            for group in chain.from_iterable(optimizer.param_groups for optimizer in optimizers.values()):
                group["lr"] = PEAK_LEARNING_RATE * max(0.01, min(step / WARM_UP_STEPS, 1 - step / steps))
            trainer.update(next(batches))
        trainer.save(str(run / "best.pt"))
    install(run / "best.pt", folder, PROCESSORS[model])


def _tagger(arguments: list[str]) -> tuple[Any, dict[str, torch.optim.Optimizer], Iterator[Any]]:
    args = tagger.parse_args(arguments)
    vocab, _, epoch = tagger.load_training_data(args, None)
    trainer = TaggerTrainer(args=args, vocab=vocab, device=args["device"])
    return trainer, trainer.optimizers, chain.from_iterable(repeat(epoch))


def _parser(arguments: list[str]) -> tuple[Any, dict[str, torch.optim.Optimizer], Iterator[Any]]:
    args = parser.parse_args(arguments)
    main = DataLoader(CoNLL.conll2doc(args["train_file"]), args["batch_size"], args, None)
    generated = DataLoader(CoNLL.conll2doc(args["silver_file"]), args["batch_size"], args, None, main.vocab)
    mixed = InfiniteBatch(main, generated, weights=[1, args["silver_weight"]])
    trainer = GraphTrainer(args=args, vocab=main.vocab, device=args["device"])
    return trainer, trainer.optimizer, iter(mixed.next_batch, None)


def install(checkpoint: Path, folder: Path, processor: str) -> None:
    """Copy a model into a Stanza folder, in half precision and without this machine's paths."""
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    saved["model"] = {name: weights.half() for name, weights in saved["model"].items()}
    saved["config"] = {
        key: None if isinstance(value, str) and os.sep in value else value
        for key, value in saved["config"].items()
    }
    (folder / "en" / processor).mkdir(parents=True, exist_ok=True)
    torch.save(saved, folder / "en" / processor / f"{PACKAGE}.pt")
    english = {
        "lang_name": "English",
        **{name: {PACKAGE: {}} for name in PROCESSORS.values()},
        "packages": {"default": dict.fromkeys(PROCESSORS.values(), PACKAGE)},
    }
    (folder / "resources.json").write_text(json.dumps({"en": english}, indent=2) + "\n")


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("work", type=Path, help="the folder given to the first step")
    options.add_argument("folder", type=Path, help="the Stanza folder that receives the model")
    options.add_argument("model", choices=PROCESSORS)
    options.add_argument("--steps", type=int, required=True)
    options.add_argument("--start", type=Path, help="a Stanza folder whose tagger or parser to continue from")
    train(**vars(options.parse_args()))
