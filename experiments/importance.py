"""Model-labelled importance maps for HINT and SCR, where the data has none.

python -m experiments.importance RUN --out maps.jsonl

RUN is any run on the open input. A box matters as far as the detector sees in it the answer, or a thing that
the question names, as in the question-based maps of Wu and Mooney 2019. Only training examples get a map.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import torch

import acmn
from acmn.data.inputs.open_vocabulary.phrases import names_a_thing, phrase_of
from acmn.data.splits import DataSplits
from acmn.model.encoders.detections import columns_of
from acmn.predictor import Predictor
from acmn.utils.files import cache_dir, write_text
from experiments.measuring import arguments_of


def maps_of(predictor: Predictor) -> Iterator[dict[str, object]]:
    """The rows of the file that `head.importance` takes."""
    train = DataSplits(predictor.config).train
    image_input = predictor.preprocessor.image_input
    assert image_input.text_space, "the run needs the open input"
    named = []
    for example, tree in zip(train.examples, predictor.preprocessor.trees(train), strict=True):
        things = [phrase_of(tree, node) for node in range(len(tree.anchors)) if names_a_thing(tree, node)]
        named.append([str(example.answer), *things])

    cache = cache_dir() / "features"
    images = image_input.encode(train, cache)
    vectors = image_input.text_space.detector.read([text for texts in named for text in texts], cache)
    by_example = torch.from_numpy(vectors).float().split(list(map(len, named)))
    for example, texts in zip(train.examples, by_example, strict=True):
        columns, keys = columns_of(torch.from_numpy(images[example.picture]).float())
        logits = keys[:, 0, : texts.shape[1]] @ texts.T
        importance = logits.amax(1).sigmoid() * (1 - columns["is_whole"][:, 0])
        yield {"id": example.id, "importance": importance.tolist()}


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("run")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    write_text(arguments.out, "".join(json.dumps(row) + "\n" for row in maps_of(acmn.load(arguments.run))))


if __name__ == "__main__":
    main()
