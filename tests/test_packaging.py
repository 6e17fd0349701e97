"""Install the project afresh, as users with other machines and versions would, and use it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from itertools import count
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

pytestmark = pytest.mark.packaging

ROOT = Path(__file__).parent.parent
UV = [sys.executable, "-m", "uv"]
WHEELS_ONLY = ["--only-binary", ":all:"]
LOCK = ROOT / "requirements.lock"
PIN = re.compile(r"^\S+==\S+", re.MULTILINE)
PINNED = ["--constraint", LOCK]
SEARCH = """
from domains.catalog import open_domain
print(open_domain("european_football").index.search("", "the Toffees", 1)[0]["id"])
"""
REWARD = """
import sys, vakra_mcp
env = vakra_mcp.Env("european_football", data=sys.argv[1])
env.reset("a5c1a035a53c-rest")
env.call("get_team_stadium", {"team_name": "Dundee United"})
print(env.submit("ANSWER: Tannadice Park").reward)
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def from_wheel(folder):
    run(*UV, "build", "--quiet", "--out-dir", folder / "dist", ROOT)
    run(*UV, "venv", "--quiet", "--python", sys.executable, folder / "venv")
    run(*UV, "pip", "install", "--quiet", "-p", folder / "venv", *folder.glob("dist/*.whl"))


def from_git(folder):
    run(sys.executable, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", "--quiet", "--no-compile", f"git+{ROOT.as_uri()}")


async def play_the_example(server):
    async with Client(server) as client:

        async def call(tool, **arguments):
            return json.loads((await client.call_tool(tool, arguments)).content[0].text)

        await call("start_task", task_id="486ea46224d1")
        table = await call("get_data", tool_universe_id="486ea46224d1")
        for key, value in {"play_speed": 31, "play_dribble": 53, "play_passing": 32}.items():
            table = await call(
                "select_data_equal_to", data_label=table["handle"], key_name=key, value=value
            )
        [team] = await call("get_team_name", data_label=table["handle"], n=1)
        await call("submit_answer", answer=team)
        return team


@pytest.mark.parametrize("install", [from_wheel, from_git])
def test_an_install_works_outside_the_checkout(install, tmp_path):
    install(tmp_path)
    scripts, data = tmp_path / "venv/bin", ["--data", str(tmp_path / "data")]
    server = StdioServerParameters(
        command=str(scripts / "vakra-mcp"),
        args=["--domain", "european_football", *data],
        cwd=tmp_path,
    )
    assert anyio.run(play_the_example, server) == "FC Barcelona"

    report = run(
        scripts / "vakra-eval", "traces", "--json", "--html", "r.html", *data, cwd=tmp_path
    )
    assert [episode["verdict"] for episode in json.loads(report)["episodes"]] == ["pass"]
    assert "486ea46224d1" in (tmp_path / "r.html").read_text()
    assert "european_football" in run(scripts / "vakra-domains", "list", *data, cwd=tmp_path)
    assert "--strategy" in run(scripts / "vakra-run", "--help", cwd=tmp_path)
    assert run(scripts / "python", "-c", REWARD, tmp_path / "data", cwd=tmp_path) == "1.0\n"
    assert not list(tmp_path.glob("venv/lib/*/site-packages/torch"))


@pytest.fixture(scope="module")
def dry_run():
    """Find a wheel of each pin for another machine. The index is asked once, since that is slow."""
    compile = [*UV, "pip", "compile", "--quiet", "--no-config"]
    everywhere = ["--universal", "--python-version", "3.11", "--extra", "dev", "--extra", "dask"]
    needed = run(*compile, ROOT / "pyproject.toml", *everywhere, *PINNED)
    assert set(PIN.findall(needed)) == set(PIN.findall(LOCK.read_text())), "run 'make lock'"

    def resolve(python, platform, macos=""):
        target = ["--python-version", python, "--python-platform", platform]
        return subprocess.run(
            [*compile, LOCK, "--no-deps", "--offline", *WHEELS_ONLY, *target],
            env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos},
            capture_output=True,
            text=True,
        )

    return resolve


@pytest.mark.parametrize(
    ("platform", "macos", "newest"),
    [
        ("x86_64-manylinux_2_28", "", 14),
        ("aarch64-manylinux_2_28", "", 14),
        ("x86_64-pc-windows-msvc", "", 14),
        ("aarch64-apple-darwin", "14.0", 14),
        ("aarch64-apple-darwin", "13.0", 13),
        ("x86_64-apple-darwin", "13.0", 13),
    ],
)
def test_the_lock_resolves(dry_run, platform, macos, newest):
    for minor in range(11, newest + 1):
        done = dry_run(f"3.{minor}", platform, macos=macos)
        assert done.returncode == 0, done.stderr


def assert_works(folder, python, *options):
    """Install, and then run the demo, a search, the report page and every command."""
    run(*UV, "venv", "--quiet", "--python", python, folder / "venv")
    wheels = [*WHEELS_ONLY, "--no-binary", "vakra-mcp"]
    run(*UV, "pip", "install", "--quiet", "-p", folder / "venv", *wheels, *options, ROOT)
    scripts = folder / "venv/bin"
    there = {"cwd": folder, "env": os.environ | {"VAKRA_DATA": str(folder / "data")}}
    verdicts = []
    for interpreter in (sys.executable, scripts / "python"):
        run(interpreter, ROOT / "examples/demo.py", **there)
        evaluate = ["-m", "evaluator", "traces/demo", "--json", "--html", "report.html"]
        episodes = json.loads(run(interpreter, *evaluate, **there))["episodes"]
        verdicts.append(sorted((e["task_id"], e["verdict"], e["stage"]) for e in episodes))
        shutil.rmtree(folder / "data")  # so that each compiles the sample itself
    assert verdicts[0] == verdicts[1] != []
    assert run(scripts / "python", "-c", SEARCH, **there) == "club-everton\n"
    for name in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]:
        assert "Usage" in run(scripts / name, "--help", **there)


def test_the_lowest_declared_versions_work(tmp_path):
    assert_works(tmp_path, sys.executable, "--resolution", "lowest-direct")
    assert list(tmp_path.glob("venv/lib/*/site-packages/numpy-1.*"))


def test_the_newest_python_that_resolves_works(dry_run, tmp_path):
    fails = (n for n in count(12) if dry_run(f"3.{n}", "x86_64-manylinux_2_28").returncode)
    version = f"3.{next(fails) - 1}"
    assert f"Python 3.11 to {version}" in (ROOT / "docs/developing.md").read_text()
    folder = ROOT / f".cache/python-{version}"
    if not (folder / "bin/python").exists():
        create = ["create", "--quiet", "--yes", "--prefix", folder, "--channel", "conda-forge"]
        run("micromamba", *create, f"python={version}")
    assert_works(tmp_path, folder / "bin/python", *PINNED)
