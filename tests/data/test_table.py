import csv
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acmn import AcmnError
from acmn.config import resolve
from acmn.data.answers import count_answers
from acmn.data.formats.table import FORMAT, read_table
from acmn.evaluation.export import write_predictions
from acmn.utils.outputs import OutputFile

ROWS = [("a/1.png", "Is it a café, or not?", "None"), ("a/2.png", "How many?", "007")]
CLEAN = 'image,question,answer\na/1.png,"Is it a café, or not?",None\na/2.png,How many?,007\n'
SEMICOLONS = "image;question;answer\na/1.png;Is it a café, or not?;None\na/2.png;How many?;007\n"


def contents(path):
    table = read_table(path)
    return [
        (table.pictures[e.picture].relative_to(path.parent).as_posix(), e.text, e.answer)
        for e in table.examples
    ]


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        SEMICOLONS.encode(),
        SEMICOLONS.replace(";", "\t").encode(),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        CLEAN.replace("image,question,answer", "Questions, May\n,,\n Image , TEXT,Label").encode(),
        CLEAN.replace("a/", "a\\").encode(),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    (tmp_path / "table.csv").write_bytes(saved)
    assert contents(tmp_path / "table.csv") == ROWS


def test_json_lines_and_xlsx_read_the_same(tmp_path):
    header = ("image", "question", "answer")
    (tmp_path / "t.jsonl").write_text(
        "\n\n".join(json.dumps(dict(zip(header, row, strict=True))) for row in ROWS)
    )
    book = openpyxl.Workbook()
    for row in (("A title",), header, *ROWS):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert contents(tmp_path / "t.jsonl") == contents(tmp_path / "t.xlsx") == ROWS


@pytest.mark.parametrize("stated", ["A1:XFD1048576", "A1:B2"])
def test_a_sheet_is_read_by_its_cells_and_not_by_its_stated_size(stated, tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for row in (("image", "question", "answer"), (*ROWS[0], "a note with no header"), ROWS[1]):
        book.active.append(row)
    book.active["XFD20000"].number_format = "0.0"
    monkeypatch.setattr(book.active, "calculate_dimension", lambda: stated)
    book.save(tmp_path / "t.xlsx")
    assert contents(tmp_path / "t.xlsx") == ROWS


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.csv", "image,prompt\na.png,What?", "no question"),
        ("t.csv", "image,question\n\na.png,", "row 3: its question is empty"),
        ("t.csv", "image,question\na.png,Red, or blue?", "row 2: it has more cells"),
        ("t.csv", "image,question,text\na.png,A?,B?", "more than one column"),
        ("t.csv", 'image,question\na.png,"Red?\nb.png,Blue?', "row 2"),
        ("t.tsv", 'image\tquestion\na.png\t"Red?\nb.png\tBlue?', "row 2"),
        ("t.csv", "image,question\n", "no rows"),
        ("t.jsonl", '{"image": "a.png", "question": "A?"}\n{"image": "a', "row 2"),
        ("t.xlsx", "not a zip", "cannot read"),
        ("t.jsonl", '{"picture": "a.png", "question": "A?"}', "row 1: it has no image column"),
        ("t.jsonl", '{"image": "a", "question": "A?", "question": "B?"}', "repeats the key"),
        ("t.json", '[{"image": ["a", "b"], "question": "A?"}]', "row 1: its image is a list"),
    ],
)
def test_a_bad_table_is_named(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(AcmnError, match=cause):
        read_table(tmp_path / name)


@given(
    st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), min_size=1).map(str.strip).filter(bool)
)
def test_any_question_survives_a_csv(tmp_path_factory, question):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("image", "question"), ("a.png", question)])
    assert read_table(path).examples[0].text == question


def test_text_written_to_csv_cannot_become_a_formula(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "+x", "-2+3", "-2", "a=b"]
    write_predictions(OutputFile(tmp_path / "out.csv"), [{"answer": text} for text in texts])
    assert (tmp_path / "out.csv").read_text().split()[1:] == [
        "'=1+1",
        "'@SUM(A1)",
        "'+x",
        "'-2+3",
        "-2",
        "a=b",
    ]


RECORDS = [{"image": image, "question": question, "answer": answer} for image, question, answer in ROWS]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=1),
        json.dumps({"version": 1, "data": RECORDS}),
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS).replace('"image"', '"file_name"'),
    ],
)
def test_json_as_people_save_it_reads_like_a_clean_table(tmp_path, text):
    (tmp_path / "table.json").write_text(text)
    assert contents(tmp_path / "table.json") == ROWS


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "t.json",
            '[{"question_id": 7, "image": "a.png", "question": "Q?", "answer": ["red", "Red", "pink"]}]',
        ),
        (
            "t.jsonl",
            '{"id": 7, "image": "a.png", "text": "Q?", "answers": [{"answer": "red"}, "Red", "pink"]}',
        ),
        ("t.csv", "id,image,question,answer\n7.0,a.png,Q?,\"['red', 'Red', 'pink']\""),
        ("t.csv", "id,image,question,answers\n7,a.png,Q?,['red' 'Red' 'pink']"),
    ],
)
def test_a_list_of_answers_is_read_as_references(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    (example,) = read_table(tmp_path / name).examples
    assert (example.id, example.answer, example.references) == ("7", "red", ("red", "Red", "pink"))
    assert example.credit("RED") == pytest.approx(4 / 9)


@pytest.mark.parametrize(
    ("given", "read"), [("NaN", None), ("null", None), ("[]", None), ('["a"]', "a"), ("2.0", "2.0")]
)
def test_a_gap_is_no_answer_and_a_list_of_one_is_one(tmp_path, given, read):
    (tmp_path / "t.jsonl").write_text(f'{{"image": "a.png", "question": "Q?", "answer": {given}}}')
    (example,) = read_table(tmp_path / "t.jsonl").examples
    assert (example.answer, example.references) == (read, ())


@pytest.mark.parametrize(
    ("first", "second", "are_one"),
    [
        ("Yes", "yes ", True),
        ("2", "2.0", True),
        ("0.50", "0.5", True),
        ("\uff52ed", "red", True),
        ("dark  blue", "Dark blue", True),
        ("007", "7", False),
        ("10", "1", False),
        ("10.0", "1", False),
        ("1e3", "1000", False),
    ],
)
def test_which_spellings_are_one_answer(first, second, are_one):
    assert (len(count_answers([first, second])) == 1) == are_one


def splits_in(path, **settings):
    config = resolve("table", {"data.path": path} | settings)
    splits = {name: FORMAT.read(config, name) for name in FORMAT.names(config)}
    return {name: split.pictures for name, split in splits.items()}, next(iter(splits.values())).left_out


def test_every_sheet_of_a_workbook_is_read_or_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Some notes"])
    for name, row in zip(("Train", "test"), ROWS, strict=True):
        sheet = book.create_sheet(name)
        sheet.append(("image", "question", "answer"))
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    pictures, left_out = splits_in(tmp_path / "t.xlsx")
    assert pictures == {"train": [tmp_path / "a/1.png"], "test": [tmp_path / "a/2.png"]}
    assert "(Sheet)" in next(iter(left_out))
    assert read_table(tmp_path / "t.xlsx").locate(1).endswith("t.xlsx, sheet test, row 2")


def test_a_hugging_face_image_folder_has_a_split_in_each_folder(tmp_path):
    for folder, name, text in (
        ("train", "metadata.csv", "file_name,question,answer\n1.png,Q?,a"),
        ("validation", "metadata.jsonl", '{"file_name": "1.png", "question": "Q?", "answer": "a"}'),
    ):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / name).write_text(text)
    assert splits_in(tmp_path)[0] == {
        "train": [tmp_path / "train/1.png"],
        "val": [tmp_path / "validation/1.png"],
    }


def test_images_may_be_elsewhere_and_a_column_of_split_names_divides_the_rows(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "t.csv").write_text("image,question,answer,Set\n1.png,Q?,a,Train\n2.png,Q?,a,test")
    pictures, _ = splits_in(tmp_path / "t.csv", **{"data.images": tmp_path / "photos"})
    assert pictures == {"train": [tmp_path / "photos/1.png"], "test": [tmp_path / "photos/2.png"]}


@pytest.mark.parametrize("answer", ["crème brûlée", "AÇÃO", "größer", "5 € – “µm²”", "à", "smørrebrød"])  # noqa: RUF001
def test_windows_1252_is_read(tmp_path, answer):
    (tmp_path / "t.csv").write_bytes(f"image,question,answer\na.png,Q?,{answer}".encode("cp1252"))
    assert read_table(tmp_path / "t.csv").examples[0].answer == answer


@pytest.mark.parametrize(
    "answer",
    [
        "绿色".encode("gbk"),
        "да".encode("cp1251"),
        "πράσινο".encode("cp1253"),
        "thé,".encode() + "thé".encode("cp1252"),
    ],
)
def test_another_encoding_is_refused_by_row(tmp_path, answer):
    (tmp_path / "t.csv").write_bytes(
        b"image,question,answer,note\n" + b"a.png,Q?,red\n" * 50 + b"b.png,Q?," + answer
    )
    with pytest.raises(AcmnError, match=r"row 52: .* save it as UTF-8"):
        read_table(tmp_path / "t.csv")
