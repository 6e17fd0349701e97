"""Single calls gone wrong. A fault leaves one standing; a harmless detour repairs it."""

import json
from dataclasses import replace
from difflib import get_close_matches
from random import Random
from typing import Any

from benchmarks.planted_faults.case import Case, From, Move
from benchmarks.planted_faults.kinds import need, pick


def sent(case: Case, move: Move) -> dict[str, Any]:
    """A gold step's arguments with the carried values filled in."""
    return case.played[move.step].arguments


def invented_tool(case: Case, dice: Random) -> Move:
    need(case.forbidden != "rest")  # there, any name but a retriever's may count as forbidden
    move = pick(case.steps, dice)
    name = dice.choice([f"fetch_{move.tool}", f"{move.tool}_info", "run_sql", "search_database"])
    need(name not in case.tools)
    return replace(move, tool=name)


def look_alike_tool(case: Case, dice: Random) -> Move:
    """A tool with a similar name, given gold's values under its own parameter names."""
    move = pick(case.steps_of("rest"), dice)
    values = list(move.arguments.values())
    others = [n for n, tool in case.tools.items() if tool.family == "rest" and n != move.tool]
    similar = get_close_matches(move.tool, others, n=8, cutoff=0.5)
    name = pick([n for n in similar if len(case.tools[n].parameters) == len(values)], dice)
    return Move(name, dict(zip(case.tools[name].parameters, values, strict=True)), move.step)


def invented_argument(case: Case, dice: Random) -> Move:
    move = pick(case.steps, dice)
    name, value = dice.choice([("max_rows", 5), ("verbose", True), ("format", "json")])
    need(name not in case.tools[move.tool].parameters)
    return move.setting(**{name: value})


def missing_argument(case: Case, dice: Random) -> Move:
    move = pick(case.steps, dice)
    return move.without(pick(case.tools[move.tool].required, dice))


def misnamed_argument(case: Case, dice: Random) -> Move:
    move = pick(case.steps, dice)
    old = pick(list(move.arguments), dice)
    new = dice.choice([old.partition("_")[0], f"{old}s", old.upper(), "input"])
    need(new not in case.tools[move.tool].parameters)
    return move.without(old).setting(**{new: move.arguments[old]})


def arguments_not_json(case: Case, dice: Random) -> Move:
    move = pick(case.steps, dice)
    need(case.tools[move.tool].required)
    return replace(move, arguments=json.dumps(sent(case, move))[:-1])


def wrong_entity(case: Case, dice: Random) -> Move:
    move, name, value = _compared_value(case, str, dice)
    return move.setting(**{name: need(case.another(value, dice))})


def wrong_number(case: Case, dice: Random) -> Move:
    move, name, value = _compared_value(case, int | float, dice)
    return move.setting(**{name: case.another(value, dice)})


def wrong_letter_case(case: Case, dice: Random) -> Move:
    move, name, value = _compared_value(case, str, dice)
    return move.setting(**{name: pick(sorted({value.lower(), value.upper()} - {value}), dice)})


def wrong_format(case: Case, dice: Random) -> Move:
    move, name, value = _compared_value(case, str, dice)
    forms = {value.replace("/", "-"), value.replace("-", "/"), value.replace(" ", "_")}
    return move.setting(**{name: pick(sorted(forms - {value}), dice)})


def number_as_text(case: Case, dice: Random) -> Move:
    """REST tools refuse it, and a call that failed stays failed."""
    move, name, value = _compared_value(case, int, dice)
    need(case.tools[move.tool].family == "rest")
    return move.setting(**{name: str(value)})


def swapped_values(case: Case, dice: Random) -> Move:
    move = pick([m for m in case.steps_of("rest") if len(m.arguments) > 1], dice)
    first, second = dice.sample(list(move.arguments), 2)
    return move.setting(**{first: move.arguments[second], second: move.arguments[first]})


def value_not_carried(case: Case, dice: Random) -> Move:
    places = [(m, n) for m in case.steps_of("rest") for n in m.arguments]
    move, name = pick([(m, n) for m, n in places if isinstance(m.arguments[n], From)], dice)
    return move.setting(**{name: need(case.another(sent(case, move)[name], dice))})


def wrong_column(case: Case, dice: Random) -> Move:
    move = _with_column(case, dice)
    columns = need(case.played[move.arguments["data_label"].step].result.table).columns
    return move.setting(key_name=pick(sorted(columns.keys() - {move.arguments["key_name"]}), dice))


def unknown_column(case: Case, dice: Random) -> Move:
    move = _with_column(case, dice)
    return move.setting(key_name=f"{move.arguments['key_name']}_value")


def stale_handle(case: Case, dice: Random) -> Move:
    move = pick([m for m in case.steps if m.arguments.get("data_label", From(0)).step > 0], dice)
    return move.setting(data_label=From(0))


def unknown_handle(case: Case, dice: Random) -> Move:
    move = pick([move for move in case.steps if "data_label" in move.arguments], dice)
    return move.setting(data_label=dice.choice(["data", "filtered_data_99", "result_1"]))


def wrong_choice(case: Case, dice: Random) -> Move:
    """Another condition, aggregation or direction, where SLOT takes it as an argument."""
    move = pick(case.steps, dice)
    parameters = case.tools[move.tool].parameters
    if "ascending" in parameters:
        return move.setting(ascending=not move.arguments.get("ascending", False))
    name = pick([name for name, schema in parameters.items() if "enum" in schema], dice)
    choices = [c for c in [*parameters[name]["enum"], "equals"] if c != move.arguments[name]]
    return move.setting(**{name: dice.choice(choices)})


def wrong_sibling_tool(case: Case, dice: Random) -> Move:
    """The same mistake in SEL, where the choice is part of the tool's name."""
    need(case.is_linear)
    move = pick(case.steps_of("filter", "sort", "aggregate"), dice)
    operation = case.tools[move.tool].operation
    siblings = [n for n, t in case.tools.items() if t.operation == operation and n != move.tool]
    return replace(move, tool=pick(siblings, dice))


def search_off_topic(case: Case, dice: Random) -> Move:
    move = pick(case.steps_of("retriever"), dice)
    question = dice.choice(["sponsors", "weather on match days", "transfer fees", "referees"])
    return move.setting(question=question, n_results=dice.randint(1, 3))


def _compared_value(case: Case, kind: Any, dice: Random) -> tuple[Move, str, Any]:
    places = [(move, name) for move in case.steps_of("rest") for name in move.arguments]
    places += [(move, "value") for move in case.steps_of("filter")]
    values = [(move, name, sent(case, move).get(name)) for move, name in places]
    return pick([place for place in values if isinstance(place[2], kind)], dice)


def _with_column(case: Case, dice: Random) -> Move:
    moves = case.steps_of("filter", "sort", "aggregate")
    return pick([move for move in moves if move.arguments.get("key_name")], dice)
