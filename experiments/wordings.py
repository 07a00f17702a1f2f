"""Scores runs on Sort-of-CLEVR's test questions, put in wordings that they never trained on.

python -m experiments.wordings RUN ...

A wording that a run's own training texts hold is left out and counted. Nothing that trains imports this file.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from tabulate import tabulate

import acmn
from acmn.data.example import Example, Split
from acmn.data.formats.sort_of_clevr import COLOURS
from acmn.data.splits import DataSplits
from acmn.heads.answer.paraphrases import bare
from acmn.predictor import Predictor
from experiments.measuring import arguments_of, percent

QUESTIONS = 4000
WORDINGS = {
    "shape": (
        "What shape have they given the {} object?",
        "Any idea what shape the {} one is?",
        "I can't make out the shape of the {} thing, what is it?",
        "Which shape appears in {}?",
        "The {} object has which form?",
        "what shape's the {} one",
        "Is the {} thing a circle or is it a square?",
        "Check the {} item and tell me its shape.",
        "What would be the shape of that {} spot?",
        "{} thing is what shape",
    ),
    "left": (
        "Is the {} object over to the left?",
        "Am I right that the {} one is on the left?",
        "Is the left side where the {} thing is?",
        "Does the {} spot show up on the left?",
        "Would I find the {} item on the left half?",
        "is the {} one leftish",
        "Check whether the {} shape is on the left side.",
        "Is there a {} object on the left?",
        "On the left, is that where the {} one sits?",
        "Is the {} thing more to the left than to the right?",
    ),
    "top": (
        "Is the {} object up top?",
        "Am I right that the {} one is at the top?",
        "Is the upper half where the {} thing is?",
        "Does the {} spot show up near the top?",
        "Would I find the {} item in the top half?",
        "is the {} one up there at the top",
        "Check whether the {} shape is in the upper part.",
        "Is there a {} object at the top?",
        "At the top, is that where the {} one sits?",
        "Is the {} thing nearer the top than the bottom?",
    ),
    "closest": (
        "What shape does the {} object have nearest to it?",
        "Any idea what shape is closest to the {} one?",
        "Which shape comes closest to the {} thing?",
        "Tell me what the object nearest to the {} spot is shaped like.",
        "The thing closest to {} has which form?",
        "what shape's nearest the {} one",
        "Is the nearest object to the {} thing a circle or is it a square?",
        "Check what lies closest to the {} item and tell me its shape.",
        "What would be the shape of the {} object's closest neighbor?",
        "Which shape is the least far from the {} object?",
    ),
    "furthest": (
        "What shape does the {} object have furthest from it?",
        "Any idea what shape is furthest from the {} one?",
        "Which shape ends up farthest from the {} thing?",
        "Tell me what the object farthest from the {} spot is shaped like.",
        "The thing furthest from {} has which form?",
        "what shape's farthest away from the {} one",
        "Is the farthest object from the {} thing a circle or is it a square?",
        "Check what lies furthest from the {} item and tell me its shape.",
        "What would be the shape of the object most distant from the {} object?",
        "Which shape is the longest way from the {} object?",
    ),
    "count": (
        "How many others have the shape that the {} object has?",
        "Any idea how many objects share the {} one's shape?",
        "How many things are there shaped like the {} thing?",
        "Tell me the count of items with the same form as the {} spot.",
        "The {} object has the same shape as how many others?",
        "how many are the same shape as the {} one",
        "Leaving out the {} thing itself, how many have its shape?",
        "Check the {} item and count the others of that shape.",
        "What would be the number of objects matching the {} object in shape?",
        "How many objects of the {} object's shape are there besides it?",
    ),
}
OTHER_COLOUR_WORDS = {"gray": "grey", "red": "crimson", "blue": "navy", "yellow": "yellowish"}
KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"


def with_a_slip(text: str, random: Random) -> str:
    """One letter of one word is dropped, doubled, swapped with the next, or hit beside its key."""
    words = text.split()
    index = random.choice([index for index, word in enumerate(words) if len(word.rstrip("?.,")) > 2])
    word = words[index]
    at = random.randrange(len(word.rstrip("?.,")) - 1)
    key = KEYBOARD.find(word[at].lower())
    beside = KEYBOARD[key + 1 : key + 2].strip() or KEYBOARD[key - 1]
    slips = (word[at + 1], word[at] * 2 + word[at + 1], word[at + 1] + word[at], beside + word[at + 1])
    words[index] = word[:at] + random.choice(slips) + word[at + 2 :]
    return " ".join(words)


def reworded(example: Example, random: Random) -> str:
    colour = next(word for word in example.text.split() if word in COLOURS)
    colour = OTHER_COLOUR_WORDS.get(colour, colour) if random.random() < 0.1 else colour
    return random.choice(WORDINGS[example.types[1]]).format(colour)


def trials(test: Split) -> dict[str, Split]:
    random = Random(0)
    examples = test.examples[:QUESTIONS]
    new = [example._replace(text=reworded(example, random)) for example in examples]
    sets = {
        "New wordings": new,
        "Published, with a slip": [e._replace(text=with_a_slip(e.text, random)) for e in examples],
        "New, with a slip": [e._replace(text=with_a_slip(e.text, random)) for e in new],
    }
    return {name: replace(test, examples=own) for name, own in sets.items()}


def training_texts(predictor: Predictor, splits: DataSplits) -> set[str]:
    augment = predictor.build_augmentation(predictor.config, predictor.preprocessor.image_input)
    return {bare(example.text) for example in augment(splits.train, predictor.answers).examples}


def compare(runs: Sequence[Path]) -> str:
    """A Markdown table, with the mean and the standard deviation over the runs."""
    scores: dict[str, list[tuple[float, float]]] = {}
    seen = 0
    for run in runs:
        predictor = acmn.load(run)
        splits = DataSplits(predictor.config)
        trained = training_texts(predictor, splits)
        for name, split in trials(splits.test).items():
            unseen = split.only_examples(
                index for index, example in enumerate(split.examples) if bare(example.text) not in trained
            )
            seen += len(split.examples) - len(unseen.examples)
            predictions = predictor.predict(predictor.prepare(unseen))
            accuracy = predictor.score(unseen, [own.answer for own in predictions])["metrics"]["accuracy"]
            confidence = sum(own.confidence for own in predictions) / len(predictions)
            scores.setdefault(name, []).append((accuracy, confidence))
    rows = [[name, *map(percent, zip(*own, strict=True))] for name, own in scores.items()]
    table = tabulate(rows, ["", "Accuracy", "Mean confidence"], "github", disable_numparse=True)
    return f"{table}\n\nLeft out {seen} questions whose wording was trained on"


if __name__ == "__main__":
    parser = arguments_of(__doc__)
    parser.add_argument("runs", type=Path, nargs="+")
    print(compare(parser.parse_args().runs))
