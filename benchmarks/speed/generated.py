"""The generated domains that the speed benchmarks run on."""

import sqlite3
from contextlib import closing
from pathlib import Path

from domains.model import Cell, Endpoint, Fields, Manifest, Parameter, Source, Universe
from domains.pack_writer import write_pack

# Twelve columns of the usual kinds, filled by arithmetic so that every run has the same data.
_SALES = """
PRAGMA journal_mode = OFF;
CREATE TABLE sales (
    id INTEGER PRIMARY KEY, store INTEGER, product INTEGER, quantity INTEGER, price REAL,
    discount REAL, rating INTEGER, region TEXT, channel TEXT, sold_on TEXT, customer TEXT, note TEXT
);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
INSERT INTO sales SELECT
    i, i * 7 % 211, i * 31 % 5003, 1 + i * 13 % 9, (i * 7919 % 100003) / 100.0,
    (i % 5) / 10.0, nullif(i * 3 % 6, 0), 'region ' || (i * 17 % 11), iif(i % 3, 'shop', 'web'),
    date('2015-01-01', '+' || (i * 37 % 3650) || ' days'), 'customer ' || (i * 101 % 50021),
    iif(i % 4, NULL, 'gift')
FROM n;
"""
_ORDERS = """
PRAGMA journal_mode = OFF;
CREATE TABLE customers (
    id INTEGER PRIMARY KEY, name TEXT, region TEXT, segment TEXT, email TEXT, since DATE,
    credit REAL, age INTEGER
);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, customer INTEGER, store INTEGER, price REAL, channel TEXT, sold_on TEXT
);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5003)
INSERT INTO customers SELECT
    i, 'customer ' || i, 'region ' || (i * 17 % 11), iif(i % 3, 'retail', 'trade'),
    'customer' || i || '@example.com', date('2010-01-01', '+' || (i % 3650) || ' days'),
    (i % 977) / 2.0, nullif(i % 70, 0)
FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
INSERT INTO orders SELECT
    i, 1 + i * 101 % 5003, i * 7 % 11, (i * 7919 % 100003) / 100.0, iif(i % 3, 'shop', 'web'),
    date('2015-01-01', '+' || (i * 37 % 3650) || ' days')
FROM n;
"""


def orders_domain(data: Path, name: str, database: Path, rows: int) -> None:
    """A database of orders and their customers, and a pack whose one universe joins the two."""
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(_ORDERS.format(rows=rows))
    universe = Universe(
        id="orders",
        vocabulary="slot",
        sources=tuple(Source(table=t, alias=t, prefix=t) for t in ("orders", "customers")),
        joins=(("orders.customer", "customers.id"),),
    )
    write_pack(data / name, Manifest(name=name, database=str(database)), universes=[universe])


def sales_database(path: Path, rows: int) -> Path:
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(_SALES.format(rows=rows))
    return path


def sales_domain(data: Path, name: str, database: Path, tools: int) -> None:
    """A pack with one universe over the whole table, and indexed look-ups as its REST tools."""
    endpoints = (
        Endpoint(
            name=f"get_price_{number}",
            path=f"price_{number}",
            description="Get the price of one sale, before any discount, from the sale's id.",
            parameters=(Parameter(name="id", type="integer", description="The sale's id."),),
            sql="SELECT price FROM sales WHERE id = :id",
            shape=Fields({"price": Cell()}),
            empty={"price": []},
        )
        for number in range(tools)
    )
    universe = Universe(id="sales", vocabulary="slot", sources=(Source(table="sales", alias=""),))
    manifest = Manifest(name=name, database=str(database))
    write_pack(data / name, manifest, endpoints=endpoints, universes=[universe])
