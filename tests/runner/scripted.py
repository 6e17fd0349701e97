"""A model endpoint on loopback that replies as a test tells it to."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def reply(message, finish_reason="stop"):
    message = {"role": "assistant", **message}
    return Response(
        {
            **{"id": "reply", "object": "chat.completion", "created": 1, "model": "scripted"},
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107},
        }
    )


def says(content):
    return reply({"content": content})


def tool_call(name, arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": f"id-{name}", "type": "function", "function": {"name": name, "arguments": text}}


def calls(name, arguments):
    return reply({"content": None, "tool_calls": [tool_call(name, arguments)]}, "tool_calls")


def fails(status, message="It went wrong."):
    return Response({"error": {"message": message}}, status, {"retry-after-ms": "1"})


HANG_UP = Response(None)


class ScriptedModel(ThreadingHTTPServer):
    """`script` is given each request's body, and returns a Response."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys, self.paths, self.headers = [], [], [], []
        self.script = lambda request: says("nothing")
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def play(self, *responses):
        """Give these in order, and the last from then on. Each may also be a script."""
        queue = list(responses)

        def script(request):
            response = queue.pop(0) if len(queue) > 1 else queue[0]
            return response(request) if callable(response) else response

        self.script = script

    def never_replies(self, request):
        self.closing.wait()
        return HANG_UP

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        self.server.keys.append(self.headers["authorization"])
        self.server.paths.append(self.path)
        self.server.headers.append(self.headers)
        response = self.server.script(request)
        if response is HANG_UP:
            return
        body = response.body if isinstance(response.body, str) else json.dumps(response.body)
        self.send_response(response.status)
        for name, value in {"content-type": "application/json", **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass
