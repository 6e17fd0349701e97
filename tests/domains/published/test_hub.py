"""The real download code, against a loopback server that speaks the hub's protocol."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from domains.catalog import open_domain
from domains.pack import Pack
from domains.toolbox import Toolbox
from tests.domains.published import zoo

REVISION = "c" * 40
API = "/api/datasets/ibm-research/VAKRA"
FILES = f"/datasets/ibm-research/VAKRA/resolve/{REVISION}/"
DATABASE = "databases/zoo/zoo.sqlite"
INDEX = "indexed_documents/chroma.sqlite3"
CHUNK = 10 << 20  # the client writes to disk in pieces of this size


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        name = path.removeprefix(FILES)
        if path == API:
            self.reply(200, json.dumps({"id": "ibm-research/VAKRA", "sha": REVISION}).encode())
        elif path == f"{API}/tree/{REVISION}":
            self.reply(200, json.dumps([listed(*file) for file in hub.files.items()]).encode())
        elif name not in hub.files:
            self.reply(404)
        elif name.startswith("test/") and self.headers["Authorization"] != "Bearer granted":
            self.reply(401, headers={"X-Error-Code": "GatedRepo"})
        else:
            self.send_file(name)

    def send_file(self, name):
        hub = self.server
        content = hub.files[name][::-1] if name == hub.damaged else hub.files[name]
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        hub.sent.append((name, start))
        if name == hub.cut and start:
            return self.reply(404)
        headers = {"Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}"}
        stop = CHUNK + 1 if name == hub.cut else None
        return self.reply(206 if start else 200, content[start:], headers if start else {}, stop)

    def reply(self, status, body=b"", headers=None, stop=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:stop])

    def log_message(self, *arguments):
        pass


def listed(path, content):
    oid = hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()
    entry = {"type": "file", "path": path, "size": len(content), "oid": oid}
    large = {"oid": hashlib.sha256(content).hexdigest(), "size": len(content), "pointerSize": 130}
    return entry if path.endswith(".json") else {**entry, "lfs": large}


@pytest.fixture
def hub(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files = {
        **{zoo.dataset_path(*place): json.dumps(x).encode() for place, x in zoo.DATASET.items()},
        DATABASE: (zoo.write_databases(tmp_path / "source") / "zoo/zoo.sqlite").read_bytes(),
        "databases/zoo_2/zoo_2.sqlite": b"another domain",
        "train/capability_2_dashboard_apis/input/zoo_2.json": b"[]",
        "databases/../../../zoo.sqlite": b"outside the folder",
        INDEX: b"0123456789" * (CHUNK // 9),
    }
    server.sent, server.cut, server.damaged = [], None, None
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def run(hub, tmp_path):
    repo = zoo.write_checkout(tmp_path / "repo")
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "TQDM_POSITION": "-1",  # shows progress although stderr is no terminal
        "VAKRA_DATA": str(tmp_path / "data"),
    }

    def run(*options, **variables):
        hub.sent.clear()
        command = [sys.executable, "-m", "domains", "import", "zoo", "--repo", repo, *options]
        return subprocess.run(command, capture_output=True, text=True, env=environment | variables)

    return run


def test_only_the_named_domain_comes_and_the_gated_split_can_follow(hub, run, tmp_path):
    done = run()
    assert done.returncode == 0, done.stderr
    train = {zoo.dataset_path(*place) for place in zoo.DATASET if place[0] == "train"}
    assert {name for name, _ in hub.sent} == {DATABASE, *train}
    assert "zoo: 8 files, " in done.stderr
    assert "100%" in done.stderr
    assert "The test split is gated" in done.stderr
    assert "tasks: 4 train" in done.stdout

    assert "gated" not in run(HF_TOKEN="granted").stderr
    assert hub.sent == [(zoo.dataset_path("test", 1, "input"), 0)]
    domain = open_domain("zoo", (tmp_path / "data").rename(tmp_path / "moved"))
    assert domain.pack.count("tasks") == 5
    assert Toolbox(domain, 2).call("get_pen", {"name": "Cy"}).value == {"k": 2}


def test_a_broken_download_resumes_where_it_stopped(hub, run, tmp_path):
    hub.cut = INDEX
    done = run("--index")
    assert done.returncode == 2
    assert "Import again to resume" in done.stderr
    pack = Pack(tmp_path / "data/zoo")
    index = pack.folder / pack.manifest.index
    assert (pack.count("tasks"), index.exists()) == (4, False)

    hub.cut = None
    assert run("--index").returncode == 0
    [(name, start)] = hub.sent
    assert (name, start >= CHUNK) == (INDEX, True)
    assert (index / "chroma.sqlite3").read_bytes() == hub.files[INDEX]


def test_a_damaged_download_is_not_used_and_the_tools_still_come(hub, run, tmp_path):
    hub.damaged = DATABASE
    done = run()
    assert done.returncode == 2
    assert f"{DATABASE} was damaged in transit" in done.stderr
    pack = Pack(tmp_path / "data/zoo")
    assert (pack.count("endpoints"), pack.database_path) == (6, None)
