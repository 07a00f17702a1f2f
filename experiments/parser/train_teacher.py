"""Step 3: fine-tune the teacher on the treebanks and on a few of the grammar's trees.

python -m experiments.parser.train_teacher UD WORK

The treebanks hold few questions. The grammar's make the teacher label VQA's by the same conventions.
"""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from experiments.parser.batches import batches_of_like_length
from experiments.parser.corpus import Sentence, read_sentences, treebank_file
from experiments.parser.grammar import generate
from experiments.parser.labels import Labels
from experiments.parser.loop import fit
from experiments.parser.noise import add_noise
from experiments.parser.teacher import Teacher, count_pieces
from experiments.parser.treebank import as_parse, report

ATIS_PER_EPOCH = 300  # more would teach it mostly about flights
GRAMMAR_PER_EPOCH = 1000
PIECES_PER_STEP = 800
ENCODER_LEARNING_RATE = 1e-4
HEAD_LEARNING_RATE = 1e-3


def train_teacher(ud: Path, work: Path, epochs: int) -> None:
    """Write WORK/teacher.pt."""
    ewt = read_sentences(treebank_file(ud, "EWT", "train"))
    atis = read_sentences(treebank_file(ud, "Atis", "train"))
    dev = read_sentences(treebank_file(ud, "EWT", "dev"))
    torch.manual_seed(0)
    teacher = Teacher(Labels.collect(ewt))
    encoder = list(teacher.encoder.encoder.parameters())
    heads = [value for name, value in teacher.named_parameters() if not name.startswith("encoder.")]
    groups = [{"params": encoder, "lr": ENCODER_LEARNING_RATE}, {"params": heads, "lr": HEAD_LEARNING_RATE}]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)

    def draw_batches(epoch: int) -> list[list[Sentence]]:
        rng = random.Random(epoch)
        sentences = [*ewt, *rng.sample(atis, ATIS_PER_EPOCH), *generate(GRAMMAR_PER_EPOCH, seed=epoch)]
        sentences = [add_noise(sentence, rng) for sentence in sentences]
        rng.shuffle(sentences)
        batches = batches_of_like_length(sentences, lambda one: count_pieces(one.forms), PIECES_PER_STEP)
        rng.shuffle(batches)
        return batches

    def compute_loss(batch: Sequence[Sentence]) -> Tensor:
        targets = teacher.labels.targets(batch)
        scores = teacher([sentence.forms for sentence in batch], targets.heads)
        return scores.loss(targets) / PIECES_PER_STEP

    def evaluate() -> str:
        annotated = teacher.annotate([sentence.forms for sentence in dev])
        return report(dev, [as_parse(words) for words in annotated])

    work.mkdir(parents=True, exist_ok=True)
    fit(teacher, [optimizer], epochs, draw_batches, compute_loss, evaluate, work / "teacher.checkpoint")
    torch.save({"model": teacher.state_dict(), "labels": list(teacher.labels)}, work / "teacher.pt")


def load_teacher(work: Path) -> Teacher:
    saved = torch.load(work / "teacher.pt", weights_only=True)
    teacher = Teacher(Labels(*saved["labels"]))
    teacher.load_state_dict(saved["model"])
    return teacher.eval()


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("ud", type=Path, help="the folder that holds UD_English-EWT and UD_English-Atis")
    options.add_argument("work", type=Path, help="a folder for the recipe's files")
    options.add_argument("--epochs", type=int, default=4)
    train_teacher(**vars(options.parse_args()))
