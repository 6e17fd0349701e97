import pytest

from domains.pack_writer import write_pack
from domains.toolbox import Toolbox
from tests.domains.compiler.shop import BY_MAKER, Compiled, create

WORLD = """
CREATE TABLE country (code TEXT PRIMARY KEY, name TEXT, population INT, motto TEXT, area TEXT);
CREATE TABLE city (id INT PRIMARY KEY, name TEXT, population INT, country_code TEXT, total REAL);
CREATE TABLE census (city_id INT, year INT, team_id INT, PRIMARY KEY (city_id, year));
CREATE TABLE visit (country_code TEXT, day TEXT);
INSERT INTO country VALUES ('PT', 'Portugal', 10, NULL, '92'), ('IT', 'Italy', NULL, 'Ciao', '301');
INSERT INTO city VALUES (1, 'Porto', 2, 'PT', 1.5), (2, 'Braga', 1, 'PT', 2.5);
INSERT INTO census VALUES (1, 2001, 7), (1, 2011, 7);
INSERT INTO visit VALUES ('PT', '2021-05-01 10:00:00'), ('PT', '2025-01-09 11:00:00');
"""
CITIES = "FROM city c JOIN country k ON c.country_code = k.code"
CASES = {
    "those-with-no-match": (
        "SELECT COUNT(*) FROM country k LEFT JOIN city c ON c.country_code = k.code"
        " WHERE c.id IS NULL",
        "count_countries_without_city",
        "LEFT JOIN city c ON c.country_code = k.code WHERE c.id IS NULL ;",
    ),
    "whose-column": (
        f"SELECT k.population {CITIES} WHERE c.name = 'Porto'",
        "get_country_population_by_city_name",
        "List the country's population of each city where the city name is `city_name`. "
        "Only rows that join on city.country_code = country.code.",
    ),
    "which-outcome": (
        "SELECT IIF(motto IS NULL, 'NO', 'YES') FROM country WHERE name = 'Italy'",
        "check_motto_by_country_name",
        "SELECT IIF(motto IS NULL, 'NO', 'YES') FROM country WHERE name = :country_name ;",
    ),
    "rows-and-not-things": (
        "SELECT COUNT(team_id) FROM census",
        "count_censuses",
        "Count the census rows.",
    ),
    "a-join-that-repeats": (
        "SELECT COUNT(*) FROM city JOIN visit USING (country_code)",
        "count_city_join_rows",
        "Count the joined rows. Only rows that join on city.country_code = visit.country_code.",
    ),
    "count-skips-nulls": (
        "SELECT COUNT(motto) FROM country",
        "count_countries",
        "Count the countries in which the motto is known",
    ),
    "a-filter-in-an-aggregate": (
        "SELECT COUNT(*) FILTER (WHERE COALESCE(motto, '') = '') FROM country",
        "get_country_count_filtered",
        "FILTER (WHERE COALESCE(motto, '') = '')",
    ),
    "a-filter-beside-an-argument": (
        "SELECT name FROM country WHERE population > 5 AND motto IS NULL",
        "list_country_names_by_population_without_motto",
        "where the population is more than `population_above` and the motto is missing.",
    ),
    "a-column-named-total": ("SELECT SUM(total) FROM city", "get_total", "the sum of the total,"),
    "text-order": (
        "SELECT MAX(area) FROM country",
        "get_highest_area",
        "the highest area (compared as text)",
    ),
    "null-order": (
        "SELECT name FROM country ORDER BY population LIMIT 1",
        "get_country_name_with_lowest_population",
        "the lowest population (a missing one comes first)",
    ),
    "whole-number-division": (
        "SELECT SUM(population) / COUNT(*) FROM city -- Porto and Braga",
        "get_average_population",
        "Its SQL is: SELECT SUM(population) / COUNT(*) FROM city ;",
    ),
    "any-row-of-a-group": (
        "SELECT name, COUNT(*) FROM city GROUP BY country_code",
        "list_city_name_and_count_per_country_code",
        "Its SQL is: ",
    ),
}


@pytest.mark.parametrize(("sql", "name", "words"), CASES.values(), ids=CASES)
def test_a_name_and_a_description_are_true(tmp_path, sql, name, words):
    create(tmp_path / "shop.sqlite", WORLD)
    [tool] = Compiled(tmp_path, sql).tools
    assert tool.name == name
    assert words in tool.description


@pytest.mark.parametrize(
    ("output", "key"),
    [
        ("SUM(IIF(name = 'Porto', 1, 0)) AS northern_ones", "city_count"),
        ("COUNT(*) AS nums_in_usa", "city_count"),
        ("COUNT(*) AS portuguese_cities", "city_count"),
        ("SUM(population) AS head_count", "head_count"),
    ],
)
def test_an_alias_that_tells_of_one_value_is_not_used(tmp_path, output, key):
    [tool] = Compiled(tmp_path, f"SELECT {output} FROM city WHERE country = 'Portugal'").tools
    alias = output.split()[-1]
    assert list(tool.shape.fields) == [key]
    assert alias == key or alias not in tool.name + tool.description


def test_an_example_date_is_one_of_the_datas(tmp_path):
    create(tmp_path / "shop.sqlite", WORLD)
    [tool] = Compiled(tmp_path, "SELECT COUNT(*) FROM visit WHERE date(day) >= '2022-01-01'").tools
    assert tool.parameters[0].description.endswith("Example: '2021-05-01'.")


def test_twins_say_how_they_differ(tmp_path):
    first, second, third = Compiled(
        tmp_path,
        "SELECT name FROM product WHERE stock = 7",
        "SELECT name FROM product WHERE stock = 7 ORDER BY price",
        f"SELECT p.name {BY_MAKER} WHERE stock = 7",
    ).tools
    assert second.name == f"{first.name}_v2"
    assert f"differs from that of {second.name} in its order." in first.description
    assert f"differs from that of {first.name} in its order." in second.description
    assert f"reads maker and product, whereas {first.name} reads product." in third.description


IN_COUNTRIES = "SELECT COUNT(*) FROM city WHERE country IN ({})"


def test_an_in_list_is_one_parameter_of_any_length(tmp_path):
    lists = ("'Italy', 'Austria'", "'Italy', 'Belgium', 'Portugal'")
    compiled = Compiled(tmp_path, *map(IN_COUNTRIES.format, lists))
    [tool], toolbox = compiled.tools, Toolbox(compiled.domain, 2)

    def call(countries):
        return toolbox.call(tool.name, {"countries": countries})

    assert compiled.report.tasks[2] == 2
    assert toolbox.tools[tool.name].parameters["countries"]["items"] == {"type": "string"}
    assert call(["Italy", "Austria", "Belgium", "Portugal"]).value == {"city_count": 6}
    assert call('["Italy"]').value == {"city_count": 2}, "as a URL gives it"
    assert [call(bad).error for bad in ("Italy", 3, [3])] == ["argument_values"] * 3


def test_a_recompile_keeps_a_parameter_for_each_value_of_a_list(tmp_path):
    sql = IN_COUNTRIES.format("'Italy', 'Austria'")
    first = Compiled(tmp_path, sql)
    [tool] = first.tools
    older = {
        "name": "count_cities_by_country_any_of",
        "sql": IN_COUNTRIES.format(":country_1, :country_2"),
        "parameters": tuple(
            tool.parameters[0].model_copy(update={"name": f"country_{n}", "items": None})
            for n in (1, 2)
        ),
    }
    write_pack(first.pack.folder, first.pack.manifest, endpoints=[tool.model_copy(update=older)])
    [call] = Compiled(tmp_path, sql).gold("-rest").calls
    assert call.name == older["name"]
    assert call.arguments == {"country_1": "Italy", "country_2": "Austria"}


@pytest.mark.parametrize(
    ("sql", "texts"),
    [
        ("visit WHERE day > datetime(CURRENT_TIMESTAMP, '-900 days')", []),
        (
            "visit WHERE day > date('2021-01-01', '+1 month')",
            ["for the day, after the tool has changed it by '+1 month'."],
        ),
        ("visit WHERE day > strftime('%Y-%m-%d', '2021-01-01', '+1 day')", ["by '+1 day'."]),
        (
            "visit WHERE CAST(strftime('%Y', day) AS INT) = 2021",
            ["The year of the day. Example: 2025."],
        ),
        (
            "city WHERE name || ' ' || country_code = 'Porto PT'",
            ["The text made of the city name, a space and the country code. Example: 'Braga PT'."],
        ),
        (
            "(SELECT ROW_NUMBER() OVER (ORDER BY id) AS page FROM city) WHERE page = 1",
            ["The page."],
        ),
        ("city WHERE population * total > 2.6", ["worked out from the population and total."]),
    ],
)
def test_a_parameter_says_what_it_is_compared_with(tmp_path, sql, texts):
    create(tmp_path / "shop.sqlite", WORLD)
    [tool] = Compiled(tmp_path, f"SELECT COUNT(*) FROM {sql}").tools
    for parameter, text in zip(tool.parameters, texts, strict=True):
        assert text in parameter.description
