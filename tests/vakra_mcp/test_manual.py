"""The code of docs/python.md runs, and prints what its comments say."""

import os
import re
import runpy
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from tests.runner.scripted import ScriptedModel, calls, says
from tests.vakra_mcp.sample import MANUAL, RIGHT, STADIUM, TASK

TRL_EXAMPLE = Path(__file__).parents[2] / "examples/train_with_trl.py"


def test_the_code_prints_what_it_says(football, tmp_path):
    code = "\n".join(re.findall(r"(?ms)^```python\n(.*?)^```", MANUAL))
    with closing(ScriptedModel()) as model:
        model.play(calls(STADIUM, RIGHT), says("ANSWER: Tannadice Park"))
        variables = os.environ | {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none"}
        command = [sys.executable, "-c", code]
        printed = subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)
    assert printed.splitlines() == re.findall(r"(?m)^print\(.*  # (.*)", code) != []


def test_the_trl_examples_environment_earns_its_reward(football, monkeypatch):
    """Its trainer is not run here, and TRL is not installed."""
    monkeypatch.setitem(sys.modules, "datasets", SimpleNamespace(Dataset=None))
    monkeypatch.setitem(sys.modules, "trl", SimpleNamespace(GRPOConfig=None, GRPOTrainer=None))
    example = runpy.run_path(TRL_EXAMPLE)
    episodes = [example["Episode"]() for _ in range(3)]
    for episode in episodes:
        assert STADIUM in episode.reset(task_id=TASK, prompt=[])
        result = episode.call_tool(STADIUM, RIGHT)
    last = [("assistant", "ANSWER: Tannadice Park"), ("assistant", "ANSWER: x"), ("tool", result)]
    completions = [[{"role": role, "content": content}] for role, content in last]
    assert example["reward"](episodes, completions, task_id=[]) == [1, 0, 0]
