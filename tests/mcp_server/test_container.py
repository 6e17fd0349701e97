"""Build the image, and run episodes through its entry point as its own user.

`buildah run` stands in for `podman run`, which needs more rights than a CI machine has.
"""

import json
import os
import re
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.mcp_server.harness import Agent, read_banner, read_traces, running, solve_the_example

pytestmark = [pytest.mark.container, pytest.mark.anyio]

ROOT = Path(__file__).parents[2]
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("podman")
    storage = ["--root", folder / "root", "--runroot", folder / "run", "--storage-driver", "vfs"]
    podman = ["podman", *storage, "--tmpdir", folder / "tmp", "--cgroup-manager", "cgroupfs"]
    podman += ["--events-backend", "file"]
    run(*podman, "import", ROOT / ".cache/container/base.tar", "localhost/base")
    build = ["build", "--isolation", "chroot", "--pull=never", "--network", "host"]
    build += ["--layers=false", "--build-arg", "BASE=localhost/base"]
    build += ["--volume", f"{os.environ.get('SSL_CERT_FILE', CERTIFICATES)}:{CERTIFICATES}:ro"]
    run(*podman, *build, "--tag", "vakra-mcp", ROOT)
    container = run("buildah", *storage, "from", "--pull-never", "vakra-mcp")
    # buildah 1.28 may let a declared volume hide the folder that is mounted on it.
    run("buildah", *storage, "config", "--volume", "/data-", "--volume", "/traces-", container)
    [facts] = json.loads(run(*podman, "inspect", "--type", "image", "vakra-mcp"))

    def command(traces, *words, data=None, network=True):
        traces.mkdir(exist_ok=True)
        os.chown(traces, 1000, 1000)  # what --userns keep-id does for a rootless user's folder
        flags = ["--isolation", "chroot", "--volume", f"{traces}:/traces"]
        flags += ["--volume", f"{data}:/data:ro"] if data else []
        offline = [] if network else ["unshare", "--net"]
        return [*map(str, [*offline, "buildah", *storage, "run", *flags, container, "--", *words])]

    yield SimpleNamespace(
        command=command, entry=facts["Config"]["Entrypoint"], config=facts["Config"]
    )
    run("buildah", *storage, "rm", container)
    run(*podman, "rmi", "--all")


def assert_passes_in_the_image(image, traces, receipt):
    report = json.loads(run(*image.command(traces, *receipt["evaluate"].split(), "--json")))
    assert [episode["verdict"] for episode in report["episodes"]] == ["pass"]
    [file] = traces.iterdir()  # checkpointed, with no log beside it
    assert file.stat().st_uid == 1000


def test_the_image_is_set_up_as_documented(image):
    assert image.entry == ["vakra-mcp"]
    assert image.config["Volumes"].keys() == {"/data", "/traces"}


async def test_with_a_pipe_it_speaks_stdio_and_needs_no_network(image, traces):
    words = [*image.entry, "--domain", "european_football"]
    program, *arguments = image.command(traces, *words, network=False)
    async with Client(StdioServerParameters(command=program, args=arguments)) as client:
        agent = Agent(client)
        receipt = await solve_the_example(agent.call)
        [retriever] = [name for name in await agent.tools() if name.startswith("query_")]
        await agent.call("start_task", capability=4, trial=0)
        found = await agent.call(retriever, question="Who founded FC Barcelona?", n_results=3)
    assert "Barcelona" in json.dumps(found)
    receipt["evaluate"] += " --tasks 486ea46224d1"
    assert_passes_in_the_image(image, traces, receipt)


def server_process(process):
    """The innermost of buildah's processes."""
    pid = process.pid
    while children := "".join(p.read_text() for p in Path(f"/proc/{pid}").glob("task/*/children")):
        pid = int(children.split()[0])
    return pid


async def test_with_no_input_it_serves_http_with_a_token_and_stops_on_sigterm(image, traces):
    # buildah gives every command a pipe, where podman without -i gives it nothing.
    words = ["sh", "-c", 'exec "$@" </dev/null', "sh", *image.entry]
    command = image.command(traces, *words, "--domain", "european_football")
    with running(command=command, stdin=subprocess.DEVNULL) as process:
        banner, configuration = read_banner(process)
        pid = server_process(process)
        try:
            assert re.search(r"Uid:\s+1000\s", Path(f"/proc/{pid}/status").read_text())
            url = configuration["url"]
            assert httpx2.post(url).status_code == 401
            async with (
                httpx2.AsyncClient(headers=configuration["headers"], timeout=60) as http,
                Client(streamable_http_client(url, http_client=http)) as client,
            ):
                receipt = await solve_the_example(Agent(client).call)
        finally:
            os.kill(pid, signal.SIGTERM)
        assert process.wait(timeout=60) == 0
        flags = process.stderr.read().decode()

    assert "on every interface" in banner
    assert "-p 127.0.0.1:8000:8000 -v ./traces:/traces" in flags
    assert_passes_in_the_image(image, traces, receipt)


async def test_a_read_only_data_volume_serves(image, traces, tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    words = [*image.entry, "--domain", "european_football"]
    program, *arguments = image.command(traces, *words, data=data, network=False)
    async with Client(StdioServerParameters(command=program, args=arguments)) as client:
        await solve_the_example(Agent(client).call)
    assert read_traces(traces)[0].answer.answer == "FC Barcelona"
