"""Build the image, and run episodes through its entry point as its own user.

`buildah run` stands in for `podman run`, which needs more rights than a CI machine has.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import tomllib
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from domains.pack import Pack
from tests.domains.published import zoo
from tests.mcp_server.harness import Agent, read_banner, read_traces, running, solve_the_example

pytestmark = [pytest.mark.container, pytest.mark.anyio]

ROOT = Path(__file__).parents[2]
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"

# The benchmark's repository is stood in for by a local one.
IMPORT = """
import sys
from domains.cli import main
from domains.published.importing import checkout
checkout.URL, checkout.COMMIT = "file:///traces/origin", sys.argv.pop()
main()
"""


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def storage_in(folder):
    return ["--root", folder / "root", "--runroot", folder / "run", "--storage-driver", "vfs"]


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("podman")
    storage = storage_in(folder)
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


def test_a_build_gets_every_package_and_no_secret_or_environment(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    wanted = {f"{package}/__init__.py" for package in packages}
    for name in (*wanted, ".env", "runner/.env", ".venv/bin/python", "traces/run.sqlite"):
        zoo.write(tmp_path / "context" / name, "")
    [ignore_file] = ROOT.glob(".[cd]o*ignore")  # podman would prefer a .containerignore
    assert ignore_file.name == ".dockerignore"
    shutil.copy(ignore_file, tmp_path / "context")
    buildah = ["buildah", *storage_in(tmp_path)]
    container = run(*buildah, "from", "scratch")
    context = tmp_path / "context"
    run(*buildah, "copy", "--contextdir", context, container, context, "/")
    copied = Path(run(*buildah, "mount", container))
    assert {str(path.relative_to(copied)) for path in copied.rglob("*") if path.is_file()} == wanted


def test_the_benchmark_can_be_imported(image, traces):
    origin = zoo.write_checkout(traces / "origin", {"trains": zoo.MODULE})
    git = ["git", "-C", origin, "-c", "user.name=test"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "-c", "user.email=test@example.invalid", "commit", "--message", "Pinned")
    commit = run(*git, "rev-parse", "HEAD")
    run("chown", "--recursive", "1000:1000", traces)
    options = ["--data", "/traces/data"]
    run(*image.command(traces, "python", "-c", IMPORT, "import", *options, commit, network=False))
    assert Pack(traces / "data/trains").endpoints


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
