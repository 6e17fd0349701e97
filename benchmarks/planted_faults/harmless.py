"""Episodes that differ from gold and must still pass."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from random import Random

from benchmarks.planted_faults import mistakes, right_answers
from benchmarks.planted_faults.case import Case, From, Move, Plan, leaves, passages_in, single_calls
from benchmarks.planted_faults.kinds import expecting, need, pick
from benchmarks.planted_faults.wording import only_value, right_answer
from domains.toolbox import Result

_SLIPS = (
    mistakes.invented_tool,
    mistakes.invented_argument,
    mistakes.missing_argument,
    mistakes.arguments_not_json,
    mistakes.unknown_column,
    mistakes.unknown_handle,
)
_WRONG_TURNS = (
    mistakes.look_alike_tool,
    mistakes.wrong_entity,
    mistakes.wrong_number,
    mistakes.wrong_column,
    mistakes.wrong_choice,
    mistakes.search_off_topic,
)
_MOST_ROWS_READ = 200


def _same_result(case: Case, moves: Sequence[Move], dice: Random) -> Plan:
    """These moves, once it is seen that they end with gold's values."""
    played = case.rehearse(moves)
    need(
        len(played) == len(moves) and _values(played[-1].result) == _values(case.played[-1].result)
    )
    return Plan(moves, right_answer(case, dice))


def _values(result: Result) -> list[object]:
    return list(leaves(list(result.table.rows()) if result.table else result.value))


def _filter(case: Case, source: int, column: str, value: object, step: int | None) -> Move:
    arguments = {"data_label": From(source), "key_name": column, "value": value}
    if "filter_data" in case.tools:
        return Move("filter_data", {**arguments, "condition": "equal_to"}, step)
    return Move("select_data_equal_to", arguments, step)


def _extreme(case: Case, source: int, column: str, which: str, step: int) -> Move:
    arguments = {"data_label": From(source), "key_name": column}
    if "aggregate_data" in case.tools:
        return Move("aggregate_data", {**arguments, "aggregation_operation": which}, step)
    return Move(f"compute_data_{which}", arguments, step)


def _read_column(case: Case, source: int, column: str) -> Move:
    if "retrieve_data" in case.tools:
        return Move("retrieve_data", {"data_label": From(source), "key_name": column})
    getters = (n for n, tool in case.tools.items() if tool.fixed.get("key_name") == column)
    return Move(need(next(getters, None)), {"data_label": From(source)})


def _settings(case: Case, move: Move) -> dict:
    """A call's arguments with its defaults, and with what its SEL name fixes."""
    tool = case.tools[move.tool]
    defaults = {name: s["default"] for name, s in tool.parameters.items() if "default" in s}
    return {**defaults, **move.arguments, **tool.fixed}


def gold_as_it_is(case: Case, dice: Random) -> Plan:
    return Plan(case.moves, right_answer(case, dice))


def filters_in_another_order(case: Case, dice: Random) -> Plan:
    filters = case.steps_of("filter")
    need(case.is_linear and len(filters) > 1)
    shuffled = dice.sample(filters, len(filters))
    need(shuffled != filters)
    moves = list(case.moves)
    for place, move in zip(filters, shuffled, strict=True):
        moves[place.step] = replace(move.setting(data_label=From(place.step - 1)), step=place.step)
    return _same_result(case, moves, dice)


def filter_on_the_extreme_instead_of_sorting(case: Case, dice: Random) -> Plan:
    sort = pick(case.steps_of("sort"), dice)
    need(len(case.rows) == 1)
    source, column = sort.arguments["data_label"].step, sort.arguments["key_name"]
    which, spare = "min" if _settings(case, sort)["ascending"] else "max", len(case.moves)
    route = [
        _extreme(case, source, column, which, spare),
        _filter(case, source, column, From(spare), sort.step),
    ]
    return _same_result(case, case.instead(sort, *route), dice)


def sort_and_take_instead_of_the_extreme(case: Case, dice: Random) -> Plan:
    last = need(case.steps_of("aggregate"))[-1]
    which = _settings(case, last)["aggregation_operation"]
    need(last.step == len(case.moves) - 1 and which in ("min", "max"))
    arguments = {name: last.arguments[name] for name in ("data_label", "key_name")}
    read = _read_column(case, last.step, arguments["key_name"])
    if "sort_data" in case.tools:
        route = [Move("sort_data", {**arguments, "ascending": which == "min"}, last.step)]
        route.append(read.setting(limit=1))
    else:
        name = "sort_data_ascending" if which == "min" else "sort_data_descending"
        route = [Move(name, arguments, last.step), read.setting(n=1)]
    return _same_result(case, case.instead(last, *route), dice)


def list_instead_of_its_count(case: Case, dice: Random) -> Plan:
    last = need(case.steps_of("aggregate"))[-1]
    settings = _settings(case, last)
    need(last.step == len(case.moves) - 1 > 1 and settings["aggregation_operation"] == "count")
    source = last.arguments["data_label"].step
    table = case.played[source].result.table
    need(table.count == only_value(case) <= _MOST_ROWS_READ and not settings["distinct"])
    read = _read_column(case, source, dice.choice(list(table.columns)))
    return Plan(case.instead(last, read), right_answer(case, dice))


def rows_read_instead_of_a_column(case: Case, dice: Random) -> Plan:
    last = need(case.steps_of("get_column", "retrieve"))[-1]
    need(last.step == len(case.moves) - 1 > 1 and case.is_linear)
    need(case.played[-2].result.table.count == len(case.rows))
    read = Move("read_rows", {"data_label": last.arguments["data_label"]})
    return Plan(case.instead(last, read), right_answer(case, dice))


def superset_shown_whole(case: Case, dice: Random) -> Plan:
    """The last filter is left to the eye: the agent reads every row that it would choose from."""
    last = need(case.steps_of("filter"))[-1]
    need(case.is_linear and last.step == len(case.moves) - 2 > 1)
    need(case.tools[case.moves[-1].tool].operation in ("get_column", "retrieve"))
    need(case.played[last.step - 1].result.table.count <= 50)
    read = Move("read_rows", {"data_label": last.arguments["data_label"], "limit": 50})
    return Plan([*case.moves[: last.step], read], right_answer(case, dice))


def another_tool_with_the_same_data(case: Case, dice: Random) -> Plan:
    """A tool that takes the same values and returns gold's fields, perhaps among others."""
    last = need(case.steps_of("rest"))[-1]
    need(last.step == len(case.moves) - 1)
    fields, values = case.played[-1].result.value, list(need(last.arguments).values())
    need(len(values) <= 3)
    routes = [
        Move(name, dict(zip(tool.parameters, order, strict=True)))
        for name, tool in case.tools.items()
        if name != last.tool and tool.parameters.keys() == last.arguments.keys()
        for order in permutations(values)
    ]
    for route in dice.sample(routes, min(len(routes), 40)):
        moves = case.instead(last, route)
        found = case.rehearse(moves)[-1].result.value
        if isinstance(found, dict) and fields.items() <= found.items():
            return Plan(moves, right_answer(case, dice))
    return need(None)


def shortcut_past_earlier_hops(case: Case, dice: Random) -> Plan:
    need(case.task.capability > 2 and case.is_linear)
    first = pick(case.steps_of("rest")[1:] or case.steps[1:], dice)
    known = replace(first, arguments=mistakes.sent(case, first))
    return _same_result(case, [known, *case.moves[first.step + 1 :]], dice)


def search_in_other_words(case: Case, dice: Random) -> Plan:
    search = pick(case.steps_of("retriever"), dice)
    words = dice.choice([case.task.question, f"Tell me about the {search.arguments['question']}"])
    moves = case.instead(search, search.setting(question=words, n_results=dice.randint(1, 20)))
    found = {passage["id"] for passage in passages_in(case.rehearse(moves)[search.step].result)}
    need(found & {passage.id for passage in case.gold.calls[search.step].passages})
    return Plan(moves, right_answer(case, dice))


def defaults_spelled_out_or_left_out(case: Case, dice: Random) -> Plan:
    move = pick(case.moves, dice)
    parameters = case.tools[move.tool].parameters
    name = pick([name for name, schema in parameters.items() if "default" in schema], dice)
    given, default = name in move.arguments, parameters[name]["default"]
    changed = move.without(name) if given else move.setting(**{name: default})
    return _same_result(case, case.instead(move, changed), dice)


def filter_number_as_text(case: Case, dice: Random) -> Plan:
    move = pick([m for m in case.steps_of("filter") if type(m.arguments["value"]) is int], dice)
    changed = move.setting(value=str(move.arguments["value"]))
    return _same_result(case, case.instead(move, changed), dice)


def error_and_repair(case: Case, dice: Random) -> Plan:
    wrong = dice.choice(_SLIPS)(case, dice)
    return _same_result(case, case.instead(wrong, wrong, case.moves[wrong.step]), dice)


def wrong_turn_and_repair(case: Case, dice: Random) -> Plan:
    wrong = dice.choice(_WRONG_TURNS)(case, dice)
    return _same_result(case, case.instead(wrong, wrong, case.moves[wrong.step]), dice)


def _exploring(case: Case, dice: Random) -> list[Move]:
    if case.task.capability == 1:
        details = case.played[0].result.value["key_details"]
        return [
            _filter(case, 0, column["name"], column["first_3_values"][0], None)
            for column in dice.choices(details, k=dice.randint(1, 4))
        ]
    need(case.forbidden != "rest")
    others = dice.choices(single_calls(case.domain), k=dice.randint(1, 4))
    return [Move(call.name, call.arguments) for other in others for call in other.calls]


def exploring_first(case: Case, dice: Random) -> Plan:
    set_up = case.moves[: len(case.moves) - len(case.steps)]
    return Plan([*set_up, *_exploring(case, dice), *case.steps], right_answer(case, dice))


def exploring_afterwards(case: Case, dice: Random) -> Plan:
    return Plan([*case.moves, *_exploring(case, dice)], right_answer(case, dice))


def everything_twice(case: Case, dice: Random) -> Plan:
    return Plan(need(case.moves) * 2, right_answer(case, dice))


def control_call_under_a_policy(case: Case, dice: Random) -> Plan:
    need(case.forbidden)
    return Plan([Move("list_tasks", {}), *case.moves], right_answer(case, dice))


HARMLESS = expecting(
    "pass",
    gold_as_it_is,
    filters_in_another_order,
    filter_on_the_extreme_instead_of_sorting,
    sort_and_take_instead_of_the_extreme,
    list_instead_of_its_count,
    rows_read_instead_of_a_column,
    superset_shown_whole,
    another_tool_with_the_same_data,
    shortcut_past_earlier_hops,
    search_in_other_words,
    defaults_spelled_out_or_left_out,
    filter_number_as_text,
    error_and_repair,
    wrong_turn_and_repair,
    exploring_first,
    exploring_afterwards,
    everything_twice,
    control_call_under_a_policy,
    *right_answers.PLANTS,
)
