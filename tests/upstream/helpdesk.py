"""A small MCP server to stand as an upstream: `helpdesk.py FOLDER [json|streams PORT]`.

It logs what it hears in FOLDER/log, and reads FOLDER/changed.json for how to depart from its data.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

PEOPLE = {
    "Ann Lee": {"id": "e-17", "city": "Paris", "children": 3, "manager": "Bob Ray"},
    "Bob Ray": {"id": "e-23", "city": "Lyon", "children": 1, "manager": None},
    "Cy Dunn": {"id": "e-31", "city": "Paris", "children": 3, "manager": "Bob Ray"},
}
TICKETS = {
    "T-100": ("printer jam", "open", "Ann Lee"),
    "T-101": ("lost badge", "closed", "Ann Lee"),
    "T-102": ("slow laptop", "open", "Ann Lee"),
    "T-103": ("broken chair", "open", "Cy Dunn"),
}
ARTICLES = [
    "Refunds for damaged equipment are accepted within 45 days of the delivery date.",
    "Visitors must wear a yellow badge whenever they enter the workshop area.",
]
FILES = {"ann.txt": "Desk: 412\nPhone: 555-0117", "cy.txt": "Desk: 412\nPhone: 555-0131"}
IMAGE = {"type": "image", "data": "aGVsbG8=", "mimeType": "image/png"}
RESULTS = {
    "image": {"content": [{"type": "text", "text": "A chart."}, IMAGE]},
    "audio": {"content": [{"type": "audio", "data": "aGVsbG8=", "mimeType": "audio/wav"}]},
    "resources": {
        "content": [
            {"type": "resource", "resource": {"uri": "note://1", "text": "naïve 😀"}},
            {"type": "resource", "resource": {"uri": "note://2", "blob": "aGVsbG8="}},
            {"type": "resource_link", "uri": "note://3", "name": "third"},
        ]
    },
    "structured": {
        "content": [{"type": "text", "text": "Done.", "annotations": {"priority": 0.5}}],
        "structuredContent": {"total": 917, "rest": None},
        "_meta": {"own": 1},
    },
    "nothing": {"content": []},
    "failure": {"content": [{"type": "text", "text": "503"}, IMAGE], "isError": True},
}
PROTOCOL_ERROR = {"code": -32000, "message": "Quota used up.", "data": {"retry": 5}}


def schema(*required, **optional):
    properties = {name: {"type": "string"} for name in required} | optional
    return {"type": "object", "properties": properties, "required": list(required)}


SCHEMAS = {
    "get_person": schema("name", brief={"type": "boolean", "default": False}),
    "get_city": schema("name"),
    "get_holidays": schema("name"),
    "list_people": schema(),
    "get_phone": schema("person_id"),
    "list_tickets": schema(
        "owner", status={"type": ["string", "null"]}, limit={"type": "integer", "default": 10}
    ),
    "count_tickets": schema("owner"),
    "search_articles": schema("query"),
    "list_files": schema(),
    "read_file": schema("path"),
    "list_tasks": schema(),
    "close_ticket": schema("ticket"),
    "give": {"type": "object", "properties": {"kind": True}, "additionalProperties": True},
}


def answer(tool, given):
    """JSON, a list to be sent as one block an item, or prose."""
    person = PEOPLE.get(str(given.get("name")).title())
    own = {id: t for id, t in TICKETS.items() if t[2] == given.get("owner")}
    match tool:
        case "get_person":
            return {"name": given["name"].title(), **person}
        case "get_city":
            return person["city"]
        case "get_holidays":
            return {"days_left": person["children"]}
        case "list_people":
            return [{"name": name, **fields} for name, fields in PEOPLE.items()]
        case "get_phone":
            return f"The number on file is 555-01{given['person_id'][2:]}."
        case "list_tickets":
            kept = [(id, t) for id, t in own.items() if given.get("status") in (None, t[1])]
            rows = [{"ticket": id, "title": t[0], "status": t[1]} for id, t in kept]
            return {"tickets": rows[: given.get("limit", 10)]}
        case "count_tickets":
            return {"count": len(own)}
        case "search_articles":
            words = [word[:5] for word in given["query"].lower().split() if len(word) > 4]
            return "\n\n".join(a for a in ARTICLES if any(w in a.lower() for w in words)) or "None."
        case "list_files":
            return "\n".join(f"[FILE] {name}" for name in FILES)
        case "read_file":
            return FILES[given["path"].removeprefix("/notes/")]
        case "list_tasks":
            return "water the plants"
        case "close_ticket":
            return f"Closed {given['ticket']} with the receipt R-9042."


def result_of(tool, given):
    try:
        value = answer(tool, given)
    except (KeyError, TypeError, AttributeError) as error:
        return {"content": [{"type": "text", "text": f"Bad call: {error}"}], "isError": True}
    parts = value if isinstance(value, list) else [value]
    texts = [part if isinstance(part, str) else json.dumps(part, indent=2) for part in parts]
    result = {"content": [{"type": "text", "text": text} for text in texts]}
    return result | {"structuredContent": value if isinstance(value, dict) else {"result": value}}


def log(**event):
    with Path(sys.argv[1], "log").open("a") as file:
        file.write(json.dumps(event) + "\n")


def changed():
    path = Path(sys.argv[1], "changed.json")
    return json.loads(path.read_text()) if path.exists() else {}


def list_tools(cursor):
    tools = [
        {
            "name": name,
            "description": name.replace("_", " "),
            "inputSchema": arguments,
            "annotations": {"readOnlyHint": name != "close_ticket"},
        }
        for name, arguments in (SCHEMAS | changed().get("tools", {})).items()
        if arguments
    ]
    return {"tools": tools[5:]} if cursor else {"tools": tools[:5], "nextCursor": "more"}


def call_tool(name, given, authorization=None):
    """A result or an error, under that name. None: it waits to be cancelled."""
    log(tool=name, arguments=given, authorization=authorization)
    match kind := given.get("kind") or changed().get(name):
        case "death":
            os._exit(3)
        case "hang":
            log(child=subprocess.Popen(["sleep", "600"]).pid)
            time.sleep(600)
        case "wait":
            return None
        case "protocol_error":
            return {"error": PROTOCOL_ERROR}
        case "invalid":
            return {"result": {"content": [{"type": "smell"}]}}
        case "clock":
            return {"result": {"content": [{"type": "text", "text": f"Paris {time.time_ns()}"}]}}
        case "long":
            return {"result": {"content": [{"type": "text", "text": "x" * 2_000_000}]}}
    return {"result": RESULTS.get(kind) or result_of(name, given)}


def serve_stdio():
    """By hand, since the SDK takes a second to import and the tests start this often."""
    print("Not JSON, as servers print by mistake.", flush=True)
    waiting = set()
    for message in map(json.loads, sys.stdin):
        params, reply = message.get("params", {}), None
        match message["method"]:
            case "initialize":
                reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {}}}
                reply["result"]["instructions"] = changed().get("instructions")
            case "tools/list":
                reply = {"result": list_tools(params.get("cursor"))}
            case "tools/call" if not (reply := call_tool(params["name"], params["arguments"])):
                waiting.add(message["id"])
            case "notifications/cancelled" if params["requestId"] in waiting:
                log(cancelled=True)
        if reply:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)


def serve_http(mode, port):
    import anyio
    import uvicorn
    from mcp.server.lowlevel import Server
    from mcp.shared.exceptions import MCPError

    async def on_list(context, params):
        return list_tools(params and params.cursor)

    async def on_call(context, params):
        authorization = context.request.headers.get("authorization")
        if not (reply := call_tool(params.name, params.arguments, authorization)):
            try:
                await anyio.sleep_forever()
            finally:
                log(cancelled=True)
        if "error" in reply:
            raise MCPError(**reply["error"])
        return reply["result"]

    server = Server("helpdesk", on_list_tools=on_list, on_call_tool=on_call)
    app = server.streamable_http_app(json_response=mode == "json")
    uvicorn.run(app, port=int(port), log_level="critical")


if __name__ == "__main__":
    log(started=os.getpid(), environment=dict(os.environ))
    print(f"error: the log of {sys.argv}", file=sys.stderr)
    serve_http(*sys.argv[2:]) if sys.argv[3:] else serve_stdio()
