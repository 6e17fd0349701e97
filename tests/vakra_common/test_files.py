import pytest
from hypothesis import given
from hypothesis import strategies as st

from vakra_common.errors import InputError
from vakra_common.files import encoding_of, read_text, write_whole

QUESTIONS = "question,sql\nHow many orders has {0}?,SELECT count(*) FROM orders WHERE name='{0}'\n"


@pytest.mark.parametrize(
    ("name", "encoding", "named"),
    [
        ("Zoe", "utf-8", None),
        ("\x1b[2J", "utf-8", None),
        ("Zoë", "utf-8", None),
        ("£ or €", "utf-8-sig", None),
        ("Zoë", "utf-16", "UTF-16"),
        ("Zoe", "utf-16-le", "utf-16-le"),
        ("São Paulo", "cp1252", "Windows-1252"),
        ("Иван Петров", "cp1251", "Windows-1251"),
    ],
)
def test_text_is_read_however_it_was_saved(tmp_path, capsys, name, encoding, named):
    path, text = tmp_path / "questions.csv", QUESTIONS.format(name)
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_text(path) == read_text(path) == text
    warning = f"warning: {path} was read as {named}. If its text looks wrong, save it as UTF-8.\n"
    assert capsys.readouterr().err == (warning if named else "")


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Сколько заказов из Москвы?", "cp1251"),
        ("Омск", "cp1251"),
        ("Київ", "cp1251"),
        ("北京", "gb18030"),
        ("à Orléans", "cp1252"),
        ("Hvað þýðir þetta? “…”", "cp1252"),
    ],
)
def test_a_few_words_among_much_english_are_read_right(tmp_path, words, encoding):
    text = QUESTIONS.format("Zoe") * 30 + QUESTIONS.format(words)
    (tmp_path / "questions.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "questions.csv") == text


@given(
    start=st.sampled_from(["", "BMW ", "# coding: cp1252\n", "plain words\n" * 30_000]),
    text=st.text(st.characters(exclude_categories=["Cc", "Cs", "Cf"])),
)
def test_utf_8_is_never_taken_for_something_else(start, text):
    content = (start + text).encode()
    assert content.decode(encoding_of(content)) == start + text


def test_a_file_that_is_not_text_is_refused(tmp_path):
    (tmp_path / "picture.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_text(tmp_path / "picture.png")


def test_a_write_that_fails_leaves_the_earlier_file(tmp_path):
    def pieces():
        yield "half"
        raise OSError(28, "No space left on device")

    path = tmp_path / "report.html"
    path.write_text("earlier")
    with pytest.raises(InputError, match=r"No space left on device\. Free some"):
        write_whole(path, pieces(), fix="Free some.")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("report.html", "earlier")
    ]
