"""Step 4: have the teacher label VQA's questions and the sampled text.

python -m experiments.parser.label VQA_QUESTIONS WORK FOLDER
"""

import argparse
from pathlib import Path

import torch
from tqdm import trange

from experiments.parser.corpus import Sentence, read_sentences, write_conllu
from experiments.parser.texts import read_sampled_text, read_vqa_questions
from experiments.parser.train_teacher import load_teacher
from parsers.batched.tokenizer import Tokenizer
from parsers.batched.workers import Workers
from parsers.pipeline import load_stanza

SENTENCES_PER_SHARD = 8000
MAX_WORDS = 64


def label(questions: Path, work: Path, folder: Path) -> None:
    """Write WORK/labelled/SOURCE-N.conllu. Shards that exist are kept."""
    tokenizer = Tokenizer(load_stanza(folder, ["tokenize"]).processors["tokenize"])
    teacher = load_teacher(work).to(torch.bfloat16)
    (work / "labelled").mkdir(exist_ok=True)
    for source, texts in (("vqa", read_vqa_questions(questions)), ("sampled", read_sampled_text(work))):
        for start in trange(0, len(texts), SENTENCES_PER_SHARD, desc=source):
            path = work / "labelled" / f"{source}-{start:07}.conllu"
            if path.exists():
                continue
            shard = texts[start : start + SENTENCES_PER_SHARD]
            with Workers() as workers:
                split = tokenizer.split(shard, workers)
            kept = {text: forms for text, forms in zip(shard, split, strict=True) if len(forms) <= MAX_WORDS}
            write_conllu(path, map(Sentence, kept, teacher.annotate(list(kept.values()))))


def read_labelled(work: Path, source: str) -> list[Sentence]:
    """The teacher's trees for "vqa" or for "sampled"."""
    shards = sorted((work / "labelled").glob(f"{source}-*.conllu"))
    return [sentence for shard in shards for sentence in read_sentences(shard)]


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("questions", type=Path, help="VQA v2's training questions")
    options.add_argument("work", type=Path, help="the folder given to the earlier steps")
    options.add_argument("folder", type=Path, help="the Stanza folder that holds the tokenizer")
    label(**vars(options.parse_args()))
