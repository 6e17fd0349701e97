"""What PostgreSQL and DuckDB have in common, and then what each has of its own."""

import subprocess
import sys

import duckdb
import psycopg
import pytest

from domains.compiler.schema import Schema
from domains.sources import snapshot
from tests.domains.sources.compiling import ANY_QUESTION, PASSWORD, duckdb_file

on_postgres = pytest.mark.postgres
SHOP = """
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE TABLE maker (id int PRIMARY KEY, name text UNIQUE, mood mood);
CREATE TABLE product (
    id int PRIMARY KEY, name text, price decimal(8, 2), stock int, sold timestamp, active boolean,
    made_by int REFERENCES maker (id));
INSERT INTO maker VALUES (1, 'Arda', 'glad'), (2, 'Brio', 'sad'), (3, 'Cello', 'fine');
INSERT INTO product VALUES
    (1, 'Kettle', 30.10, 4, '2023-03-31 00:00:00', true, 1),
    (2, 'Toaster', 45.20, NULL, '2023-07-15 09:30:00', false, 2),
    (3, 'Tea kettle', 80, 7, '2024-11-30 18:00:00', true, 2);
CREATE SCHEMA old;
CREATE TABLE old.product ("Full Name" text);
INSERT INTO old.product VALUES ('Mangle');
"""


@pytest.fixture(params=["duckdb", pytest.param("postgres", marks=on_postgres)])
def engine(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres")
    return lambda script: duckdb_file(tmp_path / "store.db", script)


def assert_stored(compiler, create, cases, setup=""):
    columns = ", ".join(f"{value} AS c{n}" for n, value in enumerate(cases))
    compiler(create(f"{setup}; CREATE TABLE t AS SELECT {columns}"))
    [row] = compiler.rows("SELECT * FROM t")
    stored = zip(compiler.types("t").values(), row, strict=True)
    assert repr(dict(zip(cases, stored, strict=True))) == repr(cases)


def test_types_are_kept(compiler, engine):
    uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    cases = {
        "9223372036854775807": ("INTEGER", 2**63 - 1),
        "12::decimal(38, 0)": ("INTEGER", 12),
        "9007199254740993::decimal(20, 0)": ("INTEGER", 2**53 + 1),
        "123456789012345678901234::decimal(38, 0)": ("TEXT", "123456789012345678901234"),
        "5::decimal(10, 2)": ("REAL", 5.0),
        "0.1::real": ("REAL", 0.1),
        "'NaN'::float8": ("REAL", None),
        "true": ("BOOLEAN", 1),
        "'007'::text": ("TEXT", "007"),
        "NULL::int": ("INTEGER", None),
        "date '2024-02-29'": ("DATE", "2024-02-29"),
        "date 'infinity'": ("DATE", "infinity"),
        "timestamp '2024-02-29 10:00:00.25'": ("DATETIME", "2024-02-29 10:00:00.25"),
        "timestamptz '2024-03-01 01:00:00+02'": ("DATETIME", "2024-02-29 23:00:00"),
        "time '09:30'": ("TEXT", "09:30:00"),
        "interval '3 days'": ("TEXT", "3 days"),
        f"'{uuid}'::uuid": ("TEXT", uuid),
        "'sad'::mood": ("TEXT", "sad"),
        """'{"a": [1]}'::json""": ("TEXT", '{"a": [1]}'),
        "ARRAY['é', NULL]": ("TEXT", '["é",null]'),
        "ARRAY['sad'::mood]": ("TEXT", '["sad"]'),
        "ARRAY[1.5, 2.5]": ("TEXT", "[1.5,2.5]"),
        "'ab'::bytea": ("BLOB", b"ab"),
    }
    assert_stored(compiler, engine, cases, "CREATE TYPE mood AS ENUM ('sad')")


def test_keys_views_schemas_and_names_are_kept(compiler, engine):
    done = compiler(
        engine(f'''{SHOP}
        CREATE TABLE old."Order ""Line""" (n int, "50% off" int, PRIMARY KEY ("50% off", n));
        CREATE TABLE old.note (a int, b int,
            FOREIGN KEY (b, a) REFERENCES old."Order ""Line""" ("50% off", n));
        CREATE VIEW dear AS SELECT name FROM product WHERE price > 50;
        CREATE VIEW broken AS SELECT name::int AS n FROM product''')
    )
    assert compiler.declared_keys() == {
        *("maker.id", "product.id", "product.made_by -> maker.id"),
        *('Order "Line".n', 'Order "Line".50% off'),
        *('note.b -> Order "Line".50% off', 'note.a -> Order "Line".n'),
    }
    assert compiler.rows("SELECT * FROM dear, old_product") == [("Tea kettle", "Mangle")]
    assert "old.product is old_product" in done.err and "broken is left out" in done.err


def test_keys_are_found_where_none_are_declared(compiler, engine):
    compiler(engine("CREATE TABLE a AS SELECT 1 AS id; CREATE TABLE b AS SELECT 1 AS a_id"))
    assert compiler.declared_keys() == {"a.id", "b.a_id -> a.id"}


def test_the_sources_dialect_is_translated(compiler, engine):
    answers = {
        "SELECT sum(price) FROM product WHERE extract(year FROM sold) = 2023; -- both": 75.3,
        "SELECT name FROM product WHERE date_part('quarter', sold) = 3": "Toaster",
        "SELECT count(*) FROM product WHERE name ILIKE '%KETTLE%'": 2,
        "SELECT date_trunc('month', sold) FROM product WHERE id = 2": "2023-07-01 00:00:00",
        "SELECT name FROM product WHERE sold::date = date '2023-07-15'": "Toaster",
        "SELECT sold - interval '2 days' FROM product WHERE id = 2": "2023-07-13 09:30:00",
        "SELECT name FROM product ORDER BY stock LIMIT 1": "Kettle",
        "SELECT name FROM product WHERE date_trunc('month', sold) = '2023-07-01'": "Toaster",
        "SELECT left(name, 3) FROM product WHERE NOT active": "Toa",
        "SELECT name FROM maker WHERE mood = 'sad'::mood": "Brio",
        'SELECT product."Full Name" FROM old.product': "Mangle",
        "SELECT DISTINCT ON (made_by) id FROM product WHERE id > 1 ORDER BY made_by, id": 2,
    }
    assert compiler(engine(SHOP), *answers).refused == {}
    found = [compiler.answer(row) for row in range(1, len(answers) + 1)]
    assert found == pytest.approx(list(answers.values()))
    assert compiler.run("check", "shop").status == 0


def test_a_question_whose_result_differs_is_reported_with_the_fix(compiler, engine):
    reasons = {
        "SELECT count(*) FROM product WHERE name LIKE '%kettle'": "gives 1, against 2 in the",
        "SELECT count(*) FROM product WHERE sold <= '2023-03-31'": "write < the next day",
        "SELECT name FROM maker ORDER BY mood": "sorts text and enums",
        "SELECT stddev(price) FROM product": "no such function",
        "SELECT nme FROM product": "Did you mean 'name'?",
        "SELECT julianday(sold) FROM product": "--dialect sqlite",
        "SELECT id FROM product WHERE name = \u2018Kettle\u2019": "straight quotes",
        "SELECT id FROM product WHERE name = $1": "Write the question's value",
        "SELECT id FROM product WHERE sold < now()": "depends on the clock",
        "SELECT id FROM product WHERE age(sold) > interval '1 year'": "SQLite has no age()",
        "SELECT FROM WHERE": "'s SQL",
    }
    tied = "SELECT name FROM product ORDER BY active, made_by / 9"
    refused = compiler(engine(SHOP), *reasons, tied).refused
    assert list(refused) == [f"row {row}" for row in range(1, len(reasons) + 1)]
    for reason, expected in zip(refused.values(), reasons.values(), strict=True):
        assert expected in reason


def test_sqlites_dialect_works_when_it_is_named(compiler, engine):
    db, sql = engine(SHOP), "SELECT julianday(sold) FROM product WHERE name = 'Kettle'"
    assert "add --dialect sqlite" in compiler(db, sql, status=2).err
    compiler(db, sql, options=["--dialect", "sqlite"])
    assert compiler.answer(1) == 2460034.5
    (compiler.folder / "q.yaml").write_text(
        f"dialect: SQLite\nquestions: [{{question: Kettle?, sql: {sql}}}]"
    )
    assert compiler.run("compile", "shop", "--db", db, "--questions", "q.yaml").status == 0


def test_another_engines_dialect_is_refused(compiler):
    entries = [{**ANY_QUESTION, "dialect": name} for name in ("sqlite", "PostgreSQL", "oracle")]
    refused = compiler(compiler.write(t="n\n1\n"), *entries).refused
    assert "only when --db is PostgreSQL" in refused["row 2"] and "none of" in refused["row 3"]


def test_each_step_is_translated(compiler, engine):
    steps = [
        {"sql": "SELECT made_by FROM product WHERE name ILIKE 'toaster'"},
        {"sql": "SELECT name FROM maker WHERE id = 2::int"},
    ]
    assert (
        compiler(engine(SHOP), {"question": "Who makes the toaster?", "steps": steps}).refused == {}
    )
    assert compiler.pack.gold(compiler.pack.task_keys(3)[0]).answer == "Brio"


WRITES = (
    "DELETE FROM product",
    "SELECT 1; DELETE FROM product",
    "WITH gone AS (DELETE FROM product RETURNING id) SELECT count(*) FROM gone",
    "SELECT * INTO spare FROM product",
    "SELECT name FROM product FOR UPDATE",
    "SELECT nextval('counter')",
)


def test_duckdb_is_only_read(compiler, tmp_path):
    db = duckdb_file(tmp_path / "store.duckdb", f"{SHOP}; CREATE SEQUENCE counter")
    before = db.read_bytes()
    assert len(compiler(db, *WRITES, ANY_QUESTION).refused) == len(WRITES)
    assert db.read_bytes() == before and list(tmp_path.glob("store*")) == [db]


@on_postgres
def test_no_write_reaches_postgres(compiler, postgres, server):
    url = postgres(f"{SHOP}; CREATE SEQUENCE counter")
    start = (server / "log").stat().st_size
    assert len(compiler(url, *WRITES, ANY_QUESTION).refused) == len(WRITES)
    log = (server / "log").read_bytes()[start:].decode()
    assert log.count("BEGIN") == log.count("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY") == 1
    assert not any(word in log for word in ("DELETE", "spare", "UPDATE", "nextval"))


def test_a_slow_question_is_stopped_and_the_rest_go_on(compiler, engine, monkeypatch, request):
    # The snapshot has the view's one row, while the source works it out again.
    wait = "pg_sleep(2)" if "postgres" in request.node.name else "sleep_ms(2000)"
    db = engine(f"{SHOP}; CREATE VIEW slow AS SELECT {wait}::text AS waited")
    monkeypatch.setenv("VAKRA_TIME_LIMIT", "1")
    refused = compiler(db, "SELECT waited FROM slow", "SELECT count(*) FROM maker").refused
    assert "time" in refused["row 1"] and compiler.answer(2) == 3


@on_postgres
def test_postgres_is_read_as_of_one_moment(compiler, postgres, monkeypatch):
    url, stage = postgres(SHOP), snapshot._stage

    def stage_while_others_write(*arguments):
        with psycopg.connect(url) as other:
            other.execute("INSERT INTO product (id) SELECT max(id) + 1 FROM product")
        return stage(*arguments)

    monkeypatch.setattr(snapshot, "_stage", stage_while_others_write)
    compiler(url, "SELECT count(*) FROM product")
    assert compiler.answer(1) == 3


@on_postgres
def test_postgres_own_types(compiler, postgres):
    cases = {
        "12.5::money": ("REAL", 12.5),
        "'ab'::char(5)": ("TEXT", "ab"),
        "3::positive": ("INTEGER", 3),
        "7::numeric": ("REAL", 7.0),
        """'{"a":1}'::jsonb""": ("TEXT", '{"a": 1}'),
        "int4range(1, 3)": ("TEXT", "[1,3)"),
        "'10.0.0.0/8'::cidr": ("TEXT", "10.0.0.0/8"),
        "ARRAY[[1, 2], [3, 4]]": ("TEXT", "[[1,2],[3,4]]"),
        "ARRAY[date '2024-01-02']": ("TEXT", '["2024-01-02"]'),
    }
    assert_stored(compiler, postgres, cases, "CREATE DOMAIN positive AS int")


@on_postgres
def test_postgres_partitions_letter_case_and_privileges(compiler, postgres):
    url = postgres(f"""
        CREATE TABLE sale (n int PRIMARY KEY, "N" int, card text) PARTITION BY RANGE (n);
        CREATE TABLE sale_1 PARTITION OF sale FOR VALUES FROM (0) TO (9);
        INSERT INTO sale VALUES (1, 2, 'x');
        CREATE TABLE salary (n int);
        CREATE MATERIALIZED VIEW later AS SELECT 1 WITH NO DATA;
        CREATE USER reader PASSWORD '{PASSWORD}';
        GRANT SELECT (n, "N") ON sale TO reader; GRANT SELECT ON later TO reader""")
    done = compiler(url.replace("postgresql://owner", "postgresql+psycopg2://reader"))
    assert compiler.rows("SELECT name FROM sqlite_master") == [("sale",)]
    assert compiler.rows("SELECT n, N_2 FROM sale") == [(1, 2)]
    assert all(f"{name} is left out" in done.err for name in ("salary", "sale.card", "later"))


@on_postgres
def test_the_password_is_neither_stored_nor_shown(compiler, postgres, tmp_path):
    url = postgres(SHOP)
    shown = [compiler(url), compiler(url.replace("/db", "/none"), status=2)]
    shown.append(compiler(url.replace(PASSWORD, f"{PASSWORD}2"), status=2))
    assert "does not exist" in shown[1].err and "authentication failed" in shown[2].err
    assert PASSWORD not in repr(shown)
    files = [file for file in (tmp_path / "data").rglob("*") if file.is_file()]
    assert not any(PASSWORD.encode() in file.read_bytes() for file in files)


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://me:s3cr3t@/shop?host={}",
        "postgresql:///shop?password=s3cr3t&host={}",
        "postgresql:///shop?password=a&s3cr3t&host={}",
        "postgresql://me:a@s3cr3t@/shop?host={}",
        "postgresql://me:s3cr3t/a@/shop?host={}",
        "postgresql://me:s3cr3t%zz@/shop?host={}",
        "postgresql://me:s3cr3t/shop?host={}",
        "postgresql:/me:s3cr3t@/shop?host={}",
        "mysql://me:s3cr3t@/shop",
        "host={} password=s3cr3t",
    ],
)
def test_no_bad_address_shows_its_password(compiler, tmp_path, address):
    done = compiler(address.format(tmp_path), status=2)
    assert done.err.startswith("error: ") and "s3cr3t" not in done.err


def test_an_address_in_the_wrong_place_hides_its_password(compiler):
    address = "postgresql://me:s3cr3t@/shop"
    compiler(compiler.write(t="n\n1\n"))
    for arguments in (
        ["shop", address, "--db", "files", "--questions", "q.json"],
        [address, "--db", "files", "--questions", "q.json"],
        ["shop", "--db", "files", "--questions", address],
    ):
        done = compiler.run("compile", *arguments)
        assert done.status == 2 and "s3cr3t" not in done.err


def test_duckdbs_own_functions(compiler, tmp_path):
    dated = ("year(sold) = 2024", "strftime(sold, '%m') = '11'", "strftime('%d', sold) = '30'")
    queries = (f"SELECT stock / 2 FROM product WHERE {test}" for test in dated)
    compiler(duckdb_file(tmp_path / "a.duckdb", SHOP), *queries)
    assert [compiler.answer(row) for row in (1, 2, 3)] == [3.5] * 3


def test_duckdbs_own_types(compiler, tmp_path):
    cases = {
        "{'a': [1]}": ("TEXT", '{"a":[1]}'),
        "MAP {'a': 1}": ("TEXT", '{"a":1}'),
        "5::HUGEINT": ("INTEGER", 5),
        "18446744073709551615::UBIGINT": ("TEXT", "18446744073709551615"),
        "'2024-01-02 03:04:05'::TIMESTAMP_NS": ("DATETIME", "2024-01-02 03:04:05"),
    }
    assert_stored(compiler, lambda script: duckdb_file(tmp_path / "a.duckdb", script), cases)


def test_duckdb_fetches_no_extension(compiler, tmp_path):
    from domains.sources.duck import connect

    with connect() as connection, pytest.raises(duckdb.Error, match="excel"):
        settings = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%known_extensions'"
        assert connection.execute(settings).fetchall() == [("false",), ("false",)]
        connection.execute("SELECT * FROM read_xlsx('none.xlsx')")


def test_a_duckdb_file_that_is_being_written_is_explained(compiler, tmp_path):
    db = duckdb_file(tmp_path / "a.duckdb", SHOP)
    hold = "import duckdb; held = duckdb.connect('a.duckdb'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold], **pipes) as writer:
        writer.stdout.readline()
        done = compiler(db, status=2)
        writer.communicate(b"\n")
    assert "Close any program that writes to it" in done.err


def test_parquet_files_and_their_parts_go_with_csv(compiler, tmp_path):
    folder = compiler.write(makers="id,name\n1,Arda\n")
    duckdb.execute("""
        COPY (SELECT '007' AS id, 1.5::DECIMAL(4, 2) AS price, 1 AS maker_id)
            TO 'files/it''s [1].parquet';
        COPY (SELECT n AS id, 2020 + n AS year FROM range(2) t(n))
            TO 'files/sales' (FORMAT parquet, PARTITION_BY year)""")
    compiler(folder)
    assert compiler.rows('SELECT * FROM "it\'s [1]"') == [("007", 1.5, 1)]
    assert compiler.rows("SELECT id, year FROM sales") == [(0, 2020), (1, 2021)]
    assert "it's [1].maker_id -> makers.id" in compiler.declared_keys()
    (tmp_path / "files/torn.parquet").write_text("PAR1")
    assert "torn.parquet" in compiler(folder, status=2).err


@pytest.mark.parametrize("db", ["a.duckdb", "a.parquet", "postgresql:///shop"])
def test_a_missing_extra_gives_the_install_command(compiler, tmp_path, monkeypatch, db):
    duckdb_file(tmp_path / "a.duckdb", "COPY (SELECT 1) TO 'a.parquet'")
    for ours, library in {"duck": "duckdb", "postgres": "psycopg"}.items():
        monkeypatch.delitem(sys.modules, f"domains.sources.{ours}", raising=False)
        monkeypatch.setitem(sys.modules, library, None)
    assert "pip install '.[sources]'" in compiler(db, status=2).err
    compiler.files(t="n\n1\n")  # CSV needs none


def test_a_view_is_still_known_for_one_in_the_snapshot(compiler, engine):
    compiler(engine(f"{SHOP}; CREATE VIEW listed AS SELECT name FROM product"))
    schema = Schema(compiler.pack.database_path, ["product.name"])
    assert schema.views == set(schema.table_names) - set(schema.own_tables) == {"listed"}
    assert [shown.name for shown, _ in schema.leaks("listed")] == ["name"]
