import pytest

from tests.domains.compiler.shop import Compiled

UNSOUND = {
    "no-rows": ("SELECT name FROM product WHERE id = 99", "empty"),
    "only-null": ("SELECT MAX(price) FROM product WHERE id = 99", "empty"),
    "tie-at-the-top": ("SELECT name FROM product ORDER BY price LIMIT 1", "tie"),
    "tie-at-the-cut": ("SELECT name FROM product ORDER BY price DESC LIMIT 5", "tie"),
    "limit-without-order": ("SELECT name FROM product LIMIT 2", "tie"),
    "tie-in-a-subquery": (
        "SELECT name FROM maker WHERE id IN (SELECT maker_id FROM product ORDER BY price LIMIT 1)",
        "tie",
    ),
    "first-of-a-subquery": (
        "SELECT name FROM maker WHERE id = (SELECT maker_id FROM product WHERE stock = 7)",
        "tie",
    ),
    "beside-max": ("SELECT name, MAX(stock) FROM product", "tie"),
    "star": ("SELECT * FROM (SELECT price, name FROM product) ORDER BY price LIMIT 1", "tie"),
    "star-in-a-subquery": (
        "WITH p AS (SELECT price, name FROM product)"
        " SELECT name FROM (SELECT p.* FROM p ORDER BY price LIMIT 1)",
        "tie",
    ),
    "beside-a-groups-max": ("SELECT name, MAX(stock) FROM product GROUP BY stock > 5", "tie"),
    "beside-a-groups-min": (
        "SELECT note AS n, name, MIN(price) FROM product GROUP BY n ORDER BY 3 LIMIT 1",
        "tie",
    ),
    "any-row-of-a-group": ("SELECT name, COUNT(*) FROM product GROUP BY maker_id", "tie"),
    "null-sorts-first": ("SELECT name FROM city ORDER BY population LIMIT 1", "NULL"),
    "clock": ("SELECT julianday('now') - julianday(launch_date) FROM product", "clock"),
    "chance": ("SELECT name FROM product ORDER BY RANDOM() LIMIT 1", "chance"),
}
SOUND = {
    "zero-of-real-values": ("SELECT COUNT(*) FROM product WHERE note = 'glass' AND stock = 0", 0),
    "zero-past-a-bound": ("SELECT COUNT(*) FROM product WHERE price > 500", 0),
    "tied-rows-agree": ("SELECT note FROM product ORDER BY price LIMIT 1", "steel"),
    "tie-within-the-cut": ("SELECT id FROM product ORDER BY price LIMIT 2", [1, 4]),
    "beside-max": ("SELECT name, MAX(price) FROM product", [["Mixer", 120.0]]),
    "beside-a-groups-max": (
        "SELECT name, MAX(price) FROM product GROUP BY note ORDER BY 2 DESC LIMIT 1",
        [["Mixer", 120.0]],
    ),
    "star-over-using": (
        "SELECT * FROM colour JOIN maker USING (id) ORDER BY id LIMIT 1",
        [[1, "Red", "Arda", 1]],
    ),
    "fixed-by-its-group": ("SELECT name FROM maker GROUP BY id HAVING COUNT(*) = id", "Arda"),
    "union": ("SELECT id FROM city UNION SELECT id FROM maker ORDER BY 1 DESC LIMIT 1", 6),
}


@pytest.mark.parametrize(("sql", "reason"), UNSOUND.values(), ids=UNSOUND)
def test_an_unsound_answer_gives_a_tool_and_no_task(tmp_path, sql, reason):
    compiled = Compiled(tmp_path, sql)
    assert (len(compiled.tools), compiled.tasks) == (1, {})
    assert reason in compiled.reasons("task")[0]


@pytest.mark.parametrize(("sql", "answer"), SOUND.values(), ids=SOUND)
def test_a_sound_answer_is_kept(tmp_path, sql, answer):
    assert Compiled(tmp_path, sql).gold("-rest").answer == answer


@pytest.mark.parametrize(
    ("question", "key", "ordered"),
    [
        pytest.param("List the products, earliest first.", "launch_date", True, id="asked"),
        pytest.param("List them from first to last.", "launch_date", True, id="from-to"),
        pytest.param("List them in date order.", "launch_date", True, id="in-order"),
        pytest.param("Rank the products by age.", "launch_date", True, id="rank"),
        pytest.param("List them in order to plan.", "launch_date", False, id="in-order-to"),
        pytest.param("What is the rank of each?", "launch_date", False, id="rank-as-a-noun"),
        pytest.param("Which are in order 17?", "launch_date", False, id="order-as-a-noun"),
        pytest.param("Which products are there?", "launch_date", False, id="not-asked"),
        pytest.param("List the products sorted by price.", "price", False, id="tied"),
    ],
)
def test_order_counts_only_if_asked_for_and_definite(tmp_path, question, key, ordered):
    entry = {"question": question, "sql": f"SELECT name FROM product ORDER BY {key}"}
    assert Compiled(tmp_path, entry).gold("-rest").ordered is ordered


@pytest.mark.parametrize(
    ("question", "hints", "shown"),
    [
        pytest.param("Which are dear?", True, True, id="needed"),
        pytest.param("Which cost over 100?", True, False, id="not-needed"),
        pytest.param("Which are dear?", False, False, id="switched-off"),
    ],
)
def test_a_hint_is_shown_where_the_question_lacks_a_value(tmp_path, question, hints, shown):
    sql = "SELECT name FROM product WHERE price > 100"
    compiled = Compiled(
        tmp_path, {"question": question, "SQL": sql, "evidence": "over 100"}, hints=hints
    )
    expected = f"{question}\nHint: over 100" if shown else question
    assert {task.question for task in compiled.tasks.values()} == {expected}
