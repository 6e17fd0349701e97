import json

import pytest

from mcp_server.unreadable import MAX_MESSAGE_BYTES, UNREADABLE, IncomingMessage, UnreadableMessage

META = '"_meta": {"vakra/episode": "mine"}'
LAYOUTS = {
    "id-first": '{"jsonrpc": "2.0", "id": 7, "method": "tools/call", '
    f'"params": {{{META}, "name": "t", "arguments": @}}}}',
    "id-last": '{"method": "tools/call", '
    f'"params": {{"arguments": @, "name": "t", {META}}}, "jsonrpc": "2.0", "id": 7}}\r\n',
}
ARGUMENTS = {
    "long-text": (json.dumps({"x": '}, "id": 9}' * (MAX_MESSAGE_BYTES // 10)}), "limit"),
    "many-objects": (json.dumps({"x": [{"id": 9}] * 500_000, "id": 9}), "limit"),
    "deep-list": ('{"x": ' + "[" * 10_000 + "]" * 10_000 + "}", "limit"),
    "deep-object": ('{"x":' * 10_000 + "1" + "}" * 10_000, "limit"),
    "lone-surrogate": ('{"x": "\\ud800"}', "argument_values"),
    "not-json": ("{x: 'y'}", "argument_values"),
}


def read(text):
    message, raw = IncomingMessage(), text.encode()
    for start in range(0, len(raw), 50_000):
        message.add(raw[start : start + 50_000])
    return message.read()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", ARGUMENTS)
def test_a_call_with_unreadable_arguments_keeps_its_id_name_and_episode(layout, case):
    arguments, kind = ARGUMENTS[case]
    message, raw = read(LAYOUTS[layout].replace("@", arguments))

    assert json.loads(raw) == message
    found_kind, _, began = message["params"]["_meta"].pop(UNREADABLE)
    assert message == json.loads(LAYOUTS[layout].replace("@", "{}"))
    assert (found_kind, began[:8]) == (kind, arguments[:8])


def test_a_request_that_is_too_deep_elsewhere_keeps_its_id():
    deep = "[" * 10_000 + "]" * 10_000
    message, _ = read(f'{{"method": "tools/list", "params": {{"cursor": {deep}}}, "id": 7}}')
    assert (message["id"], message["method"]) == (7, "tools/list")


@pytest.mark.parametrize("text", ["hello", '{"id": 1, "params": {"arguments": {"x": ', "[" * 9999])
def test_what_has_no_id_is_refused(text):
    with pytest.raises(UnreadableMessage, match="The request is"):
        read(text)
