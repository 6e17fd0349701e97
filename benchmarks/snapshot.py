"""Compile a table of 100,000 rows and one of a million from each kind of source.

    python -m benchmarks.snapshot [--postgres URL]

The URL is that of an empty database, in which the table `sale` is made. Linux only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

SIZES = (100_000, 1_000_000)
SALES = """
SELECT n AS id, n * 7919 % 50000 AS buyer, md5(n::text) AS reference, 'town ' || n % 500 AS town,
       (n % 99991 / 100.0)::decimal(8, 2) AS amount, n % 3 = 0 AS paid,
       date '2020-01-01' + (n % 1500)::int AS day,
       timestamp '2020-01-01' + n * interval '97 seconds' AS sold
FROM generate_series(1::bigint, {}) AS numbers(n)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres")
    url = parser.parse_args().postgres
    sources = {"CSV": "sale.csv", "Parquet": "sale.parquet", "DuckDB": "store.duckdb"}
    print(f"{'Source':12}{'Rows':>10}{'Seconds':>9}{'CPU':>7}{'Peak MB':>9}")
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            # In a process of its own, as a child's peak memory starts at its parent's.
            maker = get_context("spawn").Process(target=make, args=(Path(folder), size, url))
            maker.start()
            maker.join()
            for name, db in (sources | ({"PostgreSQL": url} if url else {})).items():
                seconds, cpu, peak = measure(folder, name, db)
                print(f"{name:12}{size:10,}{seconds:9.1f}{cpu:7.1f}{peak:9.0f}", flush=True)


def make(folder: Path, size: int, url: str | None) -> None:
    import duckdb
    import psycopg

    (folder / "q.csv").write_text(
        "question,sql\nHow many sales are there?,SELECT count(*) FROM sale"
    )
    with duckdb.connect(folder / "store.duckdb") as connection:
        connection.execute(f"CREATE TABLE sale AS {SALES.format(size)}")
        for suffix in ("csv", "parquet"):
            connection.execute(f"COPY sale TO '{folder}/sale.{suffix}'")
    if url:
        with psycopg.connect(url) as server:
            if size != SIZES[0]:
                server.execute("DROP TABLE sale")
            server.execute(f"CREATE TABLE sale AS {SALES.format(size)}; ANALYZE sale")


def measure(folder: str, name: str, db: str) -> tuple[float, float, float]:
    command = [sys.executable, "-m", "domains", "compile", name, "--db", db]
    start = time.monotonic()
    process = subprocess.Popen(
        [*command, "--questions", "q.csv", "--data", "data"], cwd=folder, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The compile from {name} failed.")
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


if __name__ == "__main__":
    main()
