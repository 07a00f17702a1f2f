import pytest

from parsers import ParserError, TextError, format_tree, load_parser, make_tree
from parsers.conllu import read_conllu

CUBE = """\
# text = A cube.
1\tA\t_\tDET\t_\t_\t2\tdet\t_\t_
2\tcube\t_\tNOUN\t_\t_\t0\troot\t_\t_
3\t.\t_\tPUNCT\t_\t_\t2\tpunct\t_\t_
"""
RED = """\
1-2\tIt's\t_\t_\t_\t_\t_\t_\t_\t_
1\tIt\t_\tPRON\t_\t_\t3\tnsubj\t_\t_
2\t's\t_\tAUX\t_\t_\t3\tcop\t_\t_
2.1\tvery\t_\tADV\t_\t_\t_\t_\t3:advmod\t_
3\tred\t_\tADJ\t_\t_\t0\troot\t_\t_
"""


@pytest.fixture
def trees(tmp_path):
    def write(content, encoding="utf-8"):
        path = tmp_path / "trees.conllu"
        path.write_bytes(content.encode(encoding))
        return load_parser(str(path), tmp_path / "cache")

    return write


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_trees_are_found_by_their_text_in_any_order(trees, newline, encoding):
    parser = trees(f"{CUBE}\n{RED}".replace("\n", newline), encoding)
    red, cube = parser.parse(["It's red", " A  cube. "])
    assert (red.words, red.heads) == (("It", "'s", "red"), (2, 2, -1))
    assert cube.relations == ("det", "root", "punct")


def test_a_text_of_two_sentences_becomes_one_tree(trees):
    (parse,) = trees(f"{CUBE}\n{RED}").parse(["A cube. It's red"])
    assert parse.heads == (1, -1, 1, 5, 5, 1)
    assert parse.relations[5] == "parataxis"


def test_a_text_without_a_tree_is_refused_by_its_position(trees):
    with pytest.raises(TextError, match=r"trees\.conllu has no tree for 'A ball\.'") as error:
        list(trees(CUBE).parse(["A cube.", "A cube.", "A ball."]))
    assert error.value.index == 2


def test_an_edited_file_misses_the_cache(trees):
    assert next(trees(CUBE).parse(["A cube."])).tags[0] == "DET"
    assert next(trees(CUBE.replace("DET", "NUM")).parse(["A cube."])).tags[0] == "NUM"


def test_written_trees_read_back_unchanged(trees):
    parses = list(trees(f"{CUBE}\n{RED}").parse(["A cube.", "It's red"]))
    written = "\n".join(format_tree(make_tree(parse), "conllu") for parse in parses)
    assert list(trees(written).parse(["A cube.", "It's red"])) == parses


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2\tcube\t_", "2\tcube", "line 3: expected 10 tab-separated columns, found 9"),
        ("3\t.", "4\t.", "line 4: expected word number 3"),
        ("\t2\tdet", "\t_\tdet", "line 2: the head '_' is not a word number"),
        ("\t2\tdet", "\t0\tdet", "line 2: the sentence has 2 roots"),
        ("\t2\tdet", "\t1\tdet", "line 2: .* cycle"),
        ("\t2\tdet", "\t9\tdet", "line 2: .* outside"),
        ("NOUN", "_", "line 3: the word has no UPOS tag"),
        ("\tcube", "\tcubé", "line 3: the file is not UTF-8"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(trees, old, new, message):
    with pytest.raises(ParserError, match=rf"trees\.conllu, {message}"):
        list(trees(CUBE.replace(old, new), "latin-1").parse(["A cube."]))


def test_a_whole_treebank_is_read(real_data):
    parses = list(read_conllu(real_data("ud/UD_English-EWT/en_ewt-ud-dev.conllu")))
    assert len(parses) == 2001
