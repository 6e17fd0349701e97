"""Run a small local model on a fixed sample of the built-in tasks.

    tests/runner/setup_local_model.sh
    python -m benchmarks.local_model --strategy react,retry

Its options are passed on to vakra-run, so the same command resumes.
"""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

from domains.catalog import BUILT_IN, open_pack

FOLDER = Path(__file__).parents[1] / ".cache" / "local-model"
TASKS_FOR_EACH_CAPABILITY = 10

# Sized for a CPU. The time limit is so long that a busy machine is never the model's failure.
RUN_OPTIONS = [
    *("--domain", BUILT_IN, "--model", "granite-4.0-350m", "--shortlist", "8"),
    *("--max-steps", "6", "--max-characters", "2000", "--time-limit", "3600"),
    *("--params", json.dumps({"max_tokens": 200})),
]


@contextmanager
def llama_server() -> Iterator[str]:
    """Serve the model on a free loopback port, and give its base URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        *(str(FOLDER / "llama/bin/llama-server"), "--model", str(FOLDER / "model.gguf")),
        *("--host", "127.0.0.1", "--port", str(port), "--no-webui", "--offline", "--jinja"),
        *("--ctx-size", "8192", "--parallel", "1", "--threads", "1"),
    ]
    log = FOLDER / "server.log"
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as server:
        try:
            while not _is_up(f"http://127.0.0.1:{port}/health"):
                if server.poll() is not None:
                    raise RuntimeError(f"llama-server did not start. See {log}.")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _is_up(url: str) -> bool:
    with suppress(OSError), urlopen(url):
        return True
    return False


def sample() -> list[str]:
    """Evenly spaced within each capability, since neighbouring tasks are alike."""
    keys = open_pack(BUILT_IN).task_keys()
    chosen = []
    for capability in (1, 2, 3, 4):
        ids = [key.id for key in keys if key.capability == capability]
        step = len(ids) / TASKS_FOR_EACH_CAPABILITY
        chosen += [ids[int((n + 0.5) * step)] for n in range(TASKS_FOR_EACH_CAPABILITY)]
    return chosen


def main() -> None:
    with llama_server() as url:
        options = [*RUN_OPTIONS, "--base-url", url, "--tasks", ",".join(sample()), *sys.argv[1:]]
        sys.exit(subprocess.call([sys.executable, "-m", "runner", *options]))


if __name__ == "__main__":
    main()
