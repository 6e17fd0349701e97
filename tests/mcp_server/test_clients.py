"""One whole episode through each kind of client. `make test-clients` installs the outside ones."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.mcp_server.harness import (
    SERVER,
    Agent,
    attempts,
    read_banner,
    running,
    solve_the_example,
    verdicts,
)

ROOT = Path(__file__).parents[2]
INSTALLED = ROOT / ".cache" / "clients"
SCRIPTS = Path(__file__).with_name("clients")
PYTHON_1 = [INSTALLED / "python/bin/python", SCRIPTS / "python_sdk_1.py"]
EXAMPLE = [sys.executable, ROOT / "examples" / "own_agent.py"]
PASSED = ("486ea46224d1", "pass")


def run(*command, cwd=None):
    node = {
        "PATH": f"{INSTALLED}/node/bin:{INSTALLED}/node_modules/.bin:{os.environ['PATH']}",
        "NODE_PATH": str(INSTALLED / "node_modules"),
    }
    done = subprocess.run(
        command, env=os.environ | node, cwd=cwd, capture_output=True, text=True, timeout=180
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def options(data, traces):
    return ["--domain", "european_football", "--data", str(data), "--traces", str(traces)]


@pytest.fixture(scope="module")
def url(football, data, tmp_path_factory):
    with running(*options(data, tmp_path_factory.mktemp("traces")), "--port", 0) as process:
        yield read_banner(process)[1]["url"]


def assert_every_episode_passed(receipt):
    found = verdicts(receipt["evaluate"])
    assert found and set(found) == {PASSED}


@pytest.mark.clients
@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize(
    "client",
    [
        pytest.param([*PYTHON_1, "sdk"], id="python-1"),
        pytest.param([*PYTHON_1, "langchain"], id="langchain"),
        pytest.param(["node", SCRIPTS / "typescript_sdk.cjs"], id="typescript"),
    ],
)
def test_an_outside_client_passes(client, transport, url, data, traces):
    target = [url] if transport == "http" else [*SERVER, *options(data, traces)]
    assert_every_episode_passed(json.loads(run(*client, *target).stdout))


@pytest.mark.clients
@pytest.mark.anyio
@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_the_python_sdk_2_passes(mode, transport, url, data, traces):
    command = StdioServerParameters(command=SERVER[0], args=[*SERVER[1:], *options(data, traces)])
    async with Client(url if transport == "http" else command, mode=mode) as client:
        receipt = await solve_the_example(Agent(client).call)
    assert_every_episode_passed(receipt)


@pytest.mark.anyio
async def test_a_client_that_lists_once_and_keeps_40_tools_passes(serve, football, data):
    async with serve("european_football", data=data, compact=True) as agent:
        kept = (await agent.tools())[:40]

        async def call(tool, **arguments):
            if tool in kept:
                return await agent.call(tool, **arguments)
            assert "call_tool" in kept
            return await agent.call("call_tool", name=tool, arguments=arguments)

        receipt = await solve_the_example(call)
    assert verdicts(receipt["evaluate"]) == [PASSED]


@pytest.mark.clients
@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_inspector_finds_nothing_to_say_of_our_schemas(url, era):
    inspector = ["mcp-inspector", "--cli", url, "--transport", "http", "--protocol-era", era]
    done = run(*inspector, "--method", "tools/list", "--strict")
    assert len(json.loads(done.stdout)["tools"]) > 130
    assert done.stderr == ""


@pytest.mark.clients
def test_the_inspector_passes_the_compact_list(football, data, traces):
    with running(*options(data, traces), "--compact", "--port", 0) as process:
        inspector = ["mcp-inspector", "--cli", read_banner(process)[1]["url"]]
        done = run(*inspector, "--transport", "http", "--method", "tools/list", "--strict")
    assert (len(json.loads(done.stdout)["tools"]), done.stderr) == (4, "")


@pytest.mark.clients
@pytest.mark.parametrize(
    "scenario",
    [
        # The others call tools, prompts or resources that only the suite's own server has.
        "server-initialize",
        "ping",
        "tools-list",
        "prompts-list",
        "dns-rebinding-protection",
        "server-sse-multiple-streams",
    ],
)
def test_conformance(url, scenario, tmp_path):
    done = run("conformance", "server", "--url", url, "--scenario", scenario, cwd=tmp_path)
    assert ", 0 failed" in done.stdout and "Passed: 0/" not in done.stdout


@pytest.mark.parametrize(("given", "capability"), [([], 2), (["--capability", "1"], 1)])
def test_the_example_agent_plays_and_says_how_to_evaluate(
    football, data, tmp_path, monkeypatch, given, capability
):
    monkeypatch.setenv("VAKRA_DATA", str(data))
    monkeypatch.setenv("VAKRA_TRACES", str(tmp_path / "mine"))
    command = run(*EXAMPLE, *given, cwd=tmp_path).stdout.splitlines()[-1]
    played = [(t.episode.capability, len(t.calls)) for t in attempts(tmp_path / "mine")]
    assert played == [(capability, 3)] * 5
    found = verdicts(command)
    assert len(found) == 5 and {verdict for _, verdict in found} <= {"pass", "fail"}


def test_the_example_agent_passes_on_the_servers_complaint(data, tmp_path):
    command = [*EXAMPLE, "--data", data, "--domain", "nope"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=180)
    assert done.returncode == 1
    assert "No domain 'nope'" in done.stderr and "Traceback" not in done.stderr
