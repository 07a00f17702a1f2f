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
        "What sort of shape would you call the {} thing?",
        "Could you say what shape the {} item has?",
        "I'd like to know the shape of the {} piece.",
        "The {} blob, what shape is that?",
        "whats the {} shape",
        "How is the {} object shaped?",
        "Which geometric form is drawn in {}?",
        "In this picture, what shape does the {} element take?",
        "Is the {} marker round or square?",
        "Please report the {} object's outline.",
    ),
    "left": (
        "Would you say the {} thing sits on the left?",
        "Can the {} item be found in the left part of the scene?",
        "Is the {} piece over on the left?",
        "Does the left half contain the {} object?",
        "is {} on the left",
        "Has the {} blob been drawn on the left side of the canvas?",
        "Looking at the picture, is the {} element to the left of the middle?",
        "The {} marker, is it leftward?",
        "Do I see the {} shape on my left?",
        "Tell me whether the {} one occupies the left region.",
    ),
    "top": (
        "Would you say the {} thing sits up at the top?",
        "Can the {} item be found in the upper part of the scene?",
        "Is the {} piece up near the top edge?",
        "Does the top half contain the {} object?",
        "is {} on top",
        "Has the {} blob been drawn in the top portion of the canvas?",
        "Looking at the picture, is the {} element higher than the middle?",
        "The {} marker, is it toward the top?",
        "Do I see the {} shape in the upper area?",
        "Tell me whether the {} one occupies the top region.",
    ),
    "closest": (
        "What sort of shape sits nearest to the {} thing?",
        "Could you say what shape the item closest to the {} item has?",
        "Of all the other objects, which shape is the closest to the {} one?",
        "The piece right next to the {} piece has what shape?",
        "whats closest to {}",
        "How is the object nearest the {} blob shaped?",
        "Which form lies at the smallest distance from the {} element?",
        "Take the {} marker. What shape is its nearest neighbour?",
        "Is the thing that stands closest to the {} thing round or square?",
        "I'd like to know the shape of whatever is nearest to the {} object.",
    ),
    "furthest": (
        "What sort of shape sits farthest from the {} thing?",
        "Could you say what shape the item furthest from the {} item has?",
        "Of all the other objects, which shape is the furthest away from the {} one?",
        "The piece most remote from the {} piece has what shape?",
        "whats farthest from {}",
        "How is the object farthest off from the {} blob shaped?",
        "Which form lies at the greatest distance from the {} element?",
        "Take the {} marker. What shape is the object farthest from it?",
        "Is the thing that stands furthest from the {} thing round or square?",
        "I'd like to know the shape of whatever is farthest from the {} object.",
    ),
    "count": (
        "How many other pieces come in the same shape as the {} thing?",
        "Could you count the items whose shape matches the {} item?",
        "Apart from the {} one, how many objects have its shape?",
        "How many shapes are identical in form to the {} piece?",
        "how many same shape as {}",
        "What's the total of objects shaped the same way as the {} blob?",
        "How many more elements have the {} element's shape?",
        "Take the {} marker. How many others are the same shape as it?",
        "I'd like to know how many things look like the {} thing in shape.",
        "Give the count of objects sharing their outline with the {} object.",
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
