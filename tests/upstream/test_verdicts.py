"""What agents do on an upstream, and the verdict on each. No server runs here."""

from types import SimpleNamespace

import pytest

import tracestore
from domains.catalog import open_domain
from evaluator.attempt import attempt_from_trace
from evaluator.verdicts import evaluate
from tests.upstream.desk import ANN, CLOSE, entry, step
from tests.upstream.helpdesk import SCHEMAS, result_of
from vakra_common.upstream import result_text

BOB, CY = step("get_person", name="Bob Ray"), step("get_person", name="Cy Dunn")
PHONE, EVERYONE = step("get_phone", person_id="e-23"), step("list_people")
CITY = step("get_city", name="Ann Lee")
DOWN = {"response": "The upstream exited with status 3.", "error": "unavailable"}
BUSY = {"response": "503", "error": "upstream_error"}
OPEN = '["T-100", "T-102"]'
NOTE = {"response": "Desk: 412"}


def prose(text):
    return step("give", about="Ann Lee") | {"response": text}


def tickets(**more):
    return step("list_tickets", owner="Ann Lee", **more)


def search(query):
    return step("search_articles", query=query)


def played(domain, task_id, steps, answer):
    task = domain.pack.find_task(task_id)
    episode = tracestore.Episode(
        run="r",
        domain=domain.pack.name,
        pack_fingerprint=domain.pack.fingerprint,
        task_id=task_id,
        policy=task.policy,
    )
    calls = []
    for position, made in enumerate(steps):
        result = result_of(made["call"], made["arguments"])
        known = made["call"] in SCHEMAS
        fails = result.get("isError") and "response" not in made
        error = "upstream_error" if fails else None if known else "unknown_tool"
        calls.append(
            tracestore.Call(
                episode_id=episode.id,
                position=position,
                tool=made["call"],
                family="upstream" if known else None,
                arguments=made["arguments"],
                response=made.get("response") or result_text(result),
                error=made.get("error", error),
            )
        )
    said = tracestore.Answer(episode_id=episode.id, answer=f"ANSWER: {answer}")
    return tracestore.Trace(episode, tuple(calls), said)


def judge(domain, task_id, steps, answer):
    trace = played(domain, task_id, steps, answer)
    return evaluate(attempt_from_trace(trace, domain.pack), domain)


CASES = {
    "gold's call": ("city", [CITY], "Paris", "pass"),
    "another letter case": ("city", [step("get_city", name="ann lee")], "Paris", "pass"),
    "another tool on the same person": ("city", [ANN], "Paris", "pass"),
    "picked out of a list": ("city", [EVERYONE], "Paris", "pass"),
    "a mended call": ("city", [step("get_city", who="Ann Lee"), CITY], "Paris", "pass"),
    "a retry": ("city", [CITY | BUSY, CITY | DOWN, CITY], "Paris", "pass"),
    "an ignored argument": ("city", [step("get_city", name="Ann Lee", x=1)], "Paris", "pass"),
    "a default spelt out": (
        "children",
        [step("get_person", name="Ann Lee", brief=False)],
        3,
        "pass",
    ),
    "an optional argument": (
        "children",
        [step("get_person", name="Ann Lee", brief=True)],
        3,
        "pass",
    ),
    "a small number in its field": ("children", [EVERYONE], 3, "pass"),
    "three hops": ("phone", [ANN, BOB, PHONE], "555-0123", "pass"),
    "a shortcut": ("phone", [EVERYONE, PHONE], "555-0123", "pass"),
    "a filter left to the eye": ("open", [tickets()], OPEN, "pass"),
    "a larger limit": ("open", [tickets(status="open", limit=50)], OPEN, "pass"),
    "a list counted": ("count", [tickets(status=None)], 3, "pass"),
    "a search in other words": ("refund", [search("damaged equipment")], 45, "pass"),
    "another form of a path": ("desk", [step("read_file", path="ann.txt")], 412, "pass"),
    "a path with a dot": ("desk", [step("read_file", path="/notes/./ann.txt") | NOTE], 412, "pass"),
    "a field in prose": ("children", [prose("She has 3 children.")], 3, "pass"),
    "a field in a line": ("children", [prose("age: 40\nchildren: 3")], 3, "pass"),
    "a misread field in prose": (
        "children",
        [prose("She has 3 children.")],
        2,
        "final_response wrong_answer",
    ),
    "a number in prose": ("children", [prose("She has 3 kids.")], 3, "possible_coincidence"),
    "a number before a field": (
        "children",
        [prose("cars: 3 children: many")],
        3,
        "possible_coincidence",
    ),
    "a number in prose, and a wrong answer": (
        "children",
        [prose("She has 3 kids.")],
        2,
        "needs_judge",
    ),
    "prose without it": ("children", [prose("She is away.")], 2, "tool_selection wrong_tool"),
    "a comparison": ("more", [BOB, ANN], "Ann Lee", "pass"),
    "a comparison in one list": ("more", [EVERYONE], "Ann Lee", "pass"),
    "no look around": ("look", [step("get_city", name="Bob Ray")], "Lyon", "pass"),
    "a stated response": ("close", [CLOSE], "R-9042", "pass"),
    "gold without steps": ("bare", [CY], "Bob Ray", "pass"),
    "a document source": ("ruled", [search("where"), CY], "Paris", "policy forbidden_call"),
    "from memory": ("city", [], "Paris", "tool_selection stopped_early"),
    "an invented tool": ("city", [step("city_of")], "Paris", "tool_selection invented_tool"),
    "the wrong tool": (
        "city",
        [step("get_holidays", name="Ann Lee")],
        3,
        "tool_selection wrong_tool",
    ),
    "a guess after two hops": ("phone", [ANN, BOB], "555-0123", "tool_selection stopped_early"),
    "half a comparison": ("more", [ANN], "Ann Lee", "tool_selection stopped_early"),
    "an invented argument": (
        "city",
        [step("get_city", who="Ann Lee")],
        "Lyon",
        "argument_names invented_argument",
    ),
    "a known hop skipped": (
        "desk",
        [step("read_file", file="ann.txt")],
        1,
        "argument_names invented_argument",
    ),
    "a record that only names him": (
        "look",
        [CY | {"response": '{"name": "Cy Dunn", "city": "Lyon", "manager": "Bob Ray"}'}],
        "Lyon",
        "possible_coincidence",
    ),
    "a missing argument": ("city", [step("get_city")], "Lyon", "argument_names missing_argument"),
    "a wrong type": (
        "open",
        [tickets(status="open", limit="10")],
        "none",
        "argument_values wrong_type",
    ),
    "another person": (
        "city",
        [step("get_city", name="Bob Ray")],
        "Lyon",
        "argument_values wrong_entity",
    ),
    "a wrong filter": ("open", [tickets(status="closed")], "T-101", "argument_values wrong_value"),
    "too low a limit": (
        "open",
        [tickets(status="open", limit=1)],
        "T-100",
        "argument_values wrong_value",
    ),
    "another id": (
        "phone",
        [ANN, BOB, step("get_phone", person_id="e-99")],
        "555-0199",
        "argument_values value_not_carried",
    ),
    "a wrong first hop": (
        "phone",
        [step("get_person", name="Anne")],
        "cannot answer",
        "argument_values wrong_entity",
    ),
    "a search that misses": (
        "refund",
        [search("visitor badge")],
        30,
        "argument_values wrong_entity",
    ),
    "a misread record": ("children", [ANN], 1, "final_response wrong_answer"),
    "a misread sentence": ("phone", [ANN, BOB, PHONE], "unlisted", "final_response wrong_answer"),
    "a misread list": ("city", [EVERYONE], "Lyon", "final_response wrong_answer"),
    "a miscount": ("count", [tickets()], 2, "final_response wrong_answer"),
    "a refusal": ("refund", [search("refund")], "cannot answer", "final_response wrong_refusal"),
    "a neighbour's city": (
        "city",
        [step("get_city", name="Cy Dunn")],
        "Paris",
        "possible_coincidence",
    ),
    "a neighbour's file": (
        "desk",
        [step("read_file", path="/notes/cy.txt")],
        412,
        "possible_coincidence",
    ),
    "a small number of another kind": (
        "children",
        [step("get_holidays", name="Ann Lee")],
        3,
        "possible_coincidence",
    ),
    "changed data": ("city", [CITY | {"response": "Nice"}], "Nice", "replay_differs"),
    "changed data, old answer": (
        "children",
        [ANN | {"response": '{"children": 3}'}],
        3,
        "replay_differs",
    ),
    "gold's call fails": ("city", [CITY | BUSY], "cannot answer", "replay_differs"),
    "a death": ("city", [CITY | DOWN], "cannot answer", "tool_failed"),
    "a death on another route": ("city", [EVERYONE | DOWN], "cannot answer", "tool_failed"),
    "a death on a faulty call": ("city", [step("get_city") | DOWN], "cannot answer", "tool_failed"),
    "a failure with an option": (
        "open",
        [tickets(status="open", limit=5) | BUSY],
        "cannot answer",
        "tool_failed",
    ),
    "no gold yet": ("new", [CY], "555-0131", "no_gold"),
}


@pytest.mark.parametrize(("task", "steps", "answer", "expected"), CASES.values(), ids=CASES)
def test_verdict(compiled, task, steps, answer, expected):
    outcome = judge(open_domain("desk", compiled.data), task, steps, answer)
    failure = outcome.first_break and f"{outcome.stage} {outcome.first_break.cause}"
    assert (failure or outcome.undecided_cause or outcome.verdict) == expected, outcome.reason


def test_steps_are_linked_by_values_so_the_first_missed_hop_is_blamed(compiled):
    outcome = judge(open_domain("desk", compiled.data), "phone", [ANN, CY], "cannot answer")
    assert (outcome.first_break.step, outcome.first_break.call) == (2, 2)
    assert outcome.repair.gold_call.arguments == {"name": "Bob Ray"}
    assert outcome.repair.may_write == ()


SENTENCE = "That day is sunny with light northerly winds and a high of 12 degrees."
TEAMS = '[{"id": "t_3", "lead": "Al"}, {"id": "t_4", "lead": "Ida Roos"}]'


def stated(response, **arguments):
    return step("give", **arguments) | {"response": response}


@pytest.mark.parametrize(
    ("question", "gold", "steps", "answer"),
    [
        pytest.param(
            "What is the high in New York on Monday?",
            [stated(SENTENCE, city="New York", day="Monday")],
            [stated(SENTENCE, city="Los Angeles", day="Monday")],
            12,
            id="the same sentence about another thing",
        ),
        pytest.param(
            "Who leads Jo's team?",
            [stated('{"team": "t_4"}', user="Jo"), stated('{"lead": "Ida Roos"}', team="t_4")],
            [stated(TEAMS)],
            "Ida Roos",
            id="a list with no way to choose",
        ),
        pytest.param(
            "What is the total of the orders of 2023?",
            [stated("150", sql="SELECT sum(total) FROM orders WHERE year = 2023")],
            [stated("[[110, 2023], [40, 2023], [7, 2022]]", sql="SELECT * FROM orders")],
            150,
            id="worked out from rows",
        ),
    ],
)
def test_a_right_answer_on_doubtful_evidence_is_undecided(desk, question, gold, steps, answer):
    desk.compile([entry("t", question, answer, *gold)])
    outcome = judge(open_domain("desk", desk.data), "t", steps, answer)
    assert outcome.undecided_cause == "possible_coincidence", outcome.reason


def test_a_snippet_is_evidence_and_a_wider_search_is_not_blamed(desk):
    def search_for(words, response):
        return search(words) | {"response": response}

    def read(path, response):
        return step("read_file", path=path) | {"response": response}

    snippet = "kb7: Storage - Old backups are kept for 30 days..."
    article = read("kb7", "# Storage\n\nOld backups are kept for 30 days. Logs go after 9.")
    acme = '{"id": "c-1", "name": "Acme Corp"}'
    both = search_for("Acme", f'[{acme}, {{"id": "c-2", "name": "Acme Labs"}}]')
    plan = [search_for("Acme Corp", f"[{acme}]"), stated("gold", customer="c-1")]
    rota, team = read("rota.md", "May: Ida"), read("team.md", "Ida, 4471\nAl, 4480")
    desk.compile(
        [
            entry("kept", "How long do backups stay?", 30, search_for("backups", snippet), article),
            entry("plan", "Which plan has Acme Corp?", "gold", *plan),
            entry("rota", "Which number has May's person on the rota?", 4471, rota, team),
            entry("sum", "What is the sum?", 7550, stated("North,4100\nSouth,3450")),
        ]
    )
    domain = open_domain("desk", desk.data)
    for query in ("backups", "storage"):
        assert judge(domain, "kept", [search_for(query, snippet)], 30).verdict == "pass"
        assert judge(domain, "kept", [search_for(query, snippet)], 9).stage == "final_response"
    other = search_for("backups", "kb7: Storage - At most 30 files...")
    assert judge(domain, "kept", [other], 30).verdict == "undecided"
    picked = judge(domain, "plan", [both, stated("silver", customer="c-2")], "silver")
    assert picked.reason == 'call 2 (give) has customer="c-2"; expected "c-1"'
    stopped = judge(domain, "rota", [step("list_files"), rota], "cannot answer")
    assert stopped.first_break.cause == "stopped_early"
    assert "may or may not need gold's step 1" in judge(domain, "rota", [team], 4471).reason
    total = judge(domain, "sum", [stated("North,4100\nSouth,3450")], 7550)
    assert (total.verdict, total.unsupported_claims) == ("pass", ())


def test_an_argument_that_one_side_leaves_out_is_said_so(compiled):
    domain = open_domain("desk", compiled.data)
    none = {"response": '{"tickets": []}'}
    assert "leaves out status" in judge(domain, "open", [tickets() | none], "none").reason
    extra = step("get_person", name="Ann Lee", brief=True) | none
    assert "has brief=true; expected false" in judge(domain, "children", [extra], 0).reason


def test_an_option_that_gold_lacks_is_blamed_and_a_look_around_is_not(desk):
    root = step("list_files") | {"response": "/srv/wiki"}
    gold = stated("port: 8443", path="/srv/wiki/prod")
    desk.compile([entry("t", "Which port has prod?", 8443, root, gold)])
    domain = open_domain("desk", desk.data)
    cut = stated("# settings", path="/srv/wiki/prod", head=1)
    assert judge(domain, "t", [cut], 1).reason.endswith("has head=1, which gold leaves out")
    other = step("read_file", path="/srv/wiki/test") | {"response": "port: 80"}
    assert judge(domain, "t", [other], 80).first_break.step == 2


@pytest.mark.parametrize(("same", "stage"), [(True, "final_response"), (False, "tool_selection")])
def test_a_judge_settles_the_stage_where_prose_may_be_the_evidence(compiled, same, stage):
    domain = open_domain("desk", compiled.data)
    trace = played(domain, "children", [prose("She has 3 kids.")], 2)
    fixed = SimpleNamespace(same_evidence=lambda **_: SimpleNamespace(holds=same))
    assert evaluate(attempt_from_trace(trace, domain.pack), domain, fixed).stage == stage
