import subprocess
import sys

import pytest

from domains.compiler.words import plural, singular
from domains.pack_writer import write_pack
from tests.domains.compiler.shop import Compiled, create


@pytest.mark.parametrize(
    ("one", "many"),
    [
        ("quiz", "quizzes"),
        ("shelf", "shelves"),
        ("bus", "buses"),
        ("alias", "aliases"),
        ("cache", "caches"),
        ("bed", "beds"),
        ("superhero", "superheroes"),
        ("movie", "movies"),
        ("order status", "order statuses"),
        ("sales person", "sales people"),
        ("specimen", "specimens"),
        ("promo", "promos"),
    ],
)
def test_either_form_gives_the_other(one, many):
    assert (singular(one), singular(many)) == (one, one)
    assert (plural(one), plural(many)) == (many, many)


@pytest.mark.parametrize("word", ["data", "staff", "series", "date created", "lbs", "line 2"])
def test_some_words_have_one_form(word):
    assert singular(word) == plural(word) == word


def test_the_head_of_a_phrase_takes_the_plural():
    assert plural("date of birth") == "dates of birth"


def test_inflect_is_loaded_late_and_without_its_slow_type_checks():
    script = """
import sys
from domains.compiler.words import plural
assert "inflect" not in sys.modules
plural("quiz")
assert "typeguard" not in sys.modules["inflect"].engine.plural_noun.__code__.co_names
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("sql", "given", "parameter", "mended"),
    [
        ("SELECT COUNT(*) FROM quiz", "count_quizs", "", "count_quizzes"),
        ("SELECT COUNT(*) FROM shelf", "count_shelfs", "", "count_shelves"),
        ("SELECT COUNT(*) FROM bed", "count_bed", "", "count_beds"),
        pytest.param(
            "SELECT SUM(seats) FROM buses WHERE name = 'A'",
            "get_total_seats_by_buse_name",
            "buse_name",
            "get_total_seats_by_bus_name",
            id="its-parameter-is-mended-too",
        ),
        pytest.param(
            "SELECT COUNT(*) FROM quiz WHERE abcdefghijklmnopqrstuvwxy_topic_x = 'A'",
            "count_quizs_by_abcdefghijklmnopqrstuvwxy_topic_x",
            "abcdefghijklmnopqrstuvwxy_topic_x",
            "count_quizzes_by_topic_x",
            id="the-mended-name-would-not-fit",
        ),
    ],
)
def test_a_recompile_keeps_a_name_with_an_older_plural(tmp_path, sql, given, parameter, mended):
    create(
        tmp_path / "shop.sqlite",
        "CREATE TABLE quiz (abcdefghijklmnopqrstuvwxy_topic_x); CREATE TABLE shelf (a);"
        "CREATE TABLE bed (a); CREATE TABLE buses (name, seats);",
    )
    first = Compiled(tmp_path, sql)
    [tool] = first.tools
    assert tool.name == mended
    older = {
        "name": given,
        "sql": sql.replace("'A'", f":{parameter}"),
        "parameters": tuple(p.model_copy(update={"name": parameter}) for p in tool.parameters),
    }
    write_pack(first.pack.folder, first.pack.manifest, endpoints=[tool.model_copy(update=older)])
    assert [tool.name for tool in Compiled(tmp_path, sql).tools] == [given]
