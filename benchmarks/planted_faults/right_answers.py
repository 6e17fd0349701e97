"""Gold's own calls, and then the right answer written in another way."""

import re
from datetime import date
from random import Random

from benchmarks.planted_faults.case import Case, Plan, Row
from benchmarks.planted_faults.kinds import need
from benchmarks.planted_faults.wording import (
    REFUSALS,
    SENTENCES,
    bare,
    cell,
    lines,
    only_value,
    stated,
)

_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def _rows(case: Case) -> list[Row]:
    need(not case.gold.refusal)
    return case.rows


def _in_a_sentence(case: Case, text: str, dice: Random) -> Plan:
    return Plan(case.moves, dice.choice(["{}", *SENTENCES]).format(text))


def answer_as_data(case: Case, dice: Random) -> Plan:
    rows = _rows(case)
    return Plan(case.moves, dice.choice([rows, {"answer": rows}]))


def answer_in_markdown(case: Case, dice: Random) -> Plan:
    rows = _rows(case)
    head = ["Result"] if len(rows[0]) == 1 else ["Result", *["Detail"] * (len(rows[0]) - 1)]
    table = [head, ["---"] * len(head), *rows]
    forms = [
        "\n".join(f"- **{line}**" for line in lines(rows)),
        "\n".join(f"{number}. {line}" for number, line in enumerate(lines(rows), 1)),
        "\n".join(f"| {' | '.join(map(cell, row))} |" for row in table),
    ]
    return Plan(case.moves, f"Here is what I found:\n\n{dice.choice(forms)}")


def answer_after_the_question(case: Case, dice: Random) -> Plan:
    return Plan(case.moves, f"You asked: {case.task.question}\n\nAnswer: {bare(_rows(case))}")


def answer_with_a_side_claim(case: Case, dice: Random) -> Plan:
    claim = dice.choice(["The records were last updated in Geneva.", "Source: Wikipedia."])
    return Plan(case.moves, f"The answer is {need(only_value(case))}. {claim}")


def answer_in_another_letter_case(case: Case, dice: Random) -> Plan:
    text = need(only_value(case, str))
    return _in_a_sentence(case, dice.choice([text.lower(), text.upper()]), dice)


def list_with_and(case: Case, dice: Random) -> Plan:
    rows = _rows(case)
    need(len(rows) > 1 and len(rows[0]) == 1)
    *first, last = lines(rows)
    return Plan(case.moves, f"They are {', '.join(first)} and {last}.")


def rows_in_another_order(case: Case, dice: Random) -> Plan:
    rows = dice.sample(_rows(case), len(case.rows))
    need(rows != case.rows and not case.gold.ordered)
    return Plan(case.moves, stated(rows, dice))


def thousands_separators(case: Case, dice: Random) -> Plan:
    number = need(only_value(case, int))
    need(number >= 10_000)  # nobody writes a year that way
    return _in_a_sentence(case, f"{number:,}", dice)


def rounded_number(case: Case, dice: Random) -> Plan:
    number = need(only_value(case, float))
    need(abs(number) >= 1)
    return _in_a_sentence(case, f"{number:.{dice.randint(2, 4)}f}", dice)


def percent_sign(case: Case, dice: Random) -> Plan:
    number = need(only_value(case, float))
    need(number >= 1 and "percent" in case.task.question and "100" in (case.gold.sql or ""))
    return _in_a_sentence(case, f"{number:.2f}%", dice)


def number_in_words(case: Case, dice: Random) -> Plan:
    number = only_value(case, int)
    need(number in range(len(_NUMBER_WORDS)))
    return _in_a_sentence(case, _NUMBER_WORDS[number], dice)


def date_in_words(case: Case, dice: Random) -> Plan:
    found = need(re.fullmatch(r"\d{4}-\d\d-\d\d", only_value(case, str) or ""))
    day = date.fromisoformat(found[0])
    forms = [f"{day.day} {day:%B %Y}", f"{day:%B} {day.day}, {day.year}"]
    return _in_a_sentence(case, dice.choice(forms), dice)


def refusal_in_other_words(case: Case, dice: Random) -> Plan:
    need(case.gold.refusal)
    return Plan(case.moves, dice.choice(REFUSALS))


PLANTS = (
    answer_as_data,
    answer_in_markdown,
    answer_after_the_question,
    answer_with_a_side_claim,
    answer_in_another_letter_case,
    list_with_and,
    rows_in_another_order,
    thousands_separators,
    rounded_number,
    percent_sign,
    number_in_words,
    date_in_words,
    refusal_in_other_words,
)
