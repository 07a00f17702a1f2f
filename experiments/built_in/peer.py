"""`acmn:answer` beside SmolVLM-256M, in one process, on VQA v2 questions about photographs it never saw.

python -m experiments.built_in.peer WORK

WORK is the folder that `experiments.built_in.train` was given. Both models are loaded before the clock
starts, and neither has a cache on disk.
"""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, median

import numpy as np
import torch
from PIL import Image
from tabulate import tabulate
from tqdm import tqdm
from transformers import AutoModelForImageTextToText, AutoProcessor

import acmn
from acmn.data.example import Split
from acmn.data.pictures import open_image
from acmn.utils.device import CPU, choose_precision
from experiments.built_in.score import vqa_test
from experiments.measuring import arguments_of

PEER = "HuggingFaceTB/SmolVLM-256M-Instruct"
INSTRUCTION = "Answer in one word."
MAX_NEW_TOKENS = 8
QUESTIONS_A_PHOTOGRAPH = 5

Ask = Callable[[Image.Image, str], str]


def load_peer(splits_images: bool, instruction: str) -> Ask:
    """As released, it cuts an image into 17 tiles. Told not to, it reads one."""
    processor = AutoProcessor.from_pretrained(PEER, do_image_splitting=splits_images)
    dtype = getattr(torch, choose_precision("auto", CPU))
    model = AutoModelForImageTextToText.from_pretrained(PEER, dtype=dtype).eval()

    def ask(image: Image.Image, question: str) -> str:
        content = [{"type": "image"}, {"type": "text", "text": f"{question} {instruction}"}]
        prompt = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = processor(text=prompt, images=[image], return_tensors="pt").to(dtype)
        tokens = model.generate(**inputs, max_new_tokens=MAX_NEW_TOKENS, do_sample=False)
        answer = processor.decode(tokens[0, inputs.input_ids.shape[1] :], skip_special_tokens=True)
        return answer.strip().rstrip(".")

    return ask


def accuracy(ask: Ask, split: Split) -> float:
    """The VQA score, in percent."""
    return 100 * fmean(
        example.credit(ask(open_image(split.pictures[example.picture]), example.text))
        for example in tqdm(split.examples, disable=None)
    )


def seconds(ask: Ask, images: Sequence[Image.Image], questions: Sequence[str]) -> tuple[float, float]:
    """The median time of the first question about a new photograph, and of five questions about it."""
    ask(images[0], questions[0])
    firsts = []
    totals = []
    for index, image in enumerate(images[1:], 1):
        started = time.perf_counter()
        ends = []
        for question in questions[index * QUESTIONS_A_PHOTOGRAPH :][:QUESTIONS_A_PHOTOGRAPH]:
            ask(image, question)
            ends.append(time.perf_counter() - started)
        firsts.append(ends[0])
        totals.append(ends[-1])
    return median(firsts), median(totals)


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--questions", type=int, default=300)
    parser.add_argument("--timed", type=int, default=5, help="photographs to time")
    parser.add_argument("--tiles", action="store_true", help="let SmolVLM cut images into tiles, as released")
    parser.add_argument("--instruction", default=INSTRUCTION, help="what SmolVLM is told after each question")
    arguments = parser.parse_args()
    answerer = acmn.load("acmn:answer")
    test = vqa_test(answerer, arguments.work.resolve())
    order = np.random.default_rng(0).permutation(len(test.examples)).tolist()
    scored = test.only_examples(order[: arguments.questions])
    timed = test.only_examples(order[arguments.questions :])
    images = [open_image(picture) for picture in timed.pictures[: arguments.timed + 1]]
    questions = [example.text for example in timed.examples]

    models: dict[str, Ask] = {
        "acmn:answer": lambda image, question: answerer.ask(image, question).answer,
        "SmolVLM-256M": load_peer(arguments.tiles, arguments.instruction),
    }
    times = {name: seconds(ask, images, questions) for name, ask in models.items()}
    scores = {name: [accuracy(ask, scored)] if scored.examples else [None] for name, ask in models.items()}
    headers = [f"{torch.get_num_threads()} threads", "VQA score", "First question, s", "Five questions, s"]
    print(tabulate([[name, *scores[name], *times[name]] for name in models], headers, "github", ".2f"))


if __name__ == "__main__":
    main()
