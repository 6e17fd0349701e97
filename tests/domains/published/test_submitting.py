"""docs/submitting.md, run as written but for the installation, the token and the addresses."""

import json
import os
import re
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from domains.published.importing.checkout import COMMIT
from tests.domains.published import zoo
from tests.domains.published.loopback_hub import GATED, TOKEN, LoopbackHub, files_of
from tests.runner.scripted import ScriptedModel, calls, says

PAGE = (Path(__file__).parents[3] / "docs/submitting.md").read_text()
GUIDE = PAGE[PAGE.index("\n## Get access") :]
TEST_SPLIT = {
    ("test", 1, "input"): [zoo.asked("u-slot", "Which animals are there?")],
    ("test", 2, "input"): [zoo.asked("a", "Where is Cy?"), zoo.asked("b", "Where is Cy now?")],
    ("test", 3, "input"): [zoo.asked("c", "In which pen is Cy?")],
    ("test", 4, "input"): [zoo.asked("d", "Who is heavy?", "Where?", policy=zoo.NO_DOCUMENTS)],
}


def keeper(request):
    tools = [tool["function"]["name"] for tool in request["tools"]]
    if request["messages"][-1]["role"] == "tool" or "get_pen" not in tools:
        return says("ANSWER: 2")
    return calls("get_pen", {"name": "Cy"})


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("entrant")
    zoo.write_checkout(folder / f"data/.published/vakra-{COMMIT[:12]}")  # as git leaves it
    with closing(LoopbackHub(folder / "hub")) as hub, closing(ScriptedModel()) as model:
        files = files_of(TEST_SPLIT, "test")
        hub.datasets[GATED] = {path.removeprefix("test/"): files[path] for path in files}
        model.script = keeper
        script = "".join(re.findall(r"(?s)```sh\n(.*?)```", GUIDE))
        script = script.replace("http://localhost:11434/v1", model.url)
        script = script.replace("hf_your_token", TOKEN)
        assert script.count(model.url) == script.count("vakra-run")
        environment = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "HF_ENDPOINT": hub.url,
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "VAKRA_DATA": str(folder / "data"),
        }
        finished = subprocess.run(
            ["sh", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
        )
    assert finished.returncode == 0, finished.stderr
    return folder, finished


def test_the_page_leads_to_a_zip_with_every_test_task(followed):
    folder, finished = followed
    assert "will score 0" not in finished.stderr
    with zipfile.ZipFile(folder / "submission.zip") as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        submitted = {name: json.loads(archive.read(name)) for name in names}
    assert {name: sorted(r["uuid"] for r in records) for name, records in submitted.items()} == {
        "capability_1_bi_apis/zoo.json": ["u-slot"],
        "capability_2_dashboard_apis/zoo.json": ["a", "b"],
        "capability_3_multihop_reasoning/zoo.json": ["c"],
        "capability_4_multiturn/zoo.json": ["d"],
    }
    [record] = submitted["capability_4_multiturn/zoo.json"]
    assert record["status"] == "success"
    assert record["output"] == [
        {
            "turn_id": 1,
            "query": "Where?",
            "answer": "ANSWER: 2",
            "sequence": {"tool_call": [zoo.call("get_pen", name="Cy")]},
        }
    ]


def test_the_benchmarks_validator_accepts_it(upstream, followed):
    files = sorted(followed[0].glob("submission/*/*.json"))
    command = [sys.executable, "-B", upstream / "validate_output.py", *files]
    validated = subprocess.run(command, capture_output=True, text=True)
    assert validated.returncode == 0, validated.stdout + validated.stderr
    assert validated.stdout.count("zoo.json") >= len(TEST_SPLIT)
