"""A task of the sample domain, and an agent that solves any."""

import json
from pathlib import Path

DOMAIN = "european_football"
TASK, STADIUM, RIGHT = "a5c1a035a53c-rest", "get_team_stadium", {"team_name": "Dundee United"}
MANUAL = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")


def marked(gold):
    return f"ANSWER: {'cannot answer' if gold.refusal else json.dumps(gold.answer)}"


def play(env, id, calls, answer):
    env.reset(id)
    for call in calls:
        env.call(call.name, call.arguments)
    return env.submit(answer)


def solve(env, pack, id):
    gold = pack.gold(pack.find_task(id))
    return play(env, id, gold.calls, marked(gold))
