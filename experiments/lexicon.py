"""Rebuilds the word vectors that ship in the package, from two pretrained text encoders.

python -m experiments.lexicon VQA_QUESTIONS

One knows what words mean, and the other what they look like. The words are the first one's own whole words,
and those that people wrote at least twice in VQA's questions.
"""

import json
import re
from collections import Counter
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional as F
from transformers import AutoModel, AutoTokenizer

from acmn.data.inputs.open_vocabulary.towers import Detector
from acmn.data.words.lexicon import LEXICON, SCALE
from acmn.options import DETECTOR
from acmn.utils.device import CPU, choose_precision
from acmn.utils.files import cache_dir
from experiments.measuring import arguments_of

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CHANNELS = 80  # from each encoder
MIN_COUNT = 2
BATCH = 256


def words_of(questions: Path) -> list[str]:
    texts = (entry["question"].lower() for entry in json.loads(questions.read_bytes())["questions"])
    counts = Counter(word for text in texts for word in re.findall("[a-z]+", text))
    tokens = AutoTokenizer.from_pretrained(ENCODER).get_vocab()
    words = {word for word, count in counts.items() if count >= MIN_COUNT}
    return sorted(words | {token for token in tokens if re.fullmatch("[a-z]+", token)})


@torch.no_grad()
def embed(words: list[str]) -> Tensor:
    """-> words width, each as a sentence of its own"""
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    model = AutoModel.from_pretrained(ENCODER).eval()
    vectors = []
    for start in range(0, len(words), BATCH):
        tokens = tokenizer(words[start : start + BATCH], padding=True, return_tensors="pt")
        states = model(**tokens).last_hidden_state
        vectors.append(F.normalize((states * tokens.attention_mask[..., None]).sum(1), dim=-1))
    return torch.cat(vectors)


def reduced(vectors: Tensor) -> Tensor:
    """words width -> words CHANNELS, of unit length"""
    centred = vectors - vectors.mean(0)
    components = torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -CHANNELS:]
    return F.normalize(centred @ components, dim=-1)


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("questions", type=Path, help="VQA v2's training questions")
    words = words_of(parser.parse_args().questions)
    detector = Detector(DETECTOR, choose_precision("auto", CPU), CPU)
    looks = torch.from_numpy(detector.read(words, cache_dir() / "features")).float()
    vectors = F.normalize(torch.cat([reduced(embed(words)), reduced(looks)], -1), dim=-1)
    stored = (SCALE * vectors).round().clamp(-127, 127).to(torch.int8)
    save_file({"vectors": stored}, LEXICON, metadata={"words": " ".join(words)})


if __name__ == "__main__":
    main()
