"""Tables of answers, one a line: `expected | name | answer`, with \\n for a line break."""

import pytest

from evaluator.answers import check_answer


def cases(question, gold, table, **options):
    """`expected` is "correct", "unsure", or the cause of a wrong answer."""
    rows = [line.strip().split(" | ", 2) for line in table.strip().splitlines()]
    return [
        pytest.param(
            answer.replace("\\n", "\n"), gold, {"question": question, **options}, expected, id=name
        )
        for expected, name, answer in rows
    ]


def outcome(answer, gold, **options):
    check = check_answer(answer, gold, **options)
    assert (check.cause is not None) == (check.verdict == "wrong")
    return check.cause or check.verdict
