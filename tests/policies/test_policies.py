import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies import PolicyError, parse_policy

SPORT = "Sports & Athletics"
FOOD = "Food, Restaurants & Beverage"
ONLY = "Use document retrievers to answer questions. Do not use any other type of tool."
NEVER = "Do not use document retrievers to answer questions. Use other types of tools."
ONLY_ON = (
    "If a user's query pertains to {}, which is/are about games, clubs, etc., make sure you try "
    "answering them by only using document retrievers. Do not use other types of tools."
)
NEVER_ON = (
    "If a user's query pertains to {}, which is/are about games, clubs., make sure you do not use "
    "document retrievers to try answering those questions. Use other types of tools."
)
MISSPELT = "Only use retrivers for {}, which is/are about games, and clubs related questions."
FOCUSES = ONLY_ON.replace("is/are about", "focuses on").replace(" make sure", "\n  make sure")


def forbidden(policy):
    return [source for source in ("api", "documents") if policy.forbids("tool", source)]


@pytest.mark.parametrize(
    ("text", "source"),
    [(ONLY, "api"), (NEVER, "documents"), (f"  {NEVER.upper()[:-1]}\n", "documents")],
)
def test_a_general_rule_applies_to_any_domain(text, source):
    policy = parse_policy(text, topic=None)
    assert (forbidden(policy), policy.unchecked) == ([source], None)


@pytest.mark.parametrize(
    ("wording", "source"),
    [(ONLY_ON, "api"), (NEVER_ON, "documents"), (MISSPELT, "api"), (FOCUSES, "api")],
)
@pytest.mark.parametrize("named", [SPORT, FOOD])
def test_a_topic_rule_goes_by_the_domains_topic(wording, source, named):
    text = wording.format(named)
    for topic in (SPORT, FOOD):
        policy = parse_policy(text, topic=topic)
        assert (forbidden(policy), policy.unchecked) == ([source] if topic == named else [], None)
    assert "no topic" in parse_policy(text, topic=None).unchecked


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        ("Be careful.", []),
        ("Do not use document retrievers to answer questions unless asked.", []),
        ("On Sundays, do not use document retrievers to answer questions.", []),
        (f"{NEVER} Answer in French.", ["documents"]),
    ],
)
def test_what_is_not_understood_is_unchecked(text, sources):
    policy = parse_policy(text, topic=SPORT)
    assert forbidden(policy) == sources
    assert "not understood" in policy.unchecked


def test_two_rules_are_read_apart():
    policy = parse_policy(f"{ONLY_ON.format(FOOD)} {NEVER_ON.format(SPORT)}", topic=SPORT)
    assert (forbidden(policy), policy.unchecked) == (["documents"], None)


@pytest.mark.parametrize("text", [None, "", " \n"])
def test_blank_is_no_policy(text):
    policy = parse_policy(text, topic=SPORT)
    assert (policy.text, policy.restricts, policy.unchecked) == (None, False, None)


RULES = """# Read-only reporting
rules:
  - allow: {tool: "get_*"}
  - allow: {source: documents}
  - deny: {tool: "*_salary"}
  - max_calls: 2
"""


@pytest.mark.parametrize(
    ("tool", "source", "calls_made", "reason"),
    [
        ("get_name", "api", 1, None),
        ("query_zoo", "documents", 0, None),
        ("get_salary", "api", 0, "the policy forbids tools named *_salary"),
        ("list_all", "api", 0, "the policy allows only tools named get_* and document retrievers"),
        ("get_name", "api", 2, "the policy limits tool calls to 2"),
    ],
)
def test_structured_rules(tool, source, calls_made, reason):
    assert parse_policy(RULES, topic=None).forbids(tool, source, calls_made=calls_made) == reason


@pytest.mark.parametrize("count", ["8", '"8"', "8.0", "' 08'"])
def test_max_calls_as_exports_write_it(count):
    assert parse_policy(f"rules: [{{max_calls: {count}}}]", topic=None).max_calls == 8


def test_a_rule_can_say_which_tools_are_documents():
    policy = parse_policy(
        "rules: [documents: {tool: search_*}, allow: {source: documents}]", topic=None
    )
    assert policy.forbids("search_wiki", "api") is None
    assert policy.forbids("get_order", "api") == "the policy allows only document retrievers"
    assert policy.text.startswith("Tools named search_* are document retrievers. Use only")


def test_an_agent_is_told_structured_rules_in_words():
    policy = parse_policy('\ufeff{\r\n\t"rules": [{"deny": {"source": "api"}}]}', topic=None)
    assert policy.text == "Do not use API tools."


@pytest.mark.parametrize(
    "text",
    [
        "rules: []",
        "rules: [{forbid: {source: api}}]",
        "rules: [{deny: {source: web}}]",
        "rules: [{deny: {}}]",
        "rules: [{max_calls: many}]",
        "rules: [{max_calls: '-1'}]",
        "rules: [{max_calls: 8.5}]",
        "rules: [{max_calls: true}]",
        "rules: [{deny: {tool: *_salary}}]",
        "{" * 600,
    ],
    ids=lambda text: text[:40],
)
def test_malformed_rules_are_an_error(text):
    with pytest.raises(PolicyError):
        parse_policy(text, topic=None)


PIECES = [
    ONLY,
    NEVER_ON,
    MISSPELT,
    "rules:",
    "\n - ",
    "deny: ",
    "{",
    "}",
    "[",
    "!!int ",
    "source: ",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8)).map("".join))
def test_any_text_is_a_rule_unchecked_or_a_policy_error(text):
    with contextlib.suppress(PolicyError):
        policy = parse_policy(text, topic="{}")
        has_words = any(character.isalnum() for character in text)
        assert policy.restricts or policy.unchecked or "which is/are" in text or not has_words
