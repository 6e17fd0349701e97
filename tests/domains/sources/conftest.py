import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg
import pytest

from tests.domains.sources.compiling import PASSWORD, Compiler


@pytest.fixture
def compiler(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Compiler(tmp_path, monkeypatch, capsys)


@pytest.fixture(scope="session")
def server():
    """A PostgreSQL server on a socket of its own, which asks for a password."""
    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    initdb = shutil.which("initdb", path=os.pathsep.join(folders))
    assert initdb, "Install PostgreSQL, and put its initdb on the PATH."
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, check=True, cwd=folder, user=user, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "-Uowner",
            "-Ascram-sha-256",
            "--pwfile=password",
            "-EUTF8",
            "--no-locale",
            "-N",
        )
        options = (
            f"-k {folder} -h '' -F -c TimeZone=Asia/Tokyo -c DateStyle=German -c log_statement=all"
        )
        run("pg_ctl", "start", "--wait", "--log", "log", "-o", options)
        yield Path(folder)
        run("pg_ctl", "stop", "--mode", "immediate")


_numbers = count()


@pytest.fixture
def postgres(server):
    """Makes a database from a script, and gives its URL."""

    def create(script):
        url, name = f"postgresql://owner:{PASSWORD}@/{{}}?host={server}", f"db{next(_numbers)}"
        with psycopg.connect(url.format("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        with psycopg.connect(url.format(name)) as connection:
            connection.execute(script)
        return url.format(name)

    return create
