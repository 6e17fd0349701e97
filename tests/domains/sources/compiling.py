"""Run `vakra-domains compile` in a folder, and look at what it made."""

import json
import sqlite3
import sys
from contextlib import closing
from types import SimpleNamespace

import duckdb
import pytest

from domains.cli import main
from domains.pack import Pack

PASSWORD = "s3cr3t-Word"
ANY_QUESTION = {"question": "What is one and one?", "sql": "SELECT 1 + 1", "dialect": "sqlite"}


def duckdb_file(path, script):
    with duckdb.connect(path) as connection:
        connection.execute(script)
    return path


class Compiler:
    def __init__(self, folder, monkeypatch, capsys):
        self.folder, self._monkeypatch, self._capsys = folder, monkeypatch, capsys

    def run(self, *arguments):
        command = ["vakra-domains", *map(str, arguments), "--data", str(self.folder / "data")]
        self._monkeypatch.setattr(sys, "argv", command)
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = self._capsys.readouterr()
        return SimpleNamespace(status=stop.value.code or 0, out=out, err=err)

    def __call__(self, db, *entries, options=(), status=0):
        """Entries are dictionaries, or bare SQL. Each one's id is its row."""
        entries = [
            {
                "id": n,
                **({"question": f"List in order, for {e}", "sql": e} if isinstance(e, str) else e),
            }
            for n, e in enumerate(entries or [ANY_QUESTION], 1)
        ]
        (self.folder / "q.json").write_text(json.dumps(entries))
        done = self.run("compile", "shop", "--db", db, "--questions", "q.json", "--json", *options)
        assert done.status == status, done.err
        problems = json.loads(done.out)[0]["problems"] if done.out else []
        done.refused = {p["where"]: p["reason"] for p in problems if p["missing"] != "chain"}
        return done

    def files(self, **contents):
        """Compile a folder of CSV files."""
        return self(self.write(**contents))

    def write(self, **contents):
        (self.folder / "files").mkdir(exist_ok=True)
        for name, content in contents.items():
            raw = content if isinstance(content, bytes) else content.encode()
            (self.folder / f"files/{name}.csv").write_bytes(raw)
        return "files"

    @property
    def pack(self):
        return Pack(self.folder / "data/shop")

    def answer(self, row):
        pack = self.pack
        return pack.gold(
            next(k for k in pack.task_keys(2) if k.id in (f"{row}", f"{row}-rest"))
        ).answer

    def rows(self, sql):
        with closing(sqlite3.connect(self.pack.database_path)) as connection:
            return connection.execute(sql).fetchall()

    def types(self, table):
        return dict(self.rows(f"SELECT name, type FROM pragma_table_info('{table}')"))

    def declared_keys(self):
        tables = "FROM sqlite_master t, {}(t.name) c WHERE t.type = 'table'"
        primary = f"SELECT t.name || '.' || c.name {tables.format('pragma_table_info')} AND pk"
        link = """t.name || '.' || "from" || ' -> ' || "table" || '.' || "to" """
        foreign = f"SELECT {link} {tables.format('pragma_foreign_key_list')}"
        return {key for (key,) in self.rows(f"{primary} UNION {foreign}")}
