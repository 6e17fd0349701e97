import json
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

from domains.catalog import open_domain
from domains.toolbox import Toolbox

# Each round adds a question, and is acknowledged once it is compiled.
COMPILE_FOR_EVER = """
import itertools, json, pathlib, sys
from domains.compiler import compile_domain
folder = pathlib.Path(sys.argv[1])
for count in itertools.count(1):
    questions = [
        {"question": f"What is {n} doubled?", "sql": f"SELECT twice FROM t WHERE n = {n}"}
        for n in range(count)
    ]
    (folder / "q.json").write_text(json.dumps(questions))
    compile_domain(
        "doubles", database=folder / "t.sqlite", questions=folder / "q.json",
        folder=folder / "doubles", generate=False,
    )
    print(count, flush=True)
"""


def test_a_compile_killed_at_any_moment_leaves_the_last_acknowledged_pack_or_the_next(tmp_path):
    with closing(sqlite3.connect(tmp_path / "t.sqlite")) as connection, connection:
        connection.execute("CREATE TABLE t (n INTEGER, twice INTEGER)")
        connection.executemany("INSERT INTO t VALUES (?, ?)", [(n, n * 2) for n in range(500)])
    moments = random.Random(1)
    for _ in range(5):
        command = [sys.executable, "-c", COMPILE_FOR_EVER, tmp_path]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            first = process.stdout.readline()
            time.sleep(moments.uniform(0, 0.1))
            process.kill()
            acknowledged = json.loads((first + process.stdout.read()).split()[-1])

        domain = open_domain("doubles", tmp_path)
        keys = domain.pack.task_keys(2)
        assert len(keys) in (acknowledged, acknowledged + 1)
        [call] = domain.pack.gold(keys[-1]).calls
        result = Toolbox(domain, 2).call(call.name, call.arguments)
        assert list(result.value.values()) == [[(len(keys) - 1) * 2]]
