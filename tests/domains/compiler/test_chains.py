import pytest

from domains.check import check_domain
from tests.domains.compiler.shop import BY_MAKER, Compiled, create


def test_the_benchmarks_example_comes_out_as_written(tmp_path):
    create(
        tmp_path / "shop.sqlite",
        "CREATE TABLE teams (team_name TEXT, play_speed INT, play_dribble INT, play_passing INT);"
        "INSERT INTO teams VALUES ('FC Barcelona', 31, 53, 32), ('Other', 31, 53, 40);",
    )
    sql = (
        "SELECT team_name FROM teams"
        " WHERE play_speed = 31 AND play_dribble = 53 AND play_passing = 32 LIMIT 1"
    )
    entry = {"id": "486ea46224d1", "capabilities": [1], "vocabulary": "sel"}
    compiled = Compiled(tmp_path, {"question": "Which team?", "sql": sql, **entry})
    gold = compiled.gold("486ea46224d1")

    def select(handle, column, value):
        return "select_data_equal_to", {"data_label": handle, "key_name": column, "value": value}

    assert [(call.name, call.arguments) for call in gold.calls] == [
        ("get_data", {"tool_universe_id": "486ea46224d1"}),
        select("retrieved_team_1", "play_speed", 31),
        select("filtered_team_1", "play_dribble", 53),
        select("filtered_team_2", "play_passing", 32),
        ("get_team_name", {"data_label": "filtered_team_3", "n": 1}),
    ]
    assert (gold.answer, compiled.tools) == ("FC Barcelona", ())


CHAINS = {
    "several-columns": (
        "SELECT name, price FROM product ORDER BY stock DESC, price LIMIT 2",
        "sort_data_ascending sort_data_descending get_name get_price",
        [["Grinder", 30.0], ["Blender", 80.0]],
    ),
    "distinct": (
        f"SELECT DISTINCT m.name {BY_MAKER} WHERE p.price > 60",
        "select_data_greater_than get_maker_name select_unique_values",
        "Brio",
    ),
    "not-equal-drops-nulls": (
        "SELECT COUNT(*) FROM product WHERE note != 'steel'",
        "select_data_not_equal_to select_data_not_equal_to compute_data_count",
        2,
    ),
    "count-skips-nulls": (
        "SELECT COUNT(DISTINCT note) FROM product",
        "select_data_not_equal_to compute_data_count",
        3,
    ),
    "like-anywhere-ignores-case": (
        "SELECT id FROM product WHERE name LIKE '%KETT%'",
        "select_data_contains get_id",
        1,
    ),
    "like-whole-ignores-case": (
        "SELECT id FROM product WHERE name LIKE 'mixer'",
        "select_data_equal_to get_id",
        5,
    ),
    "in": (
        "SELECT SUM(stock) FROM product WHERE name IN ('Kettle', 'Juicer')",
        "select_data_equal_to select_data_equal_to concatenate_data compute_data_sum",
        7,
    ),
    "date-part": (
        "SELECT COUNT(*) FROM product WHERE strftime('%m', launch_date) BETWEEN '03' AND '07'",
        "transform_data_to_datetime_part select_data_greater_than_equal_to"
        " select_data_less_than_equal_to compute_data_count",
        3,
    ),
    "substring": (
        "SELECT name FROM product WHERE substr(launch_date, 1, 4) = '2021'",
        "transform_data_to_substring select_data_equal_to get_name",
        "Grinder",
    ),
    "arithmetic": (
        "SELECT CAST(SUM(IIF(price < 50, 1, 0)) AS REAL) / COUNT(*) FROM product",
        "select_data_less_than compute_data_count compute_data_count Calculator",
        0.5,
    ),
    "subquery": (
        f"SELECT m.name {BY_MAKER} WHERE p.price = (SELECT MAX(price) FROM product)",
        "compute_data_max select_data_equal_to get_maker_name",
        "Brio",
    ),
    "latest-text": (
        "SELECT MAX(launch_date) FROM product",
        "sort_data_descending get_launch_date",
        "2022-05-05",
    ),
    "a-table-used-twice": (
        "SELECT t.colour FROM product p, colour b, colour t"
        " WHERE p.body_colour_id = b.id AND p.trim_colour_id = t.id AND b.colour = 'Green'",
        "select_data_equal_to get_trim_colour_colour",
        "Red",
    ),
}


@pytest.mark.parametrize(("sql", "sel_calls", "answer"), CHAINS.values(), ids=CHAINS)
def test_a_query_becomes_a_chain_in_both_vocabularies(tmp_path, sql, sel_calls, answer):
    compiled = Compiled(tmp_path, sql)
    assert [call.name for call in compiled.gold("-sel").calls] == ["get_data", *sel_calls.split()]
    assert compiled.gold("-slot").answer == answer
    checked = check_domain(compiled.domain)
    assert (checked.replayed, checked.mismatches) == (3, [])


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT note, COUNT(*) FROM product GROUP BY note", "GROUP BY"),
        ("SELECT price * stock FROM product", "computed for each row"),
        ("SELECT c.name FROM city c LEFT JOIN maker m ON m.city_id = c.id", "outer"),
        ("SELECT c.name FROM city c JOIN maker m ON m.city_id > c.id", "not on equal columns"),
        ("SELECT id FROM product WHERE name LIKE 'k%'", "The calls give []"),
        ("SELECT id FROM product WHERE stock = 7 OR price = 80", "The calls give"),
        ("SELECT SUM(stock) / COUNT(*) FROM product", "but the SQL gives 3"),
    ],
    ids=["group", "per-row", "outer-join", "unequal-join", "case", "overlap", "integer-division"],
)
def test_a_chain_that_would_differ_is_reported_and_the_tool_stays(tmp_path, sql, reason):
    compiled = Compiled(tmp_path, sql)
    assert [task.capability for task in compiled.tasks.values()] == [2]
    assert reason in compiled.reasons("chain")[0]
    assert compiled.pack.universe_ids() == []


def test_a_join_too_large_to_open_gives_no_chain(tmp_path):
    create(
        tmp_path / "shop.sqlite",
        "CREATE TABLE a AS WITH RECURSIVE n(i) AS"
        " (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 2000)"
        " SELECT i, 0 AS k FROM n",
    )
    compiled = Compiled(tmp_path, "SELECT COUNT(*) FROM a x JOIN a y ON x.k = y.k WHERE x.i = 1")
    assert compiled.reasons("chain") == ["Its join has over 10,000,000 cells before any filter."]
