import json
from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from acmn import AcmnError
from acmn.config import resolve
from acmn.data.prior_shift import answer_counts
from acmn.data.remembered import RememberedSplits
from acmn.data.splits import DataSplits
from tests.samples import write_csv

HEADER = ("image", "question", "answer", "split")


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    """200 that all differ. Each has a copy in another format."""
    folder = tmp_path_factory.mktemp("images")
    for number in range(200):
        for suffix in ("png", "bmp"):
            Image.new("RGB", (4, 4), (number, 0, 0)).save(folder / f"{number}.{suffix}")
    return folder


def splits_of(folder, rows, header=HEADER, preset="table", parent=None, **settings):
    path = write_csv(folder / "table.csv", header[: len(rows[0])], rows)
    return DataSplits(
        resolve(preset, {"data.path": path} | {f"data.{k}": v for k, v in settings.items()}), parent
    )


def numbers(split):
    return {int(picture.stem) for picture in split.pictures}


def sides(splits):
    return [numbers(split) for split in (splits.train, splits.validation, splits.test)]


def test_equal_images_are_on_one_side_whatever_their_names(images):
    names = ("{}.png", "./{}.png", "{}.bmp", str(images / "{}.png"))
    own = sides(splits_of(images, [(name.format(n), "What?", "a") for n in range(40) for name in names]))
    assert list(map(len, own)) == [30, 4, 6] and len(set.union(*own)) == 40


@given(st.randoms(use_true_random=True))
@settings(max_examples=10)
def test_the_order_of_the_rows_changes_nothing(images, random):
    rows = [(f"{n}.png", question, str(n % 3)) for n in range(30) for question in ("A?", "B?")]
    first = splits_of(images, rows).record()
    second = splits_of(images, random.sample(rows, len(rows))).record()
    assert not second.changes_since(first) and second.training_order == first.training_order


@pytest.mark.parametrize(
    ("given", "chooses", "reports"),
    [(["Valid", "TEST"], "val", "test"), (["dev"], "held-out", "val"), (["test"], "held-out", "test")],
)
def test_the_reported_split_never_chooses(images, given, chooses, reports):
    splits = splits_of(
        images, [(f"{n}.png", "What?", "a", split) for n, split in enumerate(["train"] * 5 + given)]
    )
    assert (splits.validation.name, splits.test.name) == (chooses, reports)


def test_a_test_split_without_answers_is_kept_for_predictions(images):
    splits = splits_of(
        images, [(f"{n}.png", "What?", "a", "train") for n in range(9)] + [("9.png", "Who?", "", "test")]
    )
    assert splits.test.examples[0].answer == "a"
    assert RememberedSplits(splits.config, splits.record()).named("test").examples[0].text == "Who?"


@pytest.mark.parametrize("split", ["holdout", ""])
def test_an_unknown_split_is_named_with_its_row(images, split):
    with pytest.raises(AcmnError, match="row 3: its split"):
        splits_of(images, [("0.png", "?", "a", "train"), ("1.png", "?", "a", split)])


def test_a_run_scores_other_data_whole_but_for_the_images_that_it_has_seen(images):
    own = splits_of(images, [(f"{n}.png", "What?", "a") for n in range(20)])
    record, (trained, chosen, tested) = own.record(), sides(own)

    def scored(first, name=None):
        config = splits_of(images, [(f"{n}.bmp", "Who?", "a") for n in range(first, 100)]).config
        return RememberedSplits(config, record).named(name)

    assert numbers(scored(20)) == set(range(20, 100))
    assert numbers(scored(0)) == tested | set(range(20, 100)) and list(scored(0).left_out.values()) == [17]
    assert [numbers(scored(0, name)) for name in ("train", "held-out", "test")] == [trained, chosen, tested]


@pytest.mark.parametrize("folds", [{}, {"folds": 3, "fold": 1}])
def test_what_the_parent_has_seen_is_never_tested(images, folds):
    parent = splits_of(images, [(f"{n}.png", "What?", "a") for n in range(40)])
    inherited, (trained, chosen, tested) = parent.record().for_child(), sides(parent)
    child = sides(
        splits_of(images, [(f"{n}.bmp", "Who?", "a") for n in range(60)], parent=inherited, **folds)
    )
    assert trained <= child[0] and not child[2] & (trained | chosen)
    assert folds or tested <= child[2]
    with pytest.raises(AcmnError, match="none is left for the test"):
        sides(splits_of(images, [(f"{n}.png", "Who?", "a") for n in trained], parent=inherited))


@pytest.mark.parametrize("leak", [0, 0.1])
def test_a_resplit_turns_each_types_prior_around_and_shares_no_image(leak):
    sizes = {"data.train_images": 300, "data.test_images": 200}
    splits = DataSplits(resolve("sort-of-clevr", sizes | {"data.priors": "changing", "data.leak": leak}))
    train, test, in_domain = map(answer_counts, (splits.train, splits.test, splits.in_domain))
    assert len(train) == len(test) == 6
    for type, answers in train.items():
        usual = answers.most_common(1)[0][0]
        assert test[type][usual] <= 2 * leak * test[type].total()
        assert in_domain[type][usual] > 0.3 * in_domain[type].total()
        assert bool(answers.keys() & test[type].keys()) == bool(leak)
    assert set(splits.train.keys).isdisjoint(splits.test.keys)


@given(st.integers(0, 99), st.integers(2, 5))
@settings(max_examples=15)
def test_folds_are_even_and_go_by_image_though_every_question_is_the_same(images, seed, count):
    random = Random(seed)
    rows = [
        (f"{n}.png", "What?", random.choice("aaab" + "cdefgh"[: n % 7]))
        for n in range(60)
        for _ in range(1 + n % 4)
    ]
    tested = []
    for fold in range(count):
        splits = splits_of(images, rows, folds=count, fold=fold)
        assert sum(map(len, sides(splits))) == 60
        assert abs(len(splits.test.examples) - len(rows) / count) <= 4
        tested += [example.row for example in splits.test.examples]
    assert sorted(tested) == list(range(2, len(rows) + 2))


@pytest.mark.parametrize("folds", [{"folds": None}, {"folds": 3, "fold": 0}])
def test_a_post_and_its_retweet_stay_together(images, folds):
    texts = ("Word{}", "RT @me: word{}! http://t.co/x")
    rows = [
        (f"{2 * n + copy}.png", text.format(n), "positive")
        for n in range(30)
        for copy, text in enumerate(texts)
    ]
    own = [
        {number // 2 for number in side}
        for side in sides(splits_of(images, rows, preset="sentiment", **folds))
    ]
    assert all(own) and sum(map(len, own)) == 30


def test_ten_folds_are_stratified_eight_to_one_to_one(images):
    rows = [(f"{n}.png", "What?", "a" if n < 140 else "b") for n in range(200)]
    splits = splits_of(images, rows, folds=10, fold=3)
    counts = [
        Counter(e.answer for e in split.examples) for split in (splits.train, splits.validation, splits.test)
    ]
    assert counts == [{"a": 112, "b": 48}, {"a": 14, "b": 6}, {"a": 14, "b": 6}]


@pytest.mark.parametrize(
    ("ids", "fold", "cause"),
    [
        ("012", {"train": [0], "val": [1], "test": [9]}, "fold 0: .*no labelled example with the id 9"),
        ("012", {"train": [0], "val": [1], "test": [0]}, "fold 0: .*the id 0 stands in it twice"),
        ("012", {"train": [0], "test": [1]}, "fold 0: .*no 'val'"),
        ("012", {"train": "0", "val": [1], "test": [2]}, "not a list of ids"),
        ("0112", {"train": [0], "val": [1], "test": [2]}, "its id 1 is repeated"),
    ],
)
def test_a_bad_fold_is_named(images, ids, fold, cause):
    (images / "folds.json").write_text(json.dumps([fold]))
    rows = [(f"{n}.png", "What?", "a", id) for n, id in enumerate(ids)]
    with pytest.raises(AcmnError, match=cause):
        sides(splits_of(images, rows, (*HEADER[:3], "id"), folds=images / "folds.json", fold=0))


def test_rows_that_a_given_fold_does_not_list_are_counted(images):
    (images / "folds.json").write_text(json.dumps([{"Train": [0.0], "validation": ["1"], "test": [2]}]))
    rows = [(f"{n}.png", "What?", "a", n) for n in range(5)]
    splits = splits_of(images, rows, (*HEADER[:3], "id"), folds=images / "folds.json", fold=0)
    assert sides(splits) == [{0}, {1}, {2}] and list(splits.left_out().values()) == [2]
