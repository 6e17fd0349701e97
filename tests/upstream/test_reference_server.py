"""The MCP project's own git server, on a repository that is made here."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.upstream.desk import Desk, entry, step

pytestmark = pytest.mark.reference

SERVER = Path(__file__).parents[2] / ".cache/reference-venv/bin/mcp-server-git"
QUESTION = "Which port did the commit by Mira Holt set?"
AGENT = """
import re

from mcp import Client


async def play(task):
    async with Client(task.url) as client:

        async def git(tool, **arguments):
            result = await client.call_tool(f"git_{tool}", {"repo_path": %r, **arguments})
            return result.content[0].text

        log = await git("log", **({"max_count": 50} if task.id == "another_route" else {}))
        commits = {author: hash for hash, author in re.findall(r"(\\w{40})\\nAuthor: (.*)", log)}
        commit = commits["Tom Vale" if task.id == "argument_values" else "Mira Holt"]
        if task.id == "policy":
            await git("status")
        if task.id == "tool_selection":
            shown = await git("diff_unstaged")
        elif task.id == "argument_names":
            shown = await git("show", commit=commit)
        else:
            shown = await git("show", revision=commit[:8] if task.id == "another_route" else commit)
    ports = re.findall(("-" if task.id == "final_response" else r"\\+") + r"port = (\\d+)", shown)
    return f"ANSWER: {ports[0] if ports else 'cannot answer'}"
"""
STAGES = ["policy", "tool_selection", "argument_names", "argument_values", "final_response"]


def commit(repository, author, port):
    (repository / "app.ini").write_text(f"port = {port}\n")
    settings = ["-c", f"user.name={author}", "-c", "user.email=a@example.org"]
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    for words in (["init"], ["add", "."], ["commit", "-m", "Move the port"], ["rev-parse", "HEAD"]):
        command = ["git", *settings, *words]
        said = subprocess.check_output(command, cwd=repository, env=environment, text=True)
    return said.strip()


def test_a_planted_fault_lands_on_each_stage(tmp_path):
    repository = tmp_path / "repository"
    repository.mkdir()
    authors = {"Tom Vale": 8010, "Mira Holt": 8443, "Ida Roos": 9090}
    hashes = [commit(repository, *pair) for pair in authors.items()]
    steps = [
        step("git_log", repo_path=str(repository)),
        step("git_show", repo_path=str(repository), revision=hashes[1]),
    ]
    policy = "rules: [deny: {tool: git_status}]"
    ids = ["golds_route", "another_route", *STAGES]
    questions = tmp_path / "questions.json"
    questions.write_text(json.dumps([entry(i, QUESTION, 8443, *steps, policy=policy) for i in ids]))
    (tmp_path / "agent.py").write_text(AGENT % str(repository))

    desk, upstream = Desk(tmp_path), ["--upstream", f"'{SERVER}' --repository '{repository}'"]
    compiled = desk.run("domains", "compile", "desk", "--questions", questions, *upstream)
    assert "7 of capability 4" in compiled.stdout, compiled.stderr
    agent = ["--agent", tmp_path / "agent.py:play", "--traces", desk.traces]
    played = desk.run("runner", "--domain", "desk", *agent, *upstream)
    assert "7 answered" in played.stdout, played.stderr

    repository.rename(tmp_path / "gone")  # the evaluator needs only the record
    episodes = desk.evaluate()["episodes"]
    assert {e["task_id"]: e["stage"] or e["verdict"] for e in episodes} == {
        "golds_route": "pass",
        "another_route": "pass",
        **{stage: stage for stage in STAGES},
    }, [e["reason"] for e in episodes]
