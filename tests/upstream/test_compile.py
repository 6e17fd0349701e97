import json

import pytest

from domains.catalog import open_pack
from tests.upstream.desk import ANN, CLOSE, SECRET, Desk, entry, is_gone, step
from tests.upstream.helpdesk import SCHEMAS
from vakra_common.errors import InputError
from vakra_mcp import Env

CITY = step("get_city", name="Ann Lee")


def test_the_pack_has_the_tools_and_golds_responses_and_not_the_command(compiled):
    pack = open_pack("desk", compiled.data)
    assert {t["name"]: t["inputSchema"] for t in pack.manifest.upstream_tools} == SCHEMAS
    assert [call.response for call in pack.gold(pack.find_task("city")).calls] == ["Paris"]
    capabilities = {key.id: key.capability for key in pack.task_keys()}
    assert [capabilities[id] for id in ("city", "phone", "ruled")] == [2, 3, 4]
    assert pack.gold(pack.find_task("new")) is None
    assert compiled.report.problems == []
    assert [warning.where for warning in compiled.report.warnings] == ["row 13"]
    assert "close_ticket" not in compiled.logged("tool")
    assert all(map(is_gone, compiled.logged("started")))
    assert not any(text.encode() in compiled.stored_bytes() for text in (SECRET, "helpdesk.py"))


def test_a_bad_entry_costs_only_itself_and_runs_nothing_that_may_write(tmp_path):
    desk = Desk(tmp_path)
    bad = {
        "not marked read-only": entry("a", "?", "x", step("get_city", name="Never Run"), CLOSE),
        "Did you mean 'get_city'": entry("b", "?", "x", step("get_citi")),
        "There is no argument 'who'": entry("c", "?", "x", step("get_city", who="Ann Lee")),
        "get_city fails: Bad call": entry("d", "?", "x", step("get_city", name="Nobody")),
        "needs an 'answer'": entry("e", "?", None, ANN),
        "breaks the task's own policy": entry("f", "?", "x", CITY, policy="rules: [max_calls: 0]"),
        "no 'documents' rule": entry(
            "g", "?", "x", CITY, policy="rules: [deny: {source: documents}]"
        ),
        "Write its rules in the entry": entry("h", "?", "x", CITY, policy="rules.yaml"),
        "Policy rule 1 is not understood": entry("i", "?", "x", CITY, policy=[{"ban": "x"}]),
        "Its step 1 has the unknown field 'args'": entry("j", "?", "x", CITY | {"args": {}}),
        "Its step 2 has no 'call'": entry("k", "?", "x", CITY, {"arguments": {}}),
        "not 'sql'": {"question": "?", "sql": "SELECT 1"},
        "has the id 'a'": entry("a", "?", "x", CITY),
    }
    good = [
        entry("plain", "Where?", None, CITY),
        entry("odd", "Where?", "Rome", step("list_tasks")),
    ]
    report = desk.compile([*bad.values(), *good])
    for expected, problem in zip(bad, report.problems, strict=True):
        assert expected in problem.reason
    assert [warning.reason[:24] for warning in report.warnings] == ["No response holds 'Rome'"]
    assert "close_ticket" not in desk.logged("tool")
    assert {"name": "Never Run"} not in desk.logged("arguments")
    pack = open_pack("desk", desk.data)
    assert pack.gold(pack.find_task("plain")).answer == "Paris"


def test_the_flag_runs_a_tool_that_may_write_and_a_spreadsheet_can_hold_the_steps(tmp_path):
    desk, questions = Desk(tmp_path), tmp_path / "questions.csv"
    steps = json.dumps([CLOSE]).replace('"', '""')
    questions.write_text(f'Question;Steps;Answer\r\nClose T-100;"{steps}";R-9042\r\n', "utf-8-sig")
    command = ["compile", "desk", "--upstream", desk.command, "--questions", questions]
    refused = desk.run("domains", *command)
    assert refused.returncode == 2 and "--allow-writes" in refused.stderr
    assert desk.logged("tool") == []
    done = desk.run("domains", *command, "--allow-writes")
    assert done.stdout.startswith("desk: 13 tools from 1 question\n"), done.stderr
    assert desk.logged("tool") == ["close_ticket"] and SECRET not in done.stdout


def test_what_may_be_worked_out_is_not_suspect_and_a_response_that_varies_is(tmp_path):
    def worked(id, answer, *responses):
        return entry(id, "How much?", answer, *(step("give") | {"response": r} for r in responses))

    sales = "region,revenue\nNorth,1200\nSouth,3400\nEast,2150"
    desk = Desk(tmp_path)
    report = desk.compile(
        [
            worked("wrong", 6751, sales),
            entry("varies", "Where?", "Paris", step("give", kind="clock")),
            worked("column", 6750, sales),
            worked("total", 5050, {"invoices": [{"amount": 4100.0}, {"amount": 950.0}]}),
            worked("count", 3, "[FILE] a.md\n[FILE] b.md\n[FILE] c.md"),
            worked("difference", 12, "port: 8443\nworkers: 16\nv: 1", "port: 80\nworkers: 4\nv: 1"),
        ]
    )
    wrong, varies = (warning.reason for warning in report.warnings)
    assert wrong.startswith("No response holds 6751")
    assert varies.startswith("give gave 'Paris ") and "will be undecided" in varies
    pack = open_pack("desk", desk.data)
    assert pack.gold(pack.find_task("varies")).warnings == ()


def test_an_upstream_that_dies_in_a_compile_leaves_the_old_pack(desk):
    before = open_pack("desk", desk.data).fingerprint
    desk.change(get_person="death")
    with pytest.raises(InputError, match=r"Nothing was compiled.* in row 2 .*exited with status 3"):
        desk.compile()
    assert open_pack("desk", desk.data).fingerprint == before


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f"no-such-{SECRET}", "cannot be started"),
        (f"localhost:1/{SECRET}", "must start with http://"),
        (f"{SECRET}.py", "needs its interpreter"),
        (f"cd {SECRET} && python x.py", "No shell reads"),
        (f"sh -c 'exit 4' {SECRET}", "exited with status 4"),
        (f"sh -c 'echo {SECRET}; sleep 600'", "gave no reply within 0.4 s"),
        (f"sh '{SECRET}", "cannot be read as a command"),
        (f"ftp://{SECRET}", "must be an address"),
    ],
)
def test_a_bad_command_is_explained_and_never_quoted(tmp_path, monkeypatch, command, expected):
    monkeypatch.setenv("VAKRA_TIME_LIMIT", "0.1" if "sleep" in command else "30")
    desk = Desk(tmp_path)
    desk.command = command
    with pytest.raises(InputError, match=expected) as raised:
        desk.compile()
    assert SECRET not in str(raised.value)


def test_what_has_no_upstream_says_so(desk):
    with pytest.raises(InputError, match=r"--upstream.*Env cannot play"):
        Env("desk", data=desk.data)
    checked = desk.run("domains", "check", "desk")
    assert checked.returncode == 0 and "only the upstream can run it" in checked.stdout
