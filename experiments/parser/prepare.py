"""Step 1: write the trainers' data from the UD treebanks and the grammar.

python -m experiments.parser.prepare UD WORK
"""

import argparse
import random
import shutil
from pathlib import Path

from stanza.models import tagger

from experiments.parser.corpus import (
    Sentence,
    casual,
    is_question,
    read_sentences,
    treebank_file,
    write_conllu,
    write_tokenizer_data,
)
from experiments.parser.grammar import generate
from experiments.parser.settings import DRAFT_TAGGER, trainer_arguments

ATIS_SENTENCES = 1500  # more would teach the parser mostly about flights
CASUAL_STATEMENTS = 600
DEV_SENTENCES = 400  # few, because the trainers score them often
# The parser's vocabulary comes from its main file, so that file holds some generated trees too.
GRAMMAR_IN_MAIN_FILE, GRAMMAR_FOR_TAGGER, GRAMMAR_SENTENCES = 3000, 7000, 20000


def prepare(ud: Path, work: Path, draft_steps: int) -> None:
    generator = random.Random(0)
    data = work / "data"
    data.mkdir(parents=True, exist_ok=True)
    ewt = read_sentences(treebank_file(ud, "EWT", "train"))
    ewt += map(casual, [*filter(is_question, ewt), *generator.sample(ewt, CASUAL_STATEMENTS)])
    atis = generator.sample(read_sentences(treebank_file(ud, "Atis", "train")), ATIS_SENTENCES)
    dev = generator.sample(read_sentences(treebank_file(ud, "EWT", "dev")), DEV_SENTENCES)

    write_conllu(data / "tagger-train-ewt.conllu", ewt)
    write_conllu(data / "tagger-train-atis.conllu", atis)
    write_conllu(data / "tagger-dev.conllu", dev)
    draft = trainer_arguments("tagger", DRAFT_TAGGER, data, work / "draft", min(500, draft_steps))
    if not (work / "draft" / "finished").exists():
        tagger.main([*draft, f"--max_steps={draft_steps}"])
        (work / "draft" / "finished").touch()

    generated = generate(GRAMMAR_SENTENCES, seed=0)
    write_conllu(data / "tagger-train-grammar.conllu", generated[-GRAMMAR_FOR_TAGGER:])
    write_conllu(
        data / "parser-train.conllu", retag(ewt + atis, draft, work) + generated[:GRAMMAR_IN_MAIN_FILE]
    )
    write_conllu(data / "parser-grammar.conllu", generated[GRAMMAR_IN_MAIN_FILE:])
    write_conllu(data / "parser-dev.conllu", retag(dev, draft, work))
    write_tokenizer_data(data / "tokenizer-train", ewt + generated[:GRAMMAR_IN_MAIN_FILE], generator)
    write_tokenizer_data(data / "tokenizer-dev", dev, generator)
    (data / "multi-word-tokens.json").write_text("[]")  # the trainer wants the file even when there are none


def retag(sentences: list[Sentence], tagger_arguments: list[str], work: Path) -> list[Sentence]:
    """The sentences with the draft tagger's tags in place of the treebank's."""
    scratch = work / "retag"
    scratch.mkdir(exist_ok=True)
    write_conllu(scratch / "in.conllu", sentences)
    files = [f"--eval_file={scratch / 'in.conllu'}", f"--output_file={scratch / 'out.conllu'}"]
    tagger.main([*tagger_arguments, *files, "--mode=predict", "--no_gold_labels"])
    tagged = read_sentences(scratch / "out.conllu")
    shutil.rmtree(scratch)
    return tagged


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("ud", type=Path, help="the folder that holds UD_English-EWT and UD_English-Atis")
    options.add_argument("work", type=Path, help="a folder for the recipe's files")
    options.add_argument("--draft-steps", type=int, default=2500)
    prepare(**vars(options.parse_args()))
