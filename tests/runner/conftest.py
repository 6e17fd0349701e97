import json
import subprocess
import sys
from dataclasses import dataclass

import pytest

from runner.cli import main
from tests.runner.museum import write_museum
from tests.runner.scripted import ScriptedModel
from tracestore import list_episodes, load_traces


@dataclass
class Finished:
    status: int
    out: str
    err: str


@pytest.fixture
def model():
    endpoint = ScriptedModel()
    yield endpoint
    endpoint.close()


@pytest.fixture(scope="session")
def museum(tmp_path_factory):
    data = tmp_path_factory.mktemp("museum")
    write_museum(data)
    return data


@pytest.fixture
def vakra_run(monkeypatch, capsys):
    """The command, in this process: importing the SDKs afresh would take two seconds."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["vakra-run", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Finished(stop.value.code, *capsys.readouterr())

    return run
