"""What cannot be worded surely is left out."""

from contextlib import suppress
from random import Random

import pytest

from domains.compiler import compile_domain
from domains.compiler.schema import Schema
from domains.drafts import save_draft, survey
from domains.drafts.references import by_other_spelling, by_part_of_name, by_shared_name
from domains.drafts.things import Attribute, Thing, Unfit
from domains.drafts.wording import english, having, quantity, respelt
from tests.domains.compiler.shop import create

TEAMS = """
CREATE TABLE team (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO team VALUES (1, 'Arda'), (2, 'Brio'), (3, 'Cello');
"""


def surveyed(tmp_path, script):
    things, _ = survey.survey(Schema(create(tmp_path / "db.sqlite", TEAMS + script)))
    return {t.noun: [a.label for a in t.attributes] + [k.role for k in t.links] for t in things}


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("eye colour", "eye colour"),
        ("playlist", "playlist"),
        ("num pages", "number of pages"),
        ("gnp", "GNP"),
        ("min lvl", None),
        ("fthg", None),
        ("reports to", None),
    ],
)
def test_only_english_labels_are_used(label, words):
    assert english(label) == words


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("Köhler", "Kohler"),
        ("Salt & Tea", "Salt and Tea"),
        ("Spider-Man", "Spider Man"),
        ("Oak", None),
        ("Oak Company, The", None),
        ("東京", None),
    ],
)
def test_other_spellings(name, typed):
    assert respelt(name) == typed


@pytest.mark.parametrize(
    ("columns", "worded"),
    [
        pytest.param(
            "home_team_id REFERENCES team, away_team_id REFERENCES team",
            ["home team", "away team"],
            id="two-clear-keys",
        ),
        pytest.param("team_id REFERENCES team, opp_id REFERENCES team", [], id="one-unclear-key"),
        pytest.param("winner, xq_lvl", [], id="undeclared-key-and-cryptic"),
        pytest.param("password, last_update", [], id="not-for-questions"),
    ],
)
def test_columns(tmp_path, columns, worded):
    script = f"""CREATE TABLE game (id INTEGER PRIMARY KEY, {columns});
        INSERT INTO game VALUES (7, 1, 2), (8, 2, 3), (9, 3, 1);"""
    assert surveyed(tmp_path, script)["game"] == worded


@pytest.mark.parametrize(
    ("label", "values", "words"),
    [
        ("points", {3, 40}, "5 points"),
        ("home goal", {1, 4}, "5 home goals"),
        ("funding goal", {500, 900}, "a funding goal of 5"),
        ("sales", {3, 40}, "a sales figure of 5"),
        ("ABV", {0.1, 0.2}, "an ABV of 5"),
        ("unit price", {1, 2}, "a unit price of 5"),
        ("units in stock", {0, 40}, "5 units in stock"),
    ],
)
def test_amounts(label, values, words):
    assert having(quantity(label, values), "5") == words


@pytest.mark.parametrize(
    ("start", "names", "keys"),
    [
        (by_other_spelling, ["Ash/Birch Works", "Works of Ash Birch", "Elm-Fir Works"], {2}),
        (by_shared_name, ["The Train", "Train", "Ferry", "Ferry"], {3}),
        (by_part_of_name, ["Name Answers", "This Means War", "Long Road", "Road Home"], {3}),
    ],
)
def test_a_name_fits_just_the_rows_that_its_tag_says(start, names, keys):
    thing = Thing("t", "film", "id", [*range(len(names))], "id", ("name",), dict(enumerate(names)))
    thing.attributes = [Attribute("c", "colour", "text", {k: f"hue {k}" for k in thing.keys})]
    found = set()
    for seed in range(60):
        with suppress(Unfit):
            found.add(start(Random(seed), thing).key)
    assert found == keys


@pytest.mark.parametrize(
    ("table", "is_thing"), [("team_entry", False), ("competitor", False), ("payment", True)]
)
def test_a_link_table_is_no_thing(tmp_path, table, is_thing):
    script = f"""CREATE TABLE person (id INTEGER PRIMARY KEY); INSERT INTO person VALUES (1), (2);
        CREATE TABLE {table} (id INTEGER PRIMARY KEY, team_id REFERENCES team,
        person_id REFERENCES person, amount); INSERT INTO {table} VALUES (1, 1, 2, 30);"""
    assert (table.replace("_", " ") in surveyed(tmp_path, script)) == is_thing


@pytest.mark.parametrize(
    ("columns", "worded"),
    [
        ("fee_cents, sick_days", [("fee", "cents", "dollars"), ("number of sick days", "")]),
        ("response_hours, seats", [("response time", "hours"), ("number of seats", "")]),
        ("amount, currency_id", []),
    ],
)
def test_units(tmp_path, columns, worded):
    script = f"""CREATE TABLE bill (id INTEGER PRIMARY KEY, {columns});
        INSERT INTO bill VALUES (1, 10, 20), (2, 20, 30), (3, 30, 10);"""
    [bill], _ = survey.survey(Schema(create(tmp_path / "db.sqlite", script)))
    assert [(a.label, *(unit.name for unit in a.units)) for a in bill.measures] == worded


def test_shared_names_and_company_names_are_names(tmp_path):
    script = """CREATE TABLE account (id INTEGER PRIMARY KEY, company_name);
        CREATE TABLE patient (id INTEGER PRIMARY KEY, first_name, last_name);
        ALTER TABLE account ADD patient_id REFERENCES patient;
        INSERT INTO account VALUES (1, 'Acme', 1);
        INSERT INTO patient VALUES (1, 'Al', 'Roe'), (2, 'Al', 'Roe'), (3, 'Al', 'Roe');"""
    things, _ = survey.survey(Schema(create(tmp_path / "db.sqlite", script)))
    assert {t.noun: t.names.get(1) for t in things} == {"account": "Acme", "patient": "Al Roe"}


def test_a_history_table_is_no_thing(tmp_path):
    script = """CREATE TABLE team_history (id INTEGER PRIMARY KEY, team_id REFERENCES team, budget);
        INSERT INTO team_history VALUES (1, 1, 50), (2, 1, 60), (3, 2, 70);"""
    assert list(surveyed(tmp_path, script)) == ["team"]


def test_a_table_past_the_limit_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "MOST_ROWS", 2)
    assert survey.survey(Schema(create(tmp_path / "db.sqlite", TEAMS))) == ([], ["team"])


def test_ties_and_missing_values_give_no_ranking_or_average(tmp_path):
    players = ", ".join(
        f"(NULL, 'Player {a}{b}', {team}, {salary})"
        for team, a in enumerate("ABC", 1)
        for b, salary in zip(
            "abcde", (10 * team, 10 * team, 50 + team, 50 + team, "NULL"), strict=True
        )
    )
    script = f"""{TEAMS} CREATE TABLE player (id INTEGER PRIMARY KEY, name TEXT,
        team_id INTEGER REFERENCES team, salary INTEGER); INSERT INTO player VALUES {players};"""
    questions, _ = save_draft("db", create(tmp_path / "db.sqlite", script), data=tmp_path)
    asked = [line for line in questions.read_text().splitlines() if line.startswith("- question")]
    assert any("salary of the player " in line for line in asked)
    assert not [line for line in asked if "the players of" in line]


def test_names_that_need_quotes_in_sql(tmp_path):
    rows = ", ".join(f"({n}, 'O''Hara {chr(97 + n)}x: #', {n * 7 + 30})" for n in range(1, 12))
    script = f"""CREATE TABLE "order" ("order id" INTEGER PRIMARY KEY, name TEXT, "limit" INTEGER);
        INSERT INTO "order" VALUES {rows};"""
    database = create(tmp_path / "db.sqlite", script)
    questions, _ = save_draft("db", database, data=tmp_path)
    report = compile_domain("db", database=database, questions=questions, folder=tmp_path / "db")
    assert (report.problems, report.tasks[3] > 0) == ([], True)
