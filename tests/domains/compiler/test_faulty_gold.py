import pytest

from domains.pack import Pack
from domains.pack_writer import write_pack
from tests.domains.compiler.shop import Compiled, create

DEPOT = """
CREATE TABLE depot (id INTEGER PRIMARY KEY, name TEXT, region TEXT, founded INT, district TEXT);
CREATE TABLE parcel (
    id INTEGER PRIMARY KEY, label TEXT, weight TEXT, value TEXT, zip TEXT, day TEXT, fee REAL,
    sign TEXT, depot_id INT
);
INSERT INTO depot VALUES
    (1, 'Alder', 'East', 1994, '-'), (2, 'Birch', 'Far West', 1980, 'Quay'),
    (3, 'Cedar', 'East', 1971, 'Hill'), (4, 'SÃ£o Bento', 'North', 1960, 'Dock'),
    (5, 'Elm', 'North', 1961, 'Dock'), (6, 'Fir', 'North', 1962, 'Dock'),
    (7, 'Gorse', 'North', 1963, 'Dock'), (8, 'Hazel', 'North', 1964, 'Dock'),
    (9, 'New Old Yard', 'North', 1965, 'Dock');
INSERT INTO parcel VALUES
    (1, 'a', '9', '$900', '0150', '2023-01-05', 0.1, '-', 1),
    (2, 'b', '100', '$1,200', '0920', '2023-06-01', 0.2, '+', 1),
    (3, 'c', '25', '$80', '1100', '2024-02-01', 0.3, '+', 2),
    (4, 'd', '', '$5', '0700', '2024-03-01', 0.1, '+', 3);
CREATE TABLE bill (day DATE, at TEXT, us TEXT, euros TEXT, note TEXT);
INSERT INTO bill VALUES
    ('2024-01-05', '2024-01-05T09:00:00', '1/5/2024', '€5', 'about 5'),
    ('2023-03-09', '2023-03-09T18:00:00', '3/9/2023', '€1,200.50', 'none');
CREATE TABLE scan AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1001)
    SELECT i FROM n;
"""
JOINED = "FROM parcel p JOIN depot d ON p.depot_id = d.id"
PLACES = "SELECT label FROM (SELECT {}, {}() OVER (ORDER BY fee) AS n FROM parcel) WHERE n <= 1"
BILLS = "SELECT COUNT(*) FROM bill WHERE {}".format
AMOUNT = "CAST(REPLACE(REPLACE(value, '$', ''), ',', '') AS REAL)"
TEXT = "holds numbers as text"

FAULTY = {
    "text-sorted": ("SELECT label FROM parcel ORDER BY weight DESC LIMIT 1", TEXT),
    "text-sorted-by-place": ("SELECT label, weight FROM parcel ORDER BY 2 DESC LIMIT 1", TEXT),
    "text-maximised": ("SELECT MAX(weight) FROM parcel", "CAST(weight AS REAL)"),
    "text-compared": ("SELECT COUNT(*) FROM parcel WHERE weight > 5", TEXT),
    "text-between": ("SELECT COUNT(*) FROM parcel WHERE weight BETWEEN 10 AND 30", TEXT),
    "amounts": ("SELECT label FROM parcel ORDER BY value DESC LIMIT 1", TEXT),
    "amounts-averaged": ("SELECT AVG(value) FROM parcel", f"Write {AMOUNT}."),
    "amounts-in-a-case": ("SELECT SUM(IIF(fee < 1, value, 0)) FROM parcel", TEXT),
    "amounts-multiplied": ("SELECT value * 2 FROM parcel WHERE label = 'a'", TEXT),
    "amounts-half-cleaned": ("SELECT SUM(CAST(SUBSTR(value, 2) AS REAL)) FROM parcel", TEXT),
    "euros": ("SELECT TOTAL(DISTINCT euros) FROM bill", "REPLACE(euros, '€', '')"),
    "date-in-us-order": (BILLS("day >= '1/6/2023'"), "dates such as '2023-03-09'"),
    "date-unpadded": (BILLS("day < '2023-3-1'"), "Write '2023-3-1' in that format"),
    "date-in-words": (BILLS("date(at) < 'Jan 1 2024'"), "in that format"),
    "date-as-a-year": (BILLS("day >= '2024'"), "in that format"),
    "date-without-its-t": (BILLS("at > '2024-01-05 12:00:00'"), "in that format"),
    "date-stored-in-us-order": (BILLS("us > '2024-01-01'"), "dates such as '1/5/2024'"),
    "year-as-a-number": (BILLS("strftime('%Y', day) > 2023"), "Write '2023'"),
    "share-of-zero": ("SELECT SUM(region = 'East') / COUNT(*) * 100 FROM depot", "* 1.0"),
    "one-of-a-few": ("SELECT COUNT(*) FROM depot WHERE region = 'Eest'", "only 'East', 'Far West'"),
    "one-of-many": ("SELECT COUNT(*) FROM depot WHERE name = 'Ceder'", "such as 'Cedar'"),
    "letter-case": ("SELECT COUNT(*) FROM depot WHERE region = 'east'", "The data has 'East'"),
    "no-rows": ("SELECT name FROM depot WHERE region = 'FarWest'", "The data has 'Far West'"),
    "one-of-a-list": ("SELECT COUNT(*) FROM depot WHERE region IN ('North', 'east')", "'East'"),
    "left-out": ("SELECT COUNT(*) FROM depot WHERE region != 'east'", "The data has 'East'"),
    "in-a-share": ("SELECT AVG(region = 'east') FROM depot", "The data has 'East'"),
    "month": ("SELECT COUNT(*) FROM parcel WHERE strftime('%m', day) = '6'", "has '06'"),
    "no-such-value": ("SELECT COUNT(*) FROM depot WHERE region = 'Mars'", "No row of depot"),
    "two-values": ("SELECT COUNT(*) FROM depot WHERE founded = 1994 AND founded = 1980", "both"),
    "backward-range": ("SELECT COUNT(*) FROM depot WHERE founded BETWEEN 1990 AND 1970", "both"),
    "cast": ("SELECT COUNT(*) FROM parcel WHERE CAST(day AS DATE) < '2024-01-01'", "date(day)"),
    "row-number": (PLACES.format("label", "ROW_NUMBER"), "a tie"),
    "row-number-beside-a-star": (PLACES.format("*", "ROW_NUMBER"), "a tie"),
    "named-window": (
        "SELECT label, LAG(label) OVER w FROM parcel WINDOW w AS (ORDER BY fee)",
        "tie",
    ),
    "equal-totals": (
        "SELECT depot_id FROM parcel GROUP BY depot_id ORDER BY SUM(fee) DESC LIMIT 1",
        "a tie",
    ),
    "tie-behind-distinct": (f"SELECT DISTINCT d.name {JOINED} ORDER BY fee LIMIT 1", "a tie"),
    "sorted-by-any-row": (
        "SELECT region FROM depot WHERE id < 4 GROUP BY region ORDER BY founded LIMIT 1",
        "Rank by MIN or MAX",
    ),
    "placeholder": ("SELECT district FROM depot WHERE founded > 1990", "a missing value"),
    "mojibake": ("SELECT name FROM depot WHERE founded < 1961", "'São Bento'"),
    "too-long": ("SELECT i FROM scan", "1,001 values"),
}
SOUND = {
    "text-cast": "SELECT label FROM parcel ORDER BY CAST(weight AS REAL) DESC LIMIT 1",
    "amounts-cleaned": f"SELECT AVG({AMOUNT}) FROM parcel",
    "plain-text-added": "SELECT SUM(weight) FROM parcel",
    "a-month-as-a-bound": BILLS("day >= '2024-01'"),
    "a-day-as-a-bound": BILLS("at BETWEEN '2024-01-01%' AND '2024-02-01%'"),
    "a-format-that-changes-nothing": BILLS("day < '2025/01/01'"),
    "a-date-as-stored": BILLS("us = '3/9/2023'"),
    "codes-of-one-width": "SELECT MAX(zip) FROM parcel",
    "both-spellings": "SELECT COUNT(*) FROM depot WHERE region IN ('East', 'east')",
    "rank-keeps-ties": PLACES.format("label", "RANK"),
    "running-total": "SELECT day, SUM(fee) OVER (ORDER BY day ROWS 1 PRECEDING) FROM parcel",
    "a-dash-among-signs": "SELECT sign FROM parcel WHERE label = 'a'",
    "longest": "SELECT i FROM scan WHERE i > 1",
}
RANKED = "SELECT founded, RANK() OVER (ORDER BY founded) n, COUNT(*) OVER () size FROM depot"
FOUNDED = "SELECT founded FROM depot WHERE name = '{}'"


@pytest.fixture
def compile_depot(tmp_path):
    create(tmp_path / "shop.sqlite", DEPOT)
    return lambda *entries, **options: Compiled(tmp_path, *entries, **options)


def asked(question, sql, **fields):
    return {"question": question, "sql": sql, **fields}


@pytest.mark.parametrize(("sql", "reason"), FAULTY.values(), ids=FAULTY)
def test_faulty_gold_gives_no_task_and_is_reported(compile_depot, sql, reason):
    compiled = compile_depot(sql)
    [problem] = compiled.report.problems
    assert (compiled.tasks, problem.where, problem.missing) == ({}, "row 1", "task")
    assert reason in problem.reason


@pytest.mark.parametrize("sql", SOUND.values(), ids=SOUND)
def test_its_sound_neighbour_is_kept(compile_depot, sql):
    compiled = compile_depot(sql)
    assert (compiled.reasons("task"), compiled.report.tasks[2]) == ([], 1)


def test_the_order_of_text_matters_only_if_it_is_asked_for(compile_depot):
    sql = "SELECT label FROM parcel ORDER BY weight"
    compiled = compile_depot(asked("Which parcels?", sql), asked("Sort them by weight.", sql))
    assert [p.where for p in compiled.report.problems if TEXT in p.reason] == ["row 2"]


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        (asked("When was Alder founded?", "SELECT founded FROM depot WHERE id = 1"), "depot id 1"),
        (
            asked("When was the first depot founded?", "SELECT founded FROM depot WHERE id = 1"),
            None,
        ),
        (asked("When was Alder founded?", FOUNDED.format("Birch")), "depot name 'Birch'"),
        (asked("When was ours founded?", FOUNDED.format("Birch"), hint="ours is Birch"), None),
        (asked("When was NOY founded?", FOUNDED.format("New Old Yard")), None),
        (
            asked("And when?", FOUNDED.format("Elm"), history=[{"question": "?", "answer": "Elm"}]),
            None,
        ),
        (
            asked("Which year has 1994's depot?", "SELECT founded FROM depot WHERE founded = 1994"),
            "its own answer",
        ),
        (
            asked(
                "Which is older, Elm or Fir?",
                "SELECT name FROM depot WHERE name IN ('Elm', 'Fir') ORDER BY founded LIMIT 1",
            ),
            None,
        ),
        (
            {
                "question": "Find the depot founded in 1994. When was it founded?",
                "steps": [
                    {"sql": "SELECT name FROM depot WHERE founded = 1994"},
                    {"sql": FOUNDED.format("Alder")},
                ],
            },
            "its own answer, 1994",
        ),
    ],
    ids=lambda value: value["question"] if isinstance(value, dict) else "",
)
def test_a_question_gives_its_arguments_and_not_its_answer(compile_depot, entry, reason):
    compiled = compile_depot(entry)
    assert [reason in found for found in compiled.reasons("task")] == ([True] if reason else [])
    assert bool(compiled.tasks) == (not reason)


def test_no_hop_leads_back_to_a_value_of_the_question(compile_depot):
    start = asked("Which depot was founded in 1994?", "SELECT name FROM depot WHERE founded = 1994")
    compiled = compile_depot(
        start,
        asked("What is the founding year of Birch?", FOUNDED.format("Birch")),
        asked("What is the region of Birch?", "SELECT region FROM depot WHERE name = 'Birch'"),
    )
    assert [task.question for task in compiled.tasks.values() if task.generated] == [
        "Find out which depot was founded in 1994. What is the region of that depot?"
    ]


@pytest.mark.parametrize(
    ("question", "sql", "warning"),
    [
        ("How many depots are in the Far West?", "SELECT COUNT(*) FROM depot", "names Far West"),
        ("How many parcels came in 2023?", "SELECT COUNT(*) FROM parcel", "names 2023"),
        ("How many parcels came in 2023?", "SELECT COUNT(*) FROM parcel WHERE day < '2024'", None),
        ("How many depots have a parcel?", f"SELECT COUNT(*) {JOINED}", "4 rows, which are of 3"),
        (
            "How many depots have a parcel?",
            f"SELECT COUNT(*) {JOINED}",
            "COUNT(DISTINCT p.depot_id)",
        ),
        ("What share?", "SELECT 100 * SUM(region = 'East') / COUNT(*) FROM depot", "remainder"),
        ("What share?", "SELECT 100.0 * SUM(region = 'East') / COUNT(*) FROM depot", None),
        ("The median?", f"SELECT founded FROM ({RANKED}) WHERE n = (size + 2) / 2", None),
        ("Which decades?", "SELECT DISTINCT (founded / 10) * 10 FROM depot", None),
        ("What total?", f"SELECT SUM(founded) {JOINED}", "repeats rows of depot"),
        ("What total?", f"SELECT SUM(founded) {JOINED} WHERE fee < 0.15", None),
        ("What totals?", f"SELECT label, SUM(founded) {JOINED} GROUP BY 1", None),
        ("What total?", f"SELECT SUM(fee) {JOINED}", None),
        ("What total?", "SELECT SUM(note) FROM bill", "note holds text"),
        ("How many parcels have a depot?", f"SELECT COUNT(*) {JOINED}", None),
        (
            "Which depot is the oldest?",
            "SELECT id, founded FROM depot ORDER BY founded LIMIT 1",
            "also returns founded",
        ),
        (
            "Which depot is the oldest, and since when?",
            "SELECT id, founded FROM depot ORDER BY founded LIMIT 1",
            None,
        ),
    ],
)
def test_a_suspect_question_keeps_its_tasks_with_a_warning(compile_depot, question, sql, warning):
    compiled = compile_depot(asked(question, sql))
    reasons = tuple(found.reason for found in compiled.report.warnings)
    assert [warning in reason for reason in reasons] == ([True] if warning else [])
    assert {compiled.pack.gold(task).warnings for task in compiled.tasks.values()} == {reasons}


@pytest.mark.parametrize(("words", "hops"), [("", 1), (" in the Far West", 0)])
def test_no_hop_is_built_on_a_suspect_question(compile_depot, words, hops):
    compiled = compile_depot(
        asked(
            f"What is the newest depot{words}?", "SELECT name FROM depot ORDER BY -founded LIMIT 1"
        ),
        asked("What is the region of Birch?", "SELECT region FROM depot WHERE name = 'Birch'"),
    )
    assert compiled.report.generated == hops


def test_a_released_packs_content_keeps_its_fingerprint(request, tmp_path):
    old = Pack(request.config.rootpath / "tests/formats/1/data/shop")
    again = write_pack(
        tmp_path,
        old.manifest,
        endpoints=old.endpoints,
        tasks=[(old.task(key), old.gold(key)) for key in old.task_keys()],
        universes=map(old.universe, old.universe_ids()),
        documents=old.documents(),
    )
    assert again.fingerprint == old.fingerprint
