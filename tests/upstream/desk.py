"""The helpdesk as a domain: its questions, and ways to compile, serve and judge it."""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from domains.compiler.upstream import compile_upstream
from tests.mcp_server.harness import Pipe, running

SECRET = "s3cret-token"


def step(call, **arguments):
    return {"call": call, "arguments": arguments}


def entry(id, question, answer, *steps, **more):
    return {"id": id, "question": question, "steps": steps, "answer": answer, **more}


ANN = step("get_person", name="Ann Lee")
CLOSE = step("close_ticket", ticket="T-100")
NO_ARTICLES = {"rules": [{"documents": {"tool": "search_*"}}, {"deny": {"source": "documents"}}]}
QUESTIONS = [
    entry("city", "Where does Ann Lee live?", "Paris", step("get_city", name="Ann Lee")),
    entry("children", "How many children has Ann Lee?", 3, ANN),
    entry(
        "phone",
        "What is the phone number of Ann Lee's manager?",
        "555-0123",
        ANN,
        step("get_person", name="Bob Ray"),
        step("get_phone", person_id="e-23"),
    ),
    entry(
        "open",
        "Which tickets of Ann Lee are open?",
        ["T-100", "T-102"],
        step("list_tickets", owner="Ann Lee", status="open"),
    ),
    entry("count", "How many tickets has Ann Lee?", 3, step("count_tickets", owner="Ann Lee")),
    entry(
        "refund",
        "Within how many days can I get a refund?",
        45,
        step("search_articles", query="refund deadline"),
    ),
    entry(
        "desk",
        "Which desk is in Ann's note?",
        412,
        step("list_files"),
        step("read_file", path="/notes/ann.txt"),
    ),
    entry(
        "more",
        "Who has more children, Ann Lee or Bob Ray?",
        "Ann Lee",
        ANN,
        step("get_person", name="Bob Ray"),
    ),
    entry(
        "look",
        "Where does Bob Ray live?",
        "Lyon",
        step("list_files"),
        step("get_city", name="Bob Ray"),
    ),
    entry(
        "close",
        "Close T-100. What is the receipt?",
        "R-9042",
        CLOSE | {"response": "Closed T-100 with the receipt R-9042."},
    ),
    entry(
        "ruled",
        "Where does Cy Dunn live?",
        "Paris",
        step("get_city", name="Cy Dunn"),
        policy=NO_ARTICLES,
    ),
    {"id": "bare", "question": "Who manages Cy Dunn?", "answer": "Bob Ray"},
    {"id": "new", "question": "What is the phone number of Cy Dunn?"},
]


class Desk:
    def __init__(self, folder):
        self.folder, self.data, self.traces = folder, folder / "data", folder / "traces"
        self.words = [sys.executable, str(Path(__file__).with_name("helpdesk.py")), str(folder)]
        self.command = shlex.join([*self.words, SECRET])
        self.options = ["--domain", "desk", "--data", self.data, "--traces", self.traces]

    def compile(self, questions=QUESTIONS, *, allow_writes=False):
        path = self.folder / "questions.json"
        path.write_text(json.dumps(questions))
        folder = self.data / "desk"
        return compile_upstream("desk", self.command, path, folder, allow_writes=allow_writes)

    def change(self, **how):
        (self.folder / "changed.json").write_text(json.dumps(how))

    def logged(self, key):
        log = self.folder / "log"
        events = map(json.loads, log.read_text().splitlines() if log.exists() else [])
        return [event[key] for event in events if key in event]

    @contextmanager
    def serving(self, *options, upstream=None, **variables):
        upstream = ["--upstream", upstream or self.command]
        with running(*self.options, *upstream, *options, **variables) as process:
            yield Pipe(process)

    def run(self, package, *arguments):
        words = [sys.executable, "-m", package, *map(str, arguments), "--data", str(self.data)]
        return subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL)

    def evaluate(self, *options):
        done = self.run("evaluator", self.traces, "--json", *options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def stored_bytes(self):
        files = [*self.data.rglob("*"), *self.traces.rglob("*")]
        return b"".join(path.read_bytes() for path in files if path.is_file())


def eventually(holds):
    for _ in range(600):
        if found := holds():
            return found
        time.sleep(0.05)
    raise AssertionError("it never came about")


def is_gone(pid):
    """A zombie counts, as a container may have no process that reaps it."""
    try:
        os.kill(pid, 0)
        return sys.platform == "linux" and ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True
