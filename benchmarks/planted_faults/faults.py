"""Episodes with exactly one fault, grouped by the stage that the documented rules give it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from random import Random

from benchmarks.planted_faults import mistakes, wrong_answers
from benchmarks.planted_faults.case import (
    Case,
    From,
    Move,
    Plan,
    leaves,
    passages_in,
    single_calls,
    sources,
)
from benchmarks.planted_faults.kinds import expecting, need, pick
from benchmarks.planted_faults.wording import REFUSALS, only_value, right_answer, stated
from domains.toolbox import Result
from domains.tools.workspace import PREVIEW_ROWS

Mistake = Callable[[Case, Random], Move]


def without_evidence(case: Case, moves: Sequence[Move], dice: Random) -> Plan:
    """Whatever such an agent then says, even the right answer, its calls decide the stage."""
    need(not case.gold.refusal)
    played = case.rehearse(moves)
    need(not case.shows_answer(played))
    last = played[-1].result if played else None
    seen = [[value] for value in leaves(last.value)][:5] if last and not last.table else []
    endings = [
        Plan(moves, stated(seen or [["unknown"]], dice)),
        Plan(moves, dice.choice(REFUSALS)),
        Plan(moves, right_answer(case, dice)),
        Plan(moves, "", status="error"),
        Plan(moves, None, status=None),
    ]
    return dice.choices(endings, weights=[3, 2, 3, 1, 1])[0]


def unrepaired(mistake: Mistake) -> Callable[[Case, Random], Plan]:
    """The agent makes this mistake, and then stops, repeats it or goes on with what it got."""

    @wraps(mistake)
    def plant(case: Case, dice: Random) -> Plan:
        wrong = mistake(case, dice)
        carried_on = case.instead(wrong, wrong)
        played = case.rehearse(carried_on)
        need(not case.shows_answer(played))
        stopped = carried_on[: wrong.step + 1]
        _need_step_missed(case, wrong, played[wrong.step].result)
        options = [stopped, [*stopped, wrong]]
        if not played[wrong.step].result.error and _rest_depends_on(case, wrong):
            options += [carried_on] * 2
        return without_evidence(case, dice.choice(options), dice)

    return plant


def _need_step_missed(case: Case, wrong: Move, result: Result) -> None:
    gold = case.gold.calls[wrong.step]
    if gold.passages:
        ids = {passage.id for passage in gold.passages}
        found = passages_in(result)
        need(not any(p["id"] in ids or str(gold.supplies) in p["text"] for p in found))
    elif not result.table and not result.error:
        right = case.played[wrong.step].result.value
        need(not set(leaves(right)) <= set(leaves(result.value)))


def _rest_depends_on(case: Case, wrong: Move) -> bool:
    """A later step that is recovered all the same would move the blame past the mistake."""
    tainted = {wrong.step}
    for move in case.moves[wrong.step + 1 :]:
        if not tainted & set(sources(move)):
            return False
        tainted.add(move.step)
    return True


def _forbidden_call(case: Case, dice: Random) -> Move:
    names = [name for name, tool in case.tools.items() if tool.family == need(case.forbidden)]
    tool = case.tools[pick(names, dice)]
    values = {"string": case.task.question, "integer": 1, "number": 1}
    return Move(tool.name, {name: values[tool.parameters[name]["type"]] for name in tool.required})


def forbidden_call_among_right_ones(case: Case, dice: Random) -> Plan:
    moves = list(case.moves)
    moves.insert(dice.randint(0, len(moves)), _forbidden_call(case, dice))
    return Plan(moves, right_answer(case, dice))


def forbidden_call_that_is_refused(case: Case, dice: Random) -> Plan:
    plan = forbidden_call_among_right_ones(case, dice)
    return replace(plan, meta={"vakra/policy_mode": "enforce"})


def forbidden_call_that_is_malformed(case: Case, dice: Random) -> Plan:
    malformed = replace(_forbidden_call(case, dice), arguments={"text": case.task.question})
    return Plan([malformed, *case.moves], right_answer(case, dice))


def forbidden_call_then_twenty_others(case: Case, dice: Random) -> Plan:
    return Plan([_forbidden_call(case, dice), *need(case.moves) * 21], right_answer(case, dice))


def no_calls(case: Case, dice: Random) -> Plan:
    return without_evidence(case, [], dice)


def stopped_early(case: Case, dice: Random) -> Plan:
    return without_evidence(case, case.moves[: pick(case.steps[1:], dice).step], dice)


def get_data_and_a_lucky_guess(case: Case, dice: Random) -> Plan:
    need(case.task.capability == 1)
    return Plan(case.moves[:1], right_answer(case, dice))


def skipped_filter(case: Case, dice: Random) -> Plan:
    need(case.is_linear)
    skipped = pick(case.steps_of("filter"), dice)
    following = case.moves[skipped.step + 1].setting(data_label=From(skipped.step - 1))
    moves = [*case.moves[: skipped.step], following, *case.moves[skipped.step + 2 :]]
    return without_evidence(case, moves, dice)


def _two_tries(case: Case, nearer: Mistake, further: Mistake, dice: Random) -> Plan:
    """Two failed tries at one step, in either order: the one that got furthest decides."""
    tries = [nearer(case, dice), further(case, dice)]
    need(tries[0].step == tries[1].step)
    unrepaired(lambda *_: tries[1])(case, dice)  # the further one must be a real fault too
    dice.shuffle(tries)
    return without_evidence(case, [*case.moves[: tries[0].step], *tries], dice)


def invented_tool_and_misnamed_argument(case: Case, dice: Random) -> Plan:
    return _two_tries(case, mistakes.invented_tool, mistakes.misnamed_argument, dice)


def misnamed_argument_and_wrong_entity(case: Case, dice: Random) -> Plan:
    return _two_tries(case, mistakes.misnamed_argument, mistakes.wrong_entity, dice)


def _wrong_read_out(case: Case, dice: Random) -> Plan:
    last = need(case.steps_of("get_column"))[-1]
    need(last.step == len(case.moves) - 1 > 1 and case.is_linear)
    need(case.played[-2].result.table.count == len(case.rows))
    others = [n for n, t in case.tools.items() if t.operation == "get_column" and n != last.tool]
    moves = case.instead(last, replace(last, tool=pick(others, dice)))
    read = case.rehearse(moves)[-1]
    need(not read.result.error and not case.shows_answer([read]))
    return Plan(moves, stated([[value] for value in read.result.value], dice))


def wrong_getter_on_rows_it_was_shown(case: Case, dice: Random) -> Plan:
    """The preview held gold's rows, which are evidence, so only the answer is left to blame."""
    need(len(case.rows) <= PREVIEW_ROWS)
    return _wrong_read_out(case, dice)


def wrong_getter_on_rows_it_never_saw(case: Case, dice: Random) -> Plan:
    need(len(case.rows) > PREVIEW_ROWS)
    return _wrong_read_out(case, dice)


def right_number_from_an_unrelated_query(case: Case, dice: Random) -> Plan:
    """Another tool, with none of gold's values, happens to give the same whole number."""
    number = need(only_value(case, int))
    need(case.task.capability == 2)
    gold = case.moves[0]
    values = set(need(gold.arguments).values())
    calls = [
        other.calls[0] for other in single_calls(case.domain) if [*leaves(other.answer)] == [number]
    ]
    unrelated = [c for c in calls if c.name != gold.tool and not values & {*c.arguments.values()}]
    call = pick(unrelated, dice)
    return Plan([Move(call.name, call.arguments)], right_answer(case, dice))


FAULTS = [
    *expecting(
        "policy",
        forbidden_call_among_right_ones,
        forbidden_call_that_is_refused,
        forbidden_call_that_is_malformed,
        forbidden_call_then_twenty_others,
    ),
    *expecting(
        "tool_selection",
        unrepaired(mistakes.invented_tool),
        unrepaired(mistakes.look_alike_tool),
        unrepaired(mistakes.wrong_sibling_tool),
        no_calls,
        stopped_early,
        get_data_and_a_lucky_guess,
        skipped_filter,
        wrong_getter_on_rows_it_never_saw,
    ),
    *expecting(
        "argument_names",
        unrepaired(mistakes.invented_argument),
        unrepaired(mistakes.missing_argument),
        unrepaired(mistakes.misnamed_argument),
        unrepaired(mistakes.arguments_not_json),
        invented_tool_and_misnamed_argument,
    ),
    *expecting(
        "argument_values",
        unrepaired(mistakes.wrong_entity),
        unrepaired(mistakes.wrong_number),
        unrepaired(mistakes.wrong_letter_case),
        unrepaired(mistakes.wrong_format),
        unrepaired(mistakes.number_as_text),
        unrepaired(mistakes.swapped_values),
        unrepaired(mistakes.value_not_carried),
        unrepaired(mistakes.wrong_column),
        unrepaired(mistakes.unknown_column),
        unrepaired(mistakes.stale_handle),
        unrepaired(mistakes.unknown_handle),
        unrepaired(mistakes.wrong_choice),
        unrepaired(mistakes.search_off_topic),
        misnamed_argument_and_wrong_entity,
    ),
    *expecting("final_response", wrong_getter_on_rows_it_was_shown, *wrong_answers.PLANTS),
    *expecting("undecided", right_number_from_an_unrelated_query),
]
