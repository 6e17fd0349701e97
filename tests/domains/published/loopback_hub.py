"""A loopback server that speaks the hub's protocol, with the benchmark's two datasets."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from tests.domains.published import zoo

REVISION = "c" * 40
MAIN, GATED = "ibm-research/VAKRA", "ibm-research/VAKRA-GatedTest"
TOKEN = "granted"
DATABASE = "databases/zoo/zoo.sqlite"
INDEX = "indexed_documents/chroma.sqlite3"
CHUNK = 10 << 20  # the client writes to disk in pieces of this size

_ROUTE = re.compile(rf"(/api)?/datasets/([^/]+/[^/]+)(?:/(tree|resolve)/{REVISION}/?(.*))?")


def files_of(records, split):
    places = (place for place in records if place[0] == split)
    return {zoo.dataset_path(*place): json.dumps(records[place]).encode() for place in places}


class LoopbackHub(ThreadingHTTPServer):
    """As on the real hub, anyone may list a gated dataset, unless it is also private."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.datasets = {
            MAIN: {
                **files_of(zoo.DATASET, "train"),
                DATABASE: (zoo.write_databases(folder) / "zoo/zoo.sqlite").read_bytes(),
                "databases/zoo_2/zoo_2.sqlite": b"another domain",
                "train/capability_2_dashboard_apis/input/zoo_2.json": b"[]",
                "databases/../../../zoo.sqlite": b"outside the folder",
                INDEX: b"0123456789" * (CHUNK // 9),
            },
            GATED: files_of(zoo.DATASET, "test"),
        }
        self.sent, self.cut, self.damaged, self.is_private = [], None, None, False
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, token = self.server, self.headers["Authorization"]
        route = _ROUTE.fullmatch(unquote(urlsplit(self.path).path))
        if not route:
            return self.reply(404)
        _, dataset, verb, name = route.groups()
        files, is_granted = hub.datasets.get(dataset), token == f"Bearer {TOKEN}"
        if files is None or (dataset == GATED and hub.is_private and not is_granted):
            return self.reply(404 if token else 401, headers={"X-Error-Code": "RepoNotFound"})
        if verb is None:
            return self.reply(200, json.dumps({"id": dataset, "sha": REVISION}).encode())
        if verb == "tree":
            return self.reply(200, json.dumps([_listed(*file) for file in files.items()]).encode())
        if (dataset == GATED or name.startswith("test/")) and not is_granted:
            return self.reply(403 if token else 401, headers={"X-Error-Code": "GatedRepo"})
        return self.send_file(name, files[name]) if name in files else self.reply(404)

    def send_file(self, name, content):
        hub = self.server
        content = content[::-1] if name == hub.damaged else content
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


def _listed(path, content):
    oid = hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()
    entry = {"type": "file", "path": path, "size": len(content), "oid": oid}
    large = {"oid": hashlib.sha256(content).hexdigest(), "size": len(content), "pointerSize": 130}
    return entry if path.endswith(".json") else {**entry, "lfs": large}
