import csv
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acmn import AcmnError
from acmn.data.table import read_table
from acmn.export import write_predictions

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
    write_predictions(tmp_path / "out.csv", [{"answer": text} for text in texts])
    assert (tmp_path / "out.csv").read_text().split()[1:] == [
        "'=1+1",
        "'@SUM(A1)",
        "'+x",
        "'-2+3",
        "-2",
        "a=b",
    ]
