"""A saved draft is compiled only on the data that it was made from."""

import sqlite3
from contextlib import closing

import pytest

from domains.compiler import compile_domain
from domains.compiler.digests import digests
from domains.compiler.schema import Schema
from domains.drafts import save_draft
from tests.domains.compiler.shop import create
from tests.domains.drafts import studio
from tests.domains.drafts.test_command import printed_command, run
from vakra_common.errors import InputError

TABLE = "CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 'x'), (2, NULL), (2, NULL);"


@pytest.mark.parametrize(
    ("change", "is_same"),
    [
        ("VACUUM", True),
        ("CREATE INDEX i ON t (b, a); CREATE TABLE other (n)", True),
        ("UPDATE t SET rowid = -rowid, a = a * 1.0", True),
        ("CREATE TABLE u AS SELECT b, a FROM t; DROP TABLE t; ALTER TABLE u RENAME TO t", True),
        ("UPDATE t SET b = 'X' WHERE a = 1", False),
        ("UPDATE t SET b = '' WHERE a = 2", False),
        ("UPDATE t SET a = 3 - a WHERE rowid < 3", False),
        ("DELETE FROM t WHERE rowid = 3", False),
        ("DROP TABLE t; CREATE TABLE other (n)", False),
    ],
)
def test_only_the_rows_count(tmp_path, change, is_same):
    before, after = (
        digests(Schema(create(tmp_path / name, script)), ["t"])
        for name, script in (("before", TABLE), ("after", TABLE + change))
    )
    assert (before == after) == is_same


def test_a_changed_sqlite_file_is_refused(tmp_path):
    database = studio.create(tmp_path / "studio.sqlite")
    questions, _ = save_draft("studio", database, data=tmp_path, size=5)
    table = Schema(database).own_tables[0]
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(
            f'DELETE FROM "{table}" WHERE rowid = (SELECT max(rowid) FROM "{table}")'
        )
    with pytest.raises(InputError, match=f"was drafted, in {table}, so .* draft again"):
        compile_domain("studio", database=database, questions=questions, folder=tmp_path / "studio")


def test_a_changed_source_is_refused_and_its_old_snapshot_still_compiles(tmp_path):
    names = (f"{one} {other}" for one in studio.FIRST[:5] for other in studio.SECOND[:8])
    rows = [f"{name},{studio.MOODS[n % 6]},{100 + n * 37 % 90}" for n, name in enumerate(names)]

    def export(rows):
        (tmp_path / "songs .csv").write_text("\n".join(["name,mood,duration_seconds", *rows]))

    export(rows)
    again = printed_command(run(tmp_path, "compile", "songs", "--db", "songs .csv", "--draft", "5"))
    export(rows[1:])
    refused = run(tmp_path, *again)
    assert (refused.returncode, "The data has changed" in refused.stderr) == (2, True)
    [snapshot] = tmp_path.glob("data/songs/snapshots/*/*.sqlite")
    (tmp_path / "copy.sqlite").write_bytes(snapshot.read_bytes())
    assert run(tmp_path, *again, "--db", "copy.sqlite").returncode == 0
    export(rows[::-1])
    assert run(tmp_path, *again).returncode == 0
