import re
import subprocess
import sys
import uuid
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from runner.cli import main
from tests.runner.museum import ENDPOINTS, TASKS, endpoint, traces_of, write_museum
from tests.runner.scripted import ScriptedModel

TOKEN = "a-token-for-tests"


@dataclass
class Finished:
    status: int
    out: str
    err: str


@pytest.fixture
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


@pytest.fixture(scope="session")
def museum(tmp_path_factory):
    """A data folder. "annex" has more tools than a shortlist, and more tasks than a page."""
    data = tmp_path_factory.mktemp("museum")
    write_museum(data)
    task, gold = TASKS[0]
    write_museum(
        data,
        "annex",
        [*(endpoint(f"count_visitors_at_gate_{n}", "SELECT 1") for n in range(140)), *ENDPOINTS],
        [(task.model_copy(update={"id": f"annex-{n}"}), gold) for n in range(101)],
    )
    return data


@pytest.fixture(scope="session")
def server(museum, tmp_path_factory):
    traces = tmp_path_factory.mktemp("traces")
    options = ["--domain", "all", "--data", museum, "--traces", traces, "--port", "0"]
    command = [sys.executable, "-m", "mcp_server", *options, "--token", TOKEN]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        root = next(m[0] for line in process.stderr if (m := re.search(r"http://[\d.:]+", line)))
        yield SimpleNamespace(url=f"{root}/{{domain}}/mcp", traces=traces)
        process.terminate()


@pytest.fixture
def vakra_run(monkeypatch, capsys):
    """The command, in this process: importing the SDKs afresh would take two seconds."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["vakra-run", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Finished(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def run(vakra_run, server, model, monkeypatch):
    """Run tasks on the shared server, always under the same name within a test."""
    monkeypatch.setenv("VAKRA_TOKEN", TOKEN)
    name = uuid.uuid4().hex

    def run_tasks(tasks, *options, domain="museum"):
        finished = vakra_run(
            *("--domain", domain, "--tasks", tasks, "--server", server.url, "--run", name),
            *("--model", "good", "--base-url", model.url, *options),
        )
        finished.traces = traces_of(server.traces, name)
        return finished

    return run_tasks
