"""Reasons why a failure cannot be put on the agent. Each check raises `Undecided`."""

from evaluator.answers import check_answer
from evaluator.verdicts.endpoints import are_equivalent
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.findings import Undecided
from evaluator.verdicts.moves import Move
from evaluator.verdicts.reference import Reference
from evaluator.verdicts.wording import quote


def require_tool_offered(step: Move, evidence: Evidence, offered: frozenset[str]) -> None:
    """A tool that was missing for a later step played no part in the break."""
    if step.name in offered or step.operation == "get_data" or step.tool is None:
        return  # a harness calls get_data itself
    domain = evidence.domain
    # A client may know a tool from an earlier list.
    called = [move.tool for move in evidence.agent.moves if move.tool]
    known = [*called, *(tool for tool in domain.rest_tools if tool.name in offered)]
    if not any(are_equivalent(step.tool, tool, domain) for tool in known):
        reason = f"gold's step {step.number} uses {step.name}, which was never offered"
        raise Undecided("tool_not_offered", reason)


def require_answer_in_preview(reference: Reference) -> None:
    """For the published SLOT tools, which cannot read a table past its preview."""
    for step in reference.finals:
        table, shown = step.result.table, len(step.shown.rows)
        if table and len(reference.content(step).distinct) > shown:
            raise Undecided(
                "unreadable_table",
                "the agent has the right table, but the published SLOT tools show only "
                f"{shown} of its {table.count} rows",
            )


def require_consistent_gold(reference: Reference, answer: object) -> None:
    """Gold may have been made on another copy of the database."""
    *others, last = reference.finals
    if others or last.family == "retriever":
        return
    content = reference.content(last)
    if content.cells & reference.answer_cells or len(content.rows) > 1:
        return
    rows = [list(row) for row in content.rows]
    if check_answer(answer, rows, question=reference.task.question).verdict == "correct":
        raise Undecided(
            "broken_gold",
            f"gold's calls give {quote(rows)}, as the agent said, "
            f"but its answer is {quote(reference.gold.answer)}",
        )
