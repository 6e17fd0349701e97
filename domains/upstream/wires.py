"""Carry JSON-RPC messages to and from an upstream, over stdio or Streamable HTTP."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Queue
from typing import TYPE_CHECKING, Any

from vakra_common.cli import check_url
from vakra_common.errors import InputError
from vakra_common.processes import write_if_ready
from vakra_common.upstream import AUTHORIZATION_VARIABLE, PRIVATE_VARIABLES

if TYPE_CHECKING:
    import httpx2

Message = dict[str, Any]

_GRACE_SECONDS = 0.7  # twice this is within the two that a client gives our own server to stop
_MODEL_KEY = "OPENAI_API_KEY"
_SETTING = re.compile(r"[A-Za-z_]\w*=")
# It leads the upstream's process group, and its input ends when we die, even of SIGKILL.
_WATCHDOG = ["/bin/sh", "-c", "trap '' TERM; read _; kill -TERM 0; sleep 1; kill -KILL 0"]


class Down(Exception):
    """The upstream cannot answer. The message goes on from "The upstream"."""


class SessionEnded(Down):
    """It has forgotten us, and so did not run the request."""


Receive = Callable[[Message | Down], None]


class StdioWire:
    def __init__(self, command: str, receive: Receive, *, shows_log: bool) -> None:
        words, environment = _read_command(command)
        self._watchdog = None
        if sys.platform != "win32":
            self._watchdog = subprocess.Popen(
                _WATCHDOG,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,
            )
        try:
            self._process = subprocess.Popen(
                words,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if shows_log else subprocess.DEVNULL,
                env=environment,
                process_group=self._watchdog.pid if self._watchdog else None,
            )
        except OSError as error:
            self._kill_group()
            raise Down(f"cannot be started ({error.strerror}){_likely_slip(words)}") from None
        # A hung upstream reads nothing, and must not hold a caller past its time limit.
        self._outgoing: Queue[bytes | None] = Queue()
        self._sending = threading.Lock()
        threading.Thread(target=self._write, daemon=True).start()
        threading.Thread(target=self._read, args=[receive], daemon=True).start()

    def send(self, message: Message) -> None:
        assert self._process.stdin
        line = json.dumps(message).encode() + b"\n"
        with self._sending, suppress(OSError, ValueError):  # the reader tells of its death
            is_idle = not self._outgoing.unfinished_tasks
            if not (is_idle and write_if_ready(self._process.stdin.fileno(), line)):
                self._outgoing.put(line)

    def close(self) -> None:
        """End its input, then ask it to stop, then kill it and all that it started."""
        with self._sending:
            self._outgoing.put(None)
        if self._status() is None and self._watchdog:
            with suppress(OSError):
                os.killpg(self._watchdog.pid, signal.SIGTERM)
            self._status()
        self._kill_group()
        self._process.kill()
        self._process.wait()

    def _kill_group(self) -> None:
        if self._watchdog:
            with suppress(OSError):
                os.killpg(self._watchdog.pid, signal.SIGKILL)
            self._watchdog.communicate()

    def _status(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE_SECONDS)
        return self._process.returncode

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            while line := self._outgoing.get():
                pipe.write(line)
                pipe.flush()
                self._outgoing.task_done()

    def _read(self, receive: Receive) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            for line in pipe:
                if message := _parse(line):  # servers print other things here by mistake
                    receive(message)
        status = self._status()
        receive(Down("closed its output" if status is None else f"exited with status {status}"))


class HttpWire:
    def __init__(self, url: str, receive: Receive, seconds: float) -> None:
        import httpx2

        self._url, self._receive = check_url("--upstream", url), receive
        headers = {"accept": "application/json, text/event-stream"}
        if authorization := os.environ.get(AUTHORIZATION_VARIABLE, "").strip():
            if not re.fullmatch(r"[ -~]+", authorization):
                raise InputError(f"{AUTHORIZATION_VARIABLE} must be one line of ASCII.")
            headers["authorization"] = authorization
        limits = httpx2.Limits(max_connections=None)
        self._http = httpx2.Client(headers=headers, timeout=seconds, limits=limits)

    def send(self, message: Message) -> None:
        if message.get("method") == "notifications/initialized":  # no request may overtake it
            self._post(message)
        else:
            threading.Thread(target=self._post, args=[message], daemon=True).start()

    def close(self) -> None:
        with suppress(Exception):  # the session may have gone with its server
            if "mcp-session-id" in self._http.headers:
                self._http.delete(self._url, timeout=_GRACE_SECONDS)
        self._http.close()

    def _post(self, message: Message) -> None:
        """A failure is the reply to this one request: the others may be doing well."""
        is_request = "method" in message and "id" in message
        try:
            with self._http.stream("POST", self._url, json=message) as response:
                for reply in self._replies(response, message) if is_request else ():
                    is_answer = "method" not in reply and reply.get("id") == message["id"]
                    if is_answer and message["method"] == "initialize":
                        self._join_session(response, reply)
                    self._receive(reply)
                    if is_answer:
                        return
            failure = Down("sent no MCP reply")
        except Down as error:
            failure = error
        except Exception as error:  # its own text may quote the URL or a header
            failure = Down(f"cannot be reached ({type(error).__name__})")
        if is_request:
            self._receive({"id": message["id"], "failure": failure})

    def _replies(self, response: "httpx2.Response", request: Message) -> Iterator[Message]:
        import httpx2

        status = response.status_code
        if response.is_success and "event-stream" in response.headers.get("content-type", ""):
            events = httpx2.EventSource(response, max_event_size=None)
            yield from filter(None, (_parse(event.data.encode()) for event in events))
        elif status in (401, 403):
            raise Down(f"refused access with status {status}. Check {AUTHORIZATION_VARIABLE}")
        elif (
            status != 404
            and (reply := _parse(response.read()))
            and reply.get("id") == request["id"]
        ):
            yield reply
        elif status in (400, 404) and "mcp-session-id" in response.request.headers:
            raise SessionEnded(f"ended our session with HTTP status {status}")  # many say 400
        elif response.is_redirect:
            raise Down("redirects to another URL. Give that one, which may only end in a slash")
        elif not response.is_success:
            raise Down(f"answered with HTTP status {status}")

    def _join_session(self, response: "httpx2.Response", reply: Message) -> None:
        if session := response.headers.get("mcp-session-id"):
            self._http.headers["mcp-session-id"] = session
        match reply:
            case {"result": {"protocolVersion": str(version)}}:
                self._http.headers["mcp-protocol-version"] = version


def _likely_slip(words: list[str]) -> str:
    if words[0] in ("cd", "source", ".", "export") or {"&&", "||", "|", ";"} & set(words):
        return ". No shell reads the command, so write it as sh -c 'COMMAND'"
    if re.search(r"\.(py|[cm]?js|ts|rb|sh|jar)$", words[0]):
        return ". A script needs its interpreter before it, such as python or node"
    if re.match(r"[\w.-]+:\d+(/|$)|\w[\w-]*(\.[\w-]+)+/|localhost(/|$)", words[0]):
        return ". A URL must start with http:// or https://"
    return ""


def _read_command(command: str) -> tuple[list[str], dict[str, str]]:
    """As a shell reads quotes, `~` and leading settings. Nothing else of a shell's applies."""
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise InputError(f"--upstream cannot be read as a command: {error}.") from None
    hidden = (*PRIVATE_VARIABLES, _MODEL_KEY)
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    while words[1:] and _SETTING.match(words[0]):
        name, _, environment[name] = words.pop(0).partition("=")
    return list(map(os.path.expanduser, words)), environment


def _parse(data: bytes) -> Message | None:
    try:
        message = json.loads(data.decode(errors="replace"))
        if re.search(rb"\\u[dD][89a-fA-F]", data):  # half a surrogate pair cannot be sent on
            message = json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return message if isinstance(message, dict) and "jsonrpc" in message else None
