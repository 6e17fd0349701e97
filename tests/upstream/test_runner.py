import json
import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from tests.runner.scripted import ScriptedModel, calls, reply, says, tool_call
from tests.upstream.desk import SECRET, is_gone
from tests.upstream.helpdesk import PROTOCOL_ERROR, RESULTS
from vakra_common.llm_responses import responses_request

AGENT = """
import json, os
from pathlib import Path

import anyio
from mcp import Client, MCPError

HERE = Path(__file__).parent


async def play(task):
    seen = {"environment": dict(os.environ)}
    for number, mode in enumerate(("legacy", "auto"), 1):
        async with Client(task.url, mode=mode) as client:
            for kind in %r:
                result = await client.call_tool("give", {"kind": kind})
                seen[f"{mode} {kind}"] = result.model_dump(by_alias=True, exclude_unset=True)
            try:
                await client.call_tool("give", {"kind": "protocol_error"})
            except MCPError as error:
                seen[mode] = error.error.model_dump()
            async with anyio.create_task_group() as group:
                group.start_soon(client.call_tool, "give", {"kind": "wait"})
                await logged('"wait"', number)
                group.cancel_scope.cancel()
            await logged('"cancelled"', number)
    (HERE / "seen.json").write_text(json.dumps(seen))
    return "ANSWER: Paris"


async def logged(text, times):
    with anyio.fail_after(20):
        while (HERE / "log").read_text().count(text) < times:
            await anyio.sleep(0.05)
"""


@pytest.fixture
def model():
    with closing(ScriptedModel()) as model:
        yield model


def run(desk, *options):
    return desk.run("runner", "--traces", desk.traces, "--upstream", desk.command, *options)


def baseline(desk, model, tasks):
    player = ["--model", "m", "--base-url", model.url]
    done = run(desk, "--domain", "desk", "--tasks", tasks, *player)
    assert done.returncode == 0, done.stderr
    return done


def test_the_baseline_is_shown_every_kind_of_result_and_goes_on_after_errors(desk, model):
    desk.change(tools={"get_phone": None})
    kinds = [*RESULTS, "protocol_error", "death"]
    asked = [tool_call("give", {"kind": kind}) for kind in kinds]
    model.play(
        reply({"content": None, "tool_calls": asked}, "tool_calls"),
        calls("get_city", {"name": "Ann Lee"}),
        says("ANSWER: Paris"),
    )
    done = baseline(desk, model, "city")
    *results, media = model.requests[1]["messages"][2:]
    told = dict(zip(kinds, (message["content"] for message in results), strict=True))
    assert "917" in told["structured"] and "naïve 😀" in told["resources"]
    assert (told["nothing"], told["protocol_error"]) == ("", "Quota used up.")
    assert media["content"][1:3] == [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,aGVsbG8="}},
        {"type": "input_audio", "input_audio": {"data": "aGVsbG8=", "format": "wav"}},
    ]
    assert responses_request({"messages": [media]})["input"][0]["content"][1] == {
        "type": "input_image",
        "image_url": "data:image/png;base64,aGVsbG8=",
    }
    assert done.stderr.count("gone: get_phone") == 1
    assert [episode["verdict"] for episode in desk.evaluate()["episodes"]] == ["pass"]
    assert SECRET not in done.stdout + done.stderr and SECRET.encode() not in desk.stored_bytes()
    assert all(map(is_gone, desk.logged("started")))


def test_an_own_agent_gets_results_errors_and_cancellation_but_not_the_command(desk):
    (desk.folder / "agent.py").write_text(AGENT % list(RESULTS))
    done = run(
        desk, "--domain", "desk", "--tasks", "city", "--agent", desk.folder / "agent.py:play"
    )
    assert "1 answered" in done.stdout, done.stderr
    seen = json.loads((desk.folder / "seen.json").read_text())
    assert SECRET not in str(seen)
    for kind, result in RESULTS.items():
        assert seen[f"legacy {kind}"] == {"isError": False, **result}
        assert seen[f"auto {kind}"]["content"] == result["content"]
    assert seen["legacy"] == seen["auto"] == PROTOCOL_ERROR


def test_a_repair_repeats_a_call_that_may_write_only_when_allowed(desk, model):
    model.script = lambda request: says("ANSWER: " + request["messages"][-1]["content"][-7:-1])
    baseline(desk, model, "close")
    results = desk.folder / "results.json"
    results.write_text(json.dumps(desk.evaluate()))
    refused = run(desk, "--repair", results, "--base-url", model.url)
    assert refused.returncode == 2 and "not marked read-only: close_ticket" in refused.stderr
    assert desk.logged("tool") == []
    done = run(desk, "--repair", results, "--base-url", model.url, "--allow-writes")
    assert done.returncode == 0 and desk.logged("tool") == ["close_ticket"]
    repairs = desk.evaluate()["repair_episodes"]
    assert {e["repair_of"]["control"]: e["verdict"] for e in repairs} == {
        False: "pass",
        True: "fail",
    }


def test_an_episode_becomes_an_entry_without_its_detours(desk, model):
    model.play(
        calls("list_files", {}),
        calls("get_person", {"who": "Cy Dunn"}),
        calls("get_person", {"name": "Cy Dunn", "verbose": 1}),
        calls("close_ticket", {"ticket": "T-103"}),
        calls("get_phone", {"person_id": "e-31"}),
        says("I found it.\nANSWER: 555-0131"),
    )
    baseline(desk, model, "new")
    [entry] = yaml.safe_load(desk.run("evaluator", desk.traces, "--as-questions").stdout)[
        "questions"
    ]
    assert entry == {
        "id": "new",
        "question": "What is the phone number of Cy Dunn?",
        "steps": [
            {"call": "get_person", "arguments": {"name": "Cy Dunn"}},
            {
                "call": "close_ticket",
                "arguments": {"ticket": "T-103"},
                "response": "Closed T-103 with the receipt R-9042.",
            },
            {"call": "get_phone", "arguments": {"person_id": "e-31"}},
        ],
        "answer": "555-0131",
    }
    assert desk.compile([entry]).problems == [] and desk.logged("tool").count("close_ticket") == 1


def test_the_option_stays_on_this_machine_and_is_not_ignored(desk, model):
    player = ["--model", "m", "--base-url", model.url]
    for options, expected in (
        (["--domain", "desk", "--scheduler", "127.0.0.1:1"], "not sent to other machines"),
        (["--domain", "desk", "--upstream", f"sh -c 'echo error: {SECRET} >&2'"], "exited with"),
    ):
        done = run(desk, *player, *options)
        assert done.returncode == 2 and expected in done.stderr and SECRET not in done.stderr


def test_the_guide_leads_from_a_server_to_a_report(tmp_path, model):
    page = (Path(__file__).parents[2] / "docs/upstream.md").read_text()
    guide = page.partition("\n## The questions file\n")[0]

    def script(request):
        question, last = request["messages"][0]["content"], request["messages"][-1]
        if last["role"] != "tool":
            return calls("find_order", {"customer": "Ann" if "Ann" in question else "Bob"})
        found = json.loads(last["content"])
        if "status" in found:
            return says(f"ANSWER: {found['status']}")
        if "Ann" in question:
            return calls("track_parcel", {"parcel": found["parcel"]})
        return says(f"ANSWER: {found['item']}")

    model.script = script
    commands = "".join(re.findall(r"(?s)```sh\n(.*?)```", guide))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", commands.replace("http://localhost:11434/v1", model.url)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "VAKRA_DATA": str(tmp_path / "data")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    [shown] = re.findall(r"(?s)```yaml\n(.*?)```", guide)
    assert (tmp_path / "gold.yaml").read_text().startswith(shown)
    assert re.search(r"(?i)pass\w*\D+2\b|2 of 2", done.stdout), done.stdout
    assert "What did Bob order?" in (tmp_path / "report.html").read_text()
