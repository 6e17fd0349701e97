"""Install the project afresh, both ways, and use it from outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

pytestmark = pytest.mark.packaging

ROOT = Path(__file__).parent.parent
UV = [sys.executable, "-m", "uv"]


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
    assert not list(tmp_path.glob("venv/lib/*/site-packages/torch"))
