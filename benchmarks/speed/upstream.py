"""What passing a call through to the echo server adds to calling that server directly."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.processes import ECHO, Row, StdioServer, vakra_mcp
from benchmarks.speed.serving import medians, milliseconds
from domains.compiler.upstream import compile_upstream


def measure(scratch: Path) -> Iterator[Row]:
    command, questions = shlex.join(ECHO), scratch / "questions.json"
    questions.write_text('[{"question": "What is 1?", "answer": 1}]')
    compile_upstream("echo", command, questions, scratch / "data" / "echo", allow_writes=False)
    with (
        StdioServer(vakra_mcp(scratch, "echo", "--upstream", command)) as ours,
        StdioServer(ECHO) as echo,
    ):
        # They take turns, so that a busy moment hits both.
        through, direct = medians(
            [[milliseconds(server, "echo", 100) for server in (ours, echo)] for _ in range(30)]
        )
    yield Row("Added by passing a call through, p50", through - direct, direct, "ms", "<= 1.5x")
