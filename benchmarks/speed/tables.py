"""Table chains through the server, beside the same counts and previews in sqlite3."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.speed.generated import orders_domain, sales_database, sales_domain
from benchmarks.speed.processes import Row, StdioServer, peak_megabytes, vakra_mcp


def where(key: str, condition: str, value: object) -> tuple[str, dict]:
    return "filter_data", {"key_name": key, "condition": condition, "value": value}


SHORT_CHAIN = [
    where("region", "equal_to", "region 3"),
    ("sort_data", {"key_name": "price"}),
    ("retrieve_data", {"key_name": "customer"}),
]
JOIN = "orders JOIN customers ON orders.customer = customers.id"
# SQLite can test the large table before it joins, so that filter has the lower floor.
JOIN_FILTERS = {"large": ("orders", "store", 3), "small": ("customers", "region", "region 3")}
LONG_CHAIN = [
    where("quantity", "greater_than", 1),
    where("channel", "equal_to", "shop"),
    ("transform_data", {"key_name": "sold_on", "operation_type": "datetime"}),
    where("sold_on", "greater_than_equal_to", 2017),
    where("customer", "like", "customer %"),
    ("sort_data", {"key_name": "store"}),
    ("sort_data", {"key_name": "price"}),
    where("rating", "not_equal_to", None),
    ("transform_data", {"key_name": "price", "operation_type": "abs"}),
    ("retrieve_data", {"key_name": ["customer", "price"], "distinct": True}),
    ("aggregate_data", {"key_name": "price", "aggregation_operation": "mean"}),
]


def same_in_sql(source: str, condition: str, retrieved: str) -> list[str]:
    return [
        f"SELECT count(*) FROM {source}",
        f"SELECT * FROM {source} LIMIT 3",
        f"SELECT count(*) FROM {source} WHERE {condition}",
        f"SELECT * FROM {source} WHERE {condition} LIMIT 3",
        f"SELECT * FROM {source} WHERE {condition} ORDER BY price DESC LIMIT 3",
        f"SELECT {retrieved} FROM {source} WHERE {condition} ORDER BY price DESC LIMIT 3",
    ]


class Costs(NamedTuple):
    first: float  # includes finding the column types
    later: float
    floor: float
    megabytes: float


def measure(scratch: Path) -> Iterator[Row]:
    small, large = (costs(scratch, rows) for rows in (100_000, 1_000_000))
    yield Row("4-call chain, 1M rows, first time", large.first, large.floor, "s", "<= 3x")
    yield Row("4-call chain, 1M rows, later", large.later, large.floor, "s", "<= 3x")
    yield Row("Peak memory, with a 12-call chain", large.megabytes, None, "MB", "<= 250 MB")
    yield Row("10x the rows: time", large.first, small.first, "s", "<= 12x")
    yield Row("10x the rows: memory", large.megabytes, small.megabytes, "MB", "flat")
    yield from join_rows(scratch)


def join_rows(scratch: Path) -> Iterator[Row]:
    database, temp = scratch / "orders.sqlite", scratch / "temp"
    orders_domain(scratch / "data", "join", database, 3_000_000)
    temp.mkdir()
    for size, (table, column, value) in JOIN_FILTERS.items():
        chain = [
            where(f"{table}_{column}", "equal_to", value),
            ("sort_data", {"key_name": "orders_price"}),
            ("retrieve_data", {"key_name": "customers_name"}),
        ]
        statements = same_in_sql(JOIN, f"{column} = {value!r}", "name")
        rounds = []
        for _ in range(3):
            with StdioServer(["env", f"TMPDIR={temp}", *vakra_mcp(scratch, "join")]) as server:
                open_trace(server)
                seconds = run_chain(server, chain)
                used = sum(path.stat().st_size for path in temp.rglob("*"))
            rounds.append((seconds, run_sql(database, statements)))
        ours, floor = (median(column) for column in zip(*rounds, strict=True))
        yield Row(f"Join of 3M rows, {size} table filtered", ours, floor, "s", "<= 3x")
    yield Row("Its temp, to the database", used / 1e6, database.stat().st_size / 1e6, "MB", "<= 1x")


def costs(scratch: Path, rows: int) -> Costs:
    database = sales_database(scratch / f"{rows}.sqlite", rows)
    sales_domain(scratch / "data", "tables", database, tools=0)
    statements = same_in_sql("sales", "region = 'region 3'", "customer")
    rounds = []
    for number in range(5):
        with StdioServer(vakra_mcp(scratch, "tables")) as server:
            open_trace(server)
            first, later = (run_chain(server, SHORT_CHAIN) for _ in range(2))
            if number == 0:
                run_chain(server, LONG_CHAIN)
                megabytes = peak_megabytes(server.process.pid)
        rounds.append((first, later, run_sql(database, statements)))
    return Costs(*(median(column) for column in zip(*rounds, strict=True)), megabytes)


def open_trace(server: StdioServer) -> None:
    """Any first call opens the trace file, which is no cost of the table."""
    server.call("select_unique_values", {"unique_array": []})


def run_chain(server: StdioServer, chain: list[tuple[str, dict]]) -> float:
    started = time.perf_counter()
    result = server.call("get_data", {})
    for name, arguments in chain:
        result = server.call(name, {"data_label": json.loads(result)["handle"], **arguments})
    return time.perf_counter() - started


def run_sql(database: Path, statements: list[str]) -> float:
    started = time.perf_counter()
    with closing(sqlite3.connect(database)) as connection:
        for sql in statements:
            connection.execute(sql).fetchall()
    return time.perf_counter() - started
