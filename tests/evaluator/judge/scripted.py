"""A loopback chat endpoint that plays a script, one step a request. The last step repeats."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()


def says(content):
    message = {"role": "assistant", "content": content}
    return 200, json.dumps({"choices": [{"index": 0, "finish_reason": "stop", "message": message}]})


def rules(verdict, reason="because"):
    return says(json.dumps({"reason": reason, "verdict": verdict}))


def fails(status, message="no"):
    return status, json.dumps({"error": {"message": message}})


@dataclass
class Endpoint:
    url: str = ""
    requests: list = field(default_factory=list)


@contextmanager
def scripted_endpoint(*steps):
    """A step is (status, body), HANG, or a function from the request to either."""
    endpoint, lock, closing = Endpoint(), threading.Lock(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with lock:
                step = steps[min(len(endpoint.requests), len(steps) - 1)]
                endpoint.requests.append(request)
            step = step(request) if callable(step) else step
            if step is HANG:
                closing.wait()
                return
            status, body = step
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Type", "text/html" if "<" in body else "application/json")
                self.send_header("Retry-After-Ms", "1")
                self.end_headers()
                self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        endpoint.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield endpoint
        finally:
            closing.set()
            server.shutdown()
