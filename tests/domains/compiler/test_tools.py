import pytest

from domains.toolbox import Toolbox
from tests.domains.compiler.shop import BY_MAKER, Compiled, create

RED_BODY = (
    "SELECT COUNT(*) FROM product p JOIN colour c ON p.body_colour_id = c.id WHERE c.colour = 'Red'"
)


@pytest.mark.parametrize(
    ("sql", "name", "arguments", "sentence"),
    [
        pytest.param(
            RED_BODY,
            "count_products_by_body_colour",
            {"body_colour": "Red"},
            "Count the products where the body colour is `body_colour`. "
            "Only rows that join on product.body_colour_id = colour.id.",
            id="a-join-gives-a-column-its-role",
        ),
        pytest.param(
            "SELECT name FROM product WHERE price BETWEEN 40 AND 90",
            "list_product_names_by_price",
            {"min_price": 40, "max_price": 90},
            "List the product name of each product where the price is between `min_price` and "
            "`max_price`.",
            id="range",
        ),
        pytest.param(
            "SELECT name FROM product ORDER BY price DESC LIMIT 1",
            "get_product_name_with_highest_price",
            {},
            "Get the product name of the product with the highest price.",
            id="limit-1-is-structure",
        ),
        pytest.param(
            "SELECT name FROM product ORDER BY launch_date LIMIT 2",
            "list_product_names_with_earliest_launch_date",
            {"limit": 2},
            "List the product name of each product. Starts with the earliest launch date. "
            "Gives only the first `limit`.",
            id="a-larger-limit-is-an-input",
        ),
        pytest.param(
            "SELECT SUM(CASE WHEN note = 'steel' THEN 1 ELSE 0 END) * 100.0 / COUNT(*)"
            " FROM product",
            "get_percentage_of_products_by_note",
            {"note": "steel"},
            "Get the result of a query on the note. Its SQL is: SELECT SUM(CASE WHEN note = :note",
            id="factors-and-outcomes-are-structure",
        ),
        pytest.param(
            "SELECT COUNT(*) FROM product WHERE strftime('%Y', launch_date) > '2019'",
            "count_products_by_launch_year",
            {"launch_year_after": "2019"},
            "Count the products where the year of the launch date is after `launch_year_after`.",
            id="a-date-format-is-structure",
        ),
        pytest.param(
            "SELECT name FROM product WHERE name LIKE '%ER%'AND stock > -1",
            "list_product_names_by_product_name_and_stock",
            {"product_name_contains": "ER", "stock_above": -1},
            "List the product name of each product where the product name contains "
            "`product_name_contains` and the stock is more than `stock_above`.",
            id="wildcards-stay-in-the-sql",
        ),
        pytest.param(
            'SELECT price FROM product WHERE name = "Kettle"',
            "get_price_by_product_name",
            {"product_name": "Kettle"},
            "List the price of each product where the product name is `product_name`.",
            id="a-double-quoted-string",
        ),
        pytest.param(
            f"SELECT m.name {BY_MAKER} GROUP BY m.name ORDER BY COUNT(*) DESC LIMIT 1",
            "get_maker_name_with_most_products",
            {},
            "Get the maker name of the group with the most products. "
            "The products are grouped by the maker name.",
            id="grouping",
        ),
        pytest.param(
            "SELECT id FROM product WHERE note = 'O''Neill' AND stock = '3'",
            "list_product_ids_by_note_and_stock",
            {"note": "O'Neill", "stock": 3},
            "List the product id of each product where the note is `note` and the stock is",
            id="values-take-their-columns-type",
        ),
        pytest.param(
            "SELECT name || ' ' || note FROM product WHERE stock > 3 AND id = 3",
            "get_product_name_by_stock_and_product_id",
            {"stock_above": 3, "product_id": 3},
            "Get the result of a query on the product name, note, stock and product id.",
            id="joined-text",
        ),
        pytest.param(
            "SELECT name FROM maker m WHERE NOT EXISTS"
            " (SELECT 1 FROM product WHERE maker_id = m.id AND stock = 7)",
            "list_maker_names_by_stock_without_product",
            {"stock": 7},
            "Get the result of a query on the maker name and product's stock. Its SQL is: ",
            id="exists",
        ),
    ],
)
def test_a_tool_says_what_its_query_means(tmp_path, sql, name, arguments, sentence):
    compiled = Compiled(tmp_path, sql)
    [tool], [call] = compiled.tools, compiled.gold("-rest").calls
    assert (tool.name, call.name, call.arguments) == (name, name, arguments)
    assert tool.description.startswith(sentence)


@pytest.mark.parametrize(
    ("condition", "arguments"),
    [
        ("name = 'kettle' COLLATE NOCASE", {"product_name": "kettle"}),
        ("lower(name) = lower('KETTLE')", {"product_name": "KETTLE"}),
        ("(price, stock) = (30, 4)", {"price": 30, "stock": 4}),
        ("NOT stock = 3", {"excluded_stock": 3}),
        ("40 > price", {"price_below": 40}),
        ("stock < .5", {"stock_below": 0.5}),
        ("id\xa0=\xa02", {"product_id": 2}),
        ("name LIKE '%' || 'ett' || '%'", {"product_name_contains": "ett"}),
        ("name LIKE 'K%e'", {"product_name_pattern": "K%e"}),
        ("launch_date > date('2020-01-01', '+1 year')", {"launch_date_after": "2020-01-01"}),
        ("note IN ('steel', 'glass')", {"notes": ["steel", "glass"]}),
        ("stock = 7 AND id IN (SELECT id FROM product WHERE stock = 7)", {"stock": 7}),
        ("price - stock > 0 AND note != ''", {}),
        ('"rowid" = 2', {"rowid": 2}),
        ('lower(name) = lower("KETTLE")', {"product_name": "KETTLE"}),
        ('strftime("%Y", launch_date) = "2019"', {"launch_year": "2019"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_which_literals_are_inputs(tmp_path, condition, arguments):
    compiled = Compiled(tmp_path, f"SELECT name FROM product WHERE {condition}")
    assert compiled.gold("-rest").calls[0].arguments == arguments


TICKETS = """
CREATE TABLE ticket (
    first_name TEXT, last_name TEXT, is_urgent BOOL, paid TEXT, opened_at TEXT, meta TEXT
);
INSERT INTO ticket VALUES ('A', 'B', 1, 'Y', '2020-01-05 10:00', '{"via": "phone"}'),
                          ('C', 'D', 0, 'N', '2020-03-09 11:00', '{"via": "mail"}');
"""


@pytest.mark.parametrize(
    ("condition", "name", "words"),
    [
        ("is_urgent = TRUE", "count_tickets_if_urgent", "is 1"),
        ("is_urgent IS TRUE", "count_tickets_if_urgent", "is_urgent IS TRUE"),
        ("is_urgent = FALSE", "count_tickets_not_urgent", "is 0"),
        ("NOT is_urgent", "count_tickets_not_urgent", "WHERE NOT is_urgent"),
        (
            "opened_at > date('now', '-30 days')",
            "count_tickets_with_recent_opened_at",
            "> date('now', '-30 days')",
        ),
        (
            "opened_at < date('now', 'start of month')",
            "count_tickets_with_past_opened_at",
            "< date('now', 'start of month')",
        ),
        ("meta ->> '$.via' = 'phone'", "count_tickets_by_meta_via", "'$.via' = :meta_via"),
        ("first_name || ' ' || last_name = 'A B'", "count_tickets_by_full_name", "= :full_name"),
    ],
)
def test_everyday_conditions_are_named_and_described(tmp_path, condition, name, words):
    create(tmp_path / "shop.sqlite", TICKETS)
    [tool] = Compiled(tmp_path, f"SELECT COUNT(*) FROM ticket WHERE {condition}").tools
    assert (tool.name, words in tool.description) == (name, True), tool.description


@pytest.mark.parametrize(
    ("condition", "endings"),
    [
        pytest.param("paid = 'Y'", ["'N' or 'Y'."], id="codes"),
        pytest.param("is_urgent = 1", ["0 or 1."], id="only-a-placeholder-is-left"),
        pytest.param(
            "opened_at BETWEEN '2020-01-01' AND '2020-02-01'",
            ["'2020-01-05'.", "every time of that day. Example: '2020-03-09'."],
            id="a-range-runs-forwards",
        ),
    ],
)
def test_examples_show_how_to_call(tmp_path, condition, endings):
    create(tmp_path / "shop.sqlite", TICKETS)
    [tool] = Compiled(tmp_path, f"SELECT last_name FROM ticket WHERE {condition}").tools
    for parameter, ending in zip(tool.parameters, endings, strict=True):
        assert parameter.description.endswith(ending)


def test_a_boolean_has_a_chain(tmp_path):
    create(tmp_path / "shop.sqlite", TICKETS)
    compiled = Compiled(tmp_path, "SELECT last_name FROM ticket WHERE is_urgent = FALSE")
    assert compiled.gold("-slot").answer == "D"


def test_queries_that_differ_in_literals_or_spelling_share_a_tool(tmp_path):
    respelled = (
        "select count(*) from colour join product on colour.id = product.body_colour_id"
        " where colour.colour = 'Blue';"
    )
    compiled = Compiled(tmp_path, RED_BODY, respelled, RED_BODY.replace("body", "trim"))
    assert [tool.name for tool in compiled.tools] == [
        "count_products_by_body_colour",
        "count_products_by_trim_colour",
    ]
    assert compiled.report.tasks[2] == 3


def test_a_shared_parameter_takes_every_questions_value(tmp_path):
    compiled = Compiled(tmp_path, *(f"SELECT id FROM product WHERE stock > {n}" for n in (3, 3.5)))
    assert [parameter.type for parameter in compiled.tools[0].parameters] == ["number"]
    assert compiled.report.tasks[2] == 2


def test_an_example_is_no_tasks_argument_or_answer(tmp_path):
    sql = "SELECT colour FROM colour WHERE colour > '{}' AND colour < 'H'"
    [tool] = Compiled(tmp_path, sql.format("Amber"), sql.format("Blue")).tools
    assert tool.parameters[0].description.endswith("Example: 'Red'.")
    assert "For example: colour above 'Red'" in tool.description


def test_when_every_value_is_some_tasks_all_are_named(tmp_path):
    sql = "SELECT COUNT(*) FROM city WHERE country = '{}'"
    countries = ("Portugal", "Italy", "Belgium", "Austria")
    [tool] = Compiled(tmp_path, *map(sql.format, countries)).tools
    assert "'Austria', 'Belgium', 'Italy' or 'Portugal'" in tool.parameters[0].description


def test_with_no_other_value_the_format_is_described(tmp_path):
    create(tmp_path / "shop.sqlite", "CREATE TABLE a (code TEXT, day TEXT);")
    [tool] = Compiled(tmp_path, "SELECT 1 FROM a WHERE code = 'XY' AND day = '2020-05-06'").tools
    assert [parameter.description for parameter in tool.parameters] == [
        "The a code. Text in capitals.",
        "The day. Written as YYYY-MM-DD.",
    ]


def test_column_descriptions_spell_out_short_names(tmp_path):
    create(tmp_path / "shop.sqlite", "CREATE TABLE teams (GA INT, lg TEXT);")
    notes = tmp_path / "database_description"
    notes.mkdir()
    (notes / "Teams.csv").write_text(
        "original_column_name,column_name,column_description,value_description\n"
        "GA,,goals against,\nlg,league,the competition entered,N = north; S = south\n",
        encoding="utf-8-sig",
    )
    [tool] = Compiled(tmp_path, "SELECT SUM(GA) FROM teams WHERE lg = 'N'").tools
    assert tool.name == "get_total_goals_against_by_league"
    assert "(the competition entered). N = north; S = south." in tool.parameters[0].description


LOOK_ALIKES = [
    f"SELECT COUNT({what}) FROM product WHERE stock {test} 3"
    for what in ("*", "note", "price")
    for test in ("=", ">")
]


def test_look_alike_tools_differ_in_name_and_description(tmp_path):
    tools = Compiled(tmp_path, *LOOK_ALIKES).tools
    assert len({tool.name for tool in tools}) == len({tool.description for tool in tools}) == 6


def test_names_survive_questions_added_anywhere(tmp_path):
    before = {tool.sql: tool.name for tool in Compiled(tmp_path, *LOOK_ALIKES[2:4]).tools}
    after = {tool.sql: tool.name for tool in Compiled(tmp_path, *LOOK_ALIKES).tools}
    assert before.items() < after.items()


def test_overrides_are_used_until_they_are_removed(tmp_path):
    tool = {"name": "reds", "description": "Mine."}
    compiled = Compiled(
        tmp_path,
        RED_BODY.replace("Red", "Blue"),
        {"question": "Red?", "sql": RED_BODY, "tool": tool},
        {"question": "Clash?", "sql": "SELECT id FROM city", "tool_name": "reds"},
        {"question": "Control?", "sql": "SELECT id FROM city", "tool_name": "start_task"},
        {"question": "Spaces?", "sql": "SELECT id FROM city", "tool_name": "my tool"},
    )
    assert [(t.name, t.description) for t in compiled.tools] == [("reds", "Mine.")]
    assert len(compiled.reasons("tool")) == 3
    assert Compiled(tmp_path, RED_BODY).tools[0].name == "count_products_by_body_colour"


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("DELETE FROM product", "single read-only"),
        ("SELECT 1; DROP TABLE product", "single read-only"),
        ("WITH x AS (SELECT 1) DELETE FROM product", "single read-only"),
        ("ATTACH 'other.sqlite' AS other", "single read-only"),
        ("PRAGMA user_version = 3", "single read-only"),
        ("VACUUM", "single read-only"),
        ("SELECT load_extension('x')", "not authorized"),
        ("SELECT name FROM products", "Did you mean 'product'?"),
        ("SELECT prize FROM product", "Did you mean 'price'?"),
        ("SELECT name FROM product WHERE", "cannot be parsed"),
        ("SELECT id FROM product WHERE name = \u2018Kettle\u2019", "straight quotes"),
        ("SELECT name FROM product WHERE id = ?", "placeholder"),
        ("SELECT name FROM product WHERE id = :id", "placeholder"),
        ('SELECT "prize" FROM product', "Did you mean 'price'?"),
        ('SELECT SUM("prize") / COUNT(id) FROM product', "Did you mean 'price'?"),
        ('SELECT stock * "prize" FROM product', "Did you mean 'price'?"),
        ('SELECT name FROM product ORDER BY "prize"', "Did you mean 'price'?"),
        ('SELECT id FROM product WHERE stock > 0 AND "nme" != "Kettle"', "no such column: nme"),
        ("SELECT " + "(" * 500 + "1" + ")" * 500, "SQL"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_query_is_reported_by_its_row_and_harms_nothing(tmp_path, sql, reason):
    before = create(tmp_path / "shop.sqlite").read_bytes()
    compiled = Compiled(tmp_path, RED_BODY, sql)
    [problem] = compiled.report.problems
    assert (problem.where, problem.missing, len(compiled.tools)) == ("row 2", "tool", 1)
    assert reason in problem.reason
    assert (tmp_path / "shop.sqlite").read_bytes() == before


AWKWARD = """
CREATE TABLE "order" ("Open (Y/N)" TEXT, "group" INT,
                      "имя" TEXT, "名前" TEXT, photo BLOB, "a.b" TEXT);
INSERT INTO "order" VALUES ('Y', 1, 'Анна', '花', x'ff00', CAST(x'41ff' AS TEXT)),
                           ('N', 2, 'Борис', '山', x'fe', 'b');
CREATE VIEW "open orders" AS SELECT * FROM "order" WHERE "Open (Y/N)" = 'Y';
"""


@pytest.mark.parametrize(
    ("sql", "name", "answer"),
    [
        ("""SELECT "group" FROM "order" WHERE "Open (Y/N)" = 'N'""", "list_groups_by_open_y_n", 2),
        ("SELECT 名前 FROM [order] WHERE имя = 'Анна'", "list_mingqian_by_imya", "花"),
        ("SELECT photo FROM `open orders`", "list_photos", "base64:/wA="),
        ("SELECT `a.b` FROM `order` WHERE `group` = 1", "list_a_b_by_group", "A\ufffd"),
    ],
    ids=["keywords-and-brackets", "non-latin", "blob-in-a-view", "invalid-utf-8"],
)
def test_awkward_databases_give_every_task(tmp_path, sql, name, answer):
    create(tmp_path / "shop.sqlite", AWKWARD)
    compiled = Compiled(tmp_path, sql)
    assert compiled.tools[0].name == name
    assert [compiled.gold(end).answer for end in ("-slot", "-sel", "-rest")] == [answer] * 3


@pytest.mark.parametrize(
    ("sql", "result"),
    [
        ("SELECT MAX(price) FROM product", {"highest_price": 120.0}),
        ("SELECT name FROM maker WHERE id > 2", {"maker_name": ["Cello", "Duna"]}),
        ("SELECT * FROM colour WHERE id < 2", {"colours": [{"id": 1, "colour": "Red"}]}),
        ("SELECT id, id FROM colour LIMIT 1 -- first", {"colour_id": 1, "colour_id_2": 1}),
        (
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2)"
            " SELECT i FROM n",
            {"i": [1, 2]},
        ),
    ],
    ids=["one-row", "one-column", "records", "repeated-column", "recursive"],
)
def test_result_shapes(tmp_path, sql, result):
    compiled = Compiled(tmp_path, sql)
    [tool] = compiled.tools
    arguments = {parameter.name: 2 for parameter in tool.parameters}
    assert Toolbox(compiled.domain, 2).call(tool.name, arguments).value == result
