import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from acmn import AcmnError
from acmn.config import resolve
from acmn.data import folds
from acmn.data.example import Example, Split
from acmn.data.parts import Parts
from acmn.data.priors import answer_counts
from tests.samples import write_csv

HEADER = ("image", "question", "answer", "split")


def parts_of(path):
    return Parts(resolve("table", {"data.path": str(path)}))


def test_a_table_without_splits_is_held_out_by_image_however_its_path_is_spelt(tmp_path):
    rows = [(f"{folder}{number}.png", "What?", "a") for number in range(40) for folder in ("x/", "./x\\")]
    parts = parts_of(write_csv(tmp_path / "t.csv", HEADER[:3], rows))
    sides = [set(split.pictures) for split in (parts.train, parts.selection, parts.report)]
    assert list(map(len, sides)) == [30, 4, 6] and len(set.union(*sides)) == 40


@pytest.mark.parametrize(
    ("given", "chooses", "reports"),
    [(["Valid", "TEST"], "val", "test"), (["dev"], "held-out", "val"), (["test"], "held-out", "test")],
)
def test_the_reported_split_never_chooses(tmp_path, given, chooses, reports):
    rows = [(f"{n}.png", "What?", "a", split) for n, split in enumerate(["train"] * 5 + given)]
    parts = parts_of(write_csv(tmp_path / "t.csv", HEADER, rows))
    assert (parts.selection.name, parts.report.name) == (chooses, reports)


def test_a_test_split_without_answers_is_kept_for_predictions(tmp_path):
    rows = [(f"{n}.png", "What?", "a", "train") for n in range(9)] + [("x.png", "Who?", "", "test")]
    parts = parts_of(write_csv(tmp_path / "t.csv", HEADER, rows))
    assert parts.report.examples[0].answer == "a" and parts.named("test").examples[0].text == "Who?"


@pytest.mark.parametrize("split", ["holdout", ""])
def test_an_unknown_split_is_named_with_its_row(tmp_path, split):
    with pytest.raises(AcmnError, match="row 3: its split"):
        parts_of(write_csv(tmp_path / "t.csv", HEADER, [("a", "?", "a", "train"), ("b", "?", "a", split)]))


def test_other_data_is_scored_whole_and_the_runs_own_only_where_held_out(table, tmp_path):
    own = parts_of(table)
    other = write_csv(tmp_path / "t.csv", HEADER[:3], [(f"{n}.png", "Who?", "a") for n in range(30)])
    assert len(parts_of(other).named(None, own.train.identity()).examples) == 30
    assert parts_of(table).named(None, own.train.identity()).examples == own.report.examples


@pytest.mark.parametrize("leak", [0, 0.1])
def test_a_resplit_turns_each_types_prior_around_and_shares_no_image(leak):
    sizes = {"data.train_images": 300, "data.test_images": 200}
    parts = Parts(resolve("sort-of-clevr", sizes | {"data.priors": "changing", "data.leak": leak}))
    train, test, in_domain = map(answer_counts, (parts.train, parts.report, parts.in_domain))
    assert len(train) == len(test) == 6
    for type, answers in train.items():
        usual = answers.most_common(1)[0][0]
        assert test[type][usual] <= 2 * leak * test[type].total()
        assert in_domain[type][usual] > 0.3 * in_domain[type].total()
        assert bool(answers.keys() & test[type].keys()) == bool(leak)
    assert {p.tobytes() for p in parts.train.pictures}.isdisjoint(p.tobytes() for p in parts.report.pictures)


def posts(texts, labels, pictures=None):
    examples = [
        Example(str(i), i, text, label) for i, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    return Split("train", "posts", examples, pictures or [None] * len(examples))


@given(st.lists(st.tuples(st.integers(0, 40), st.sampled_from("ab")), max_size=40), st.integers(2, 5))
def test_each_post_is_tested_once_and_duplicates_stay_together(extra, count):
    rows = [(word, "a") for word in range(20)] + extra
    texts = [
        f"Word{word}" if i % 2 else f"RT @me: word{word}! http://t.co/{i}" for i, (word, _) in enumerate(rows)
    ]
    split, tested = posts(texts, [label for _, label in rows]), []
    for fold in range(count):
        cut = folds.cut(split, str(count), fold)
        sides = [{rows[int(e.id)][0] for e in part.examples} for part in cut.values()]
        assert all(sides) and sum(map(len, sides)) == len(set.union(*sides))
        assert sum(len(part.examples) for part in cut.values()) == len(rows)
        tested += [e.id for e in cut["test"].examples]
    assert sorted(map(int, tested)) == list(range(len(rows)))


def test_ten_folds_are_stratified_eight_to_one_to_one_and_keep_copied_images_together(tmp_path):
    files = [tmp_path / str(n) for n in range(200)]
    for n, file in enumerate(files):
        file.write_text(str(n // 2))
    cut = folds.cut(posts([f"w{n}" for n in range(200)], "a" * 140 + "b" * 60, files), "10", 3)
    assert [Counter(e.answer for e in part.examples) for part in cut.values()] == [
        {"a": 112, "b": 48},
        *[{"a": 14, "b": 6}] * 2,
    ]
    assert all(len({p.read_text() for p in part.pictures}) * 2 == len(part.pictures) for part in cut.values())


@pytest.mark.parametrize(
    ("fold", "cause"),
    [
        ({"train": [0], "val": [1], "test": [9]}, "no labelled example with the id 9"),
        ({"train": [0], "val": [1], "test": [0]}, "the id 0 stands in it twice"),
        ({"train": [0], "test": [1]}, "no 'val'"),
    ],
)
def test_a_bad_fold_is_named(tmp_path, fold, cause):
    (tmp_path / "folds.json").write_text(json.dumps([fold]))
    with pytest.raises(AcmnError, match=f"fold 0: .*{cause}"):
        folds.cut(posts("xyz", "aab"), str(tmp_path / "folds.json"), 0)
