import hashlib
import json
import os

import pytest

from domains.catalog import open_pack
from domains.published.records.files import CAPABILITY_FOLDERS
from domains.published.topics import SERVERS
from tests.domains.published import zoo
from tests.mcp_server.harness import Pipe, running
from tests.upstream.desk import Desk

# A made-up server in the place of IBM's, with two of the helpdesk's tools.
SOURCE = '''
raise SystemExit("an import must not run this")

@mcp.tool()
def get_city(name: str):
    """Where someone lives."""

@mcp.tool()
def list_tickets(owner: str, status: Optional[List[str]] = None, limit: int = 10): ...

def helper(other: Thing): ...
'''


def test_it_is_imported_with_all_the_others_then_played_scored_and_exported(tmp_path):
    desk = Desk(tmp_path)
    repo = zoo.write_checkout(tmp_path / "repo")
    zoo.write(repo / SERVERS["bpo"], SOURCE)
    city = zoo.call("get_city", name="Ann Lee")
    gold = {"query": "Where?", "answer": "Paris"}
    gold["sequence"] = {"tool_call": [city], "tool_response": ["Paris"]}
    for split, side, record in (
        ("test", "input", zoo.asked("t1", "Where?")),
        ("train", "output", {"uuid": "g1", "output": [gold]}),
    ):
        path = tmp_path / "dataset" / split / CAPABILITY_FOLDERS[3] / side / "bpo.json"
        zoo.write(path, [record | {"domain": "bpo"}])
    done = desk.run("domains", "import", "all", "--repo", repo, "--dataset", tmp_path / "dataset")
    assert "vakra-mcp --domain bpo" in done.stdout and done.returncode == 0, done.stderr
    first, second = open_pack("bpo", desk.data).manifest.upstream_tools
    assert first["description"] == "Where someone lives."
    assert second["inputSchema"]["required"] == ["owner"]
    assert second["inputSchema"]["properties"]["limit"] == {"type": "integer", "default": 10}

    with desk.serving("--domain", "bpo") as server:
        for task in ("t1", "g1"):
            server.call("start_task", task_id=task)
            server.call("get_city", name="Ann Lee")
            server.call("submit_answer", answer="Paris")
    assert [e["verdict"] for e in desk.evaluate("--tasks", "train")["episodes"]] == ["pass"]
    desk.evaluate("--tasks", "test", "--export", tmp_path / "out")
    [record] = json.loads((tmp_path / "out" / CAPABILITY_FOLDERS[3] / "bpo.json").read_text())
    assert (record["uuid"], record["output"][0]["sequence"]) == ("t1", {"tool_call": [city]})


@pytest.mark.slow
def test_the_recorded_calls_give_their_results_through_us(upstream, test_data, tmp_path):
    if not (command := os.environ.get("VAKRA_BPO_SERVER")):
        pytest.skip("set VAKRA_BPO_SERVER to the command of docs/benchmark.md")
    zoo.run(tmp_path / "data", "bpo", repo=upstream, databases=test_data / "data/databases")
    lines = (test_data / "benchmark/recordings/bpo_calls.jsonl").read_text().splitlines()
    options = ["--domain", "bpo", "--data", tmp_path / "data", "--traces", tmp_path, "--bare"]
    different = []
    with running(*options, "--upstream", command) as process:
        server = Pipe(process)
        assert len(server.ask("tools/list", {})["tools"]) == 32
        for call in map(json.loads, lines):
            result = server.call(call["tool"], **call["arguments"])
            text = result["content"][0]["text"] if result["content"] else ""
            digest, structured = hashlib.sha256(text.encode()), result.get("structuredContent")
            ours = {
                "response_text": text[:2_000] if call.get("truncated") else text,
                "response_sha256": digest.hexdigest(),
                "is_error": result["isError"],
                "content_blocks": len(result["content"]),
                "structured_keys": structured and list(structured),
            }
            if any(call.get(name, value) != value for name, value in ours.items()):
                different.append((call, ours))
        process.stdin.close()
        assert process.stderr.read() == b""  # so the imported tool list is the server's
    assert (len(lines), different) == (223, [])
