"""Step 5: train the tagger and the parser on gold and teacher-labelled trees, into a Stanza folder.

python -m experiments.parser.train_student UD WORK FOLDER
"""

import argparse
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from experiments.parser.batches import batches_of_one_length
from experiments.parser.corpus import Sentence, read_sentences, treebank_file
from experiments.parser.grammar import generate
from experiments.parser.label import read_labelled
from experiments.parser.labels import Labels
from experiments.parser.loop import fit
from experiments.parser.mixture import GRAMMAR, Mixture
from experiments.parser.student import Student
from experiments.parser.train_teacher import load_teacher
from experiments.parser.treebank import as_parse, report
from experiments.parser.word_vectors import WordVectors, choose_words, word_vectors
from parsers import Parse

WORDS_PER_STEP = 2500
LEARNING_RATE = 0.003
WEIGHT_DECAY = 0.05
MIN_CHARACTER_COUNT = 5


def train_student(ud: Path, work: Path, folder: Path, epochs: int) -> None:
    """The folder is written after every epoch."""
    ewt = read_sentences(treebank_file(ud, "EWT", "train"))
    atis = read_sentences(treebank_file(ud, "Atis", "train"))
    dev = read_sentences(treebank_file(ud, "EWT", "dev"))
    vqa = read_labelled(work, "vqa")
    sampled = read_labelled(work, "sampled")
    mixture = Mixture(ewt, atis, vqa, sampled)
    sentences = [*ewt, *atis, *vqa, *sampled, *generate(GRAMMAR, seed=0)]
    pretrained = _pretrained_vectors(work, sentences)
    counts = Counter("".join(sentence.text for sentence in sentences))
    characters = [character for character, count in counts.items() if count >= MIN_CHARACTER_COUNT]
    torch.manual_seed(0)
    student = Student(Labels.collect(ewt), characters, pretrained)

    def draw_batches(epoch: int) -> list[list[Sentence]]:
        return _batches(mixture.draw(epoch), random.Random(epoch))

    def compute_loss(batch: Sequence[Sentence]) -> Tensor:
        targets = student.labels.targets(batch)
        scores = student([sentence.forms for sentence in batch], targets.heads)
        return scores.loss(targets) / WORDS_PER_STEP

    def evaluate() -> str:
        """Each word takes its best head, which scores a little below a spanning tree."""
        student.export(folder)
        gold = []
        parses: list[Parse] = []
        for batch in _batches(dev, random.Random(0)):
            forms = [sentence.forms for sentence in batch]
            gold += batch
            parses += map(as_parse, student.labels.annotate(forms, student(forms).best()))
        return report(gold, parses)

    fit(
        student,
        optimizers(student),
        epochs,
        draw_batches,
        compute_loss,
        evaluate,
        work / "student.checkpoint",
    )
    student.export(folder)


def optimizers(student: Student) -> list[torch.optim.Optimizer]:
    """Muon for the LSTMs' matrices, and AdamW for the rest."""
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for name, parameter in student.named_parameters():
        is_in_lstm = name.startswith(("tagger.taggerlstm.", "parser.parserlstm."))
        (matrices if is_in_lstm and parameter.ndim == 2 else others).append(parameter)
    return [
        torch.optim.Muon(matrices, LEARNING_RATE, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, LEARNING_RATE, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True),
    ]


def _pretrained_vectors(work: Path, sentences: Sequence[Sentence]) -> WordVectors:
    path = work / "vectors.pt"
    if not path.exists():
        torch.save(tuple(word_vectors(load_teacher(work), choose_words(sentences))), path)
    return WordVectors(*torch.load(path, weights_only=True))


def _batches(sentences: Sequence[Sentence], rng: random.Random) -> list[list[Sentence]]:
    return batches_of_one_length(sentences, lambda sentence: len(sentence.words), WORDS_PER_STEP, rng)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("ud", type=Path, help="the folder that holds UD_English-EWT and UD_English-Atis")
    options.add_argument("work", type=Path, help="the folder given to the earlier steps")
    options.add_argument("folder", type=Path, help="the Stanza folder that receives the models")
    options.add_argument("--epochs", type=int, default=8)
    train_student(**vars(options.parse_args()))
