"""Two equal errors. Compiled gold never fails, so this kind needs a pack of its own."""

from pathlib import Path
from random import Random

from benchmarks.planted_faults.case import Case, Plan
from benchmarks.planted_faults.kinds import Kind
from benchmarks.planted_faults.wording import right_answer
from domains.catalog import BUILT_IN, open_pack
from domains.domain import Domain
from domains.pack_writer import write_pack


def the_same_error_as_broken_gold(case: Case, dice: Random) -> Plan:
    return Plan(case.moves, right_answer(case, dice))


EQUAL_ERRORS = Kind("undecided", the_same_error_as_broken_gold)


def cases_with_broken_gold(data: Path) -> list[Case]:
    """The built-in's single-call tasks, with the arguments taken out of gold's call."""
    pack, tasks = open_pack(BUILT_IN, data), []
    for key in pack.task_keys(2):
        gold = pack.gold(key)
        if gold.calls[0].arguments:
            broken = gold.calls[0].model_copy(update={"arguments": {}})
            tasks.append((pack.task(key), gold.model_copy(update={"calls": (broken,)})))
    changes = {"name": "broken_gold", "database": str(pack.database_path), "retrievers": ()}
    manifest = pack.manifest.model_copy(update=changes)
    domain = Domain(
        write_pack(data / manifest.name, manifest, endpoints=pack.endpoints, tasks=tasks)
    )
    return [Case(domain, task, gold) for task, gold in tasks]
