"""A small domain, and a way to play episodes on it with the real Toolbox."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace

import tracestore
from domains.domain import Domain
from domains.model import (
    Call,
    Cell,
    Document,
    Each,
    Endpoint,
    Fields,
    Gold,
    Manifest,
    Parameter,
    Retriever,
    Source,
    Task,
    Universe,
    WholeRow,
)
from domains.pack_writer import write_pack
from domains.toolbox import Toolbox
from evaluator.attempt import Attempt
from evaluator.verdicts import evaluate

NO_DOCUMENTS = "Do not use document retrievers to answer questions. Use other types of tools."
DOCUMENTS_ONLY = "Use document retrievers to answer questions. Do not use any other type of tool."
REFUSAL = "I can not answer."

ANIMALS = [
    ("Ada", "lion", 190, 7, 11),
    ("Bo", "lion", 150, 3, 11),
    ("Cleo", "otter", 9, 3, 12),
    ("Dax", "otter", 11, 5, 12),
    ("Edda", "otter", 8, 2, 12),
    ("Finn", "otter", 12, 9, 13),
    ("Gus", "otter", 10, 4, 13),
    ("Hedy", "zebra", 320, 6, 14),
]
PENS = [
    (11, "Savanna", "Imani"),
    (12, "River", "Jonas"),
    (13, "Lagoon", "Kaito"),
    (14, "Plain", "Lena"),
]
SHOPS = [("Kiosk", 5), ("Cafe", 2)]
PASSAGES = {
    "imani": "Imani has kept lions since 2009. She was born in Mombasa.",
    "jonas": "Jonas looks after the otters. He was born in Bergen.",
    "mascot": "The mascot of the zoo is Hedy.",
    "hours": "The zoo opens at nine.",
}

_CELL, _COLUMN, _ROWS = Cell(), Each(Cell()), Each(WholeRow())
_ENDPOINTS = {
    "get_pen_id_by_animal": ("SELECT pen_id FROM animal WHERE name = :name", _CELL),
    "get_pen_id_by_name": ("SELECT id FROM pen WHERE name = :name", _CELL),
    "get_keeper_by_pen": ("SELECT keeper FROM pen WHERE id = :pen_id", _CELL),
    "get_warden": ("SELECT keeper FROM pen WHERE id = :enclosure_id", _CELL),
    "get_pen_details": ("SELECT name, keeper FROM pen WHERE id = :pen_id", _ROWS),
    "get_keeper_by_animal": (
        "SELECT keeper FROM pen JOIN animal ON pen_id = pen.id WHERE animal.name = :name",
        _CELL,
    ),
    "get_weight_by_animal": ("SELECT kg FROM animal WHERE name = :name", _CELL),
    "get_age_by_animal": ("SELECT age FROM animal WHERE name = :name", _CELL),
    "get_animals_by_species": ("SELECT name FROM animal WHERE species = :species", _COLUMN),
    "get_animals_by_pen": ("SELECT name FROM animal WHERE pen_id = :pen_id", _COLUMN),
    "get_animals_older_than": ("SELECT name FROM animal WHERE age > :age", _COLUMN),
    "get_ages_by_species": ("SELECT name, age FROM animal WHERE species = :species", _ROWS),
    "get_animals": ("SELECT name, species FROM animal", _ROWS),
    "get_count_by_species": ("SELECT count(*) FROM animal WHERE species = :species", _CELL),
    "get_count_by_pen": ("SELECT count(*) FROM animal WHERE pen_id = :pen_id", _CELL),
    "get_headcount": ("SELECT sum(species = :species) FROM animal", _CELL),
    "get_otter_count": ("SELECT count(*) FROM animal WHERE species = 'otter'", _CELL),
    "get_youngest_age": ("SELECT min(age) FROM animal", _CELL),
    "get_shop_staff": ("SELECT staff FROM shop WHERE name = :name", _CELL),
    "get_toy_stock": ("SELECT max(staff) FROM shop WHERE name != :species", _CELL),
    "get_ratio": ("SELECT 5.0 / 3 FROM animal", _CELL),
    "get_species_by_animal": ("SELECT species FROM animal WHERE name = :name", _CELL),
    "get_oldest_by_species": (
        "SELECT name FROM animal WHERE species = :species ORDER BY age DESC",
        _CELL,
    ),
    "get_animals_named": ("SELECT name FROM animal WHERE instr(lower(name), :part)", _COLUMN),
    "get_keepers_by_animal": (
        "SELECT keeper FROM pen JOIN animal ON pen_id = pen.id WHERE animal.name = :name",
        _COLUMN,
    ),
    "get_pen_count_by_keeper": ("SELECT count(*) FROM pen WHERE keeper = :keeper", _CELL),
    "get_age_gap": (
        "SELECT a.age - b.age FROM animal a, animal b WHERE a.name = :name AND b.name = :other",
        _CELL,
    ),
    "get_total_age": ("SELECT sum(age) FROM animal WHERE species = :species", _CELL),
    "get_age_in_species": (
        "SELECT age FROM animal WHERE name = :name AND species = :species",
        _CELL,
    ),
    "get_broken": ("SELECT missing FROM animal", _CELL),
}


def build(folder, **manifest):
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "zoo.sqlite")) as database, database:
        for table, rows in (
            ("animal (name, species, kg, age, pen_id)", ANIMALS),
            ("pen (id, name, keeper)", PENS),
            ("shop (name, staff)", SHOPS),
        ):
            database.execute(f"CREATE TABLE {table}")
            marks = ", ".join("?" * len(rows[0]))
            database.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
    retrievers = [
        Retriever(name=f"query_{name}", description="", collection=name) for name in ("zoo", "farm")
    ]
    pack = write_pack(
        folder,
        Manifest(name="zoo", database="zoo.sqlite", retrievers=retrievers, **manifest),
        endpoints=[_endpoint(name, *rest) for name, rest in _ENDPOINTS.items()],
        universes=[
            Universe(id=kind, vocabulary=kind, sources=[Source(table="animal", alias="")])
            for kind in ("slot", "sel")
        ],
        documents=[passage(id) for id in PASSAGES],
        tasks=[(LIONS.task, LIONS.gold)],
    )
    return Domain(pack)


def _endpoint(name, sql, shape):
    names = [part.split(")")[0].split()[0] for part in sql.split(":")[1:]]
    parameters = [
        Parameter(name=n, type="integer" if n.endswith(("id", "age")) else "string", description="")
        for n in names
    ]
    return Endpoint(
        name=name,
        path=name,
        description="",
        parameters=parameters,
        sql=sql,
        shape=Fields({"result": shape}),
        empty={"result": []},
    )


def passage(id):
    return Document(id=id, text=PASSAGES[id])


def call(tool, /, **arguments):
    return Call(name=tool, arguments=arguments)


def search(query, *found, tool="query_zoo", supplies=None):
    """A search with the passages that it gave."""
    passages = [passage(id) for id in found]
    return Call(name=tool, arguments={"question": query}, passages=passages, supplies=supplies)


def chain(*calls):
    """get_data, then these. Each gets the latest handle, unless it names one as "$N$", from 0."""
    linked, latest = [Call(name="get_data", arguments={}, label="0")], 0
    for number, made in enumerate(calls, 1):
        takes_table = made.name not in ("Calculator", "truncate", "select_unique_values")
        handle = {"data_label": f"${latest}$"} if takes_table else {}
        linked.append(Call(name=made.name, arguments=handle | made.arguments, label=str(number)))
        if made.name.startswith(("filter", "select_data", "sort", "retrieve", "transform")):
            latest = number
    return linked


def where(column, value, condition="equal_to", **more):
    return call("filter_data", key_name=column, value=value, condition=condition, **more)


def retrieve(column, **more):
    return call("retrieve_data", key_name=column, **more)


def aggregate(operation, column="", **more):
    return call("aggregate_data", key_name=column, aggregation_operation=operation, **more)


@dataclass(frozen=True)
class Quiz:
    task: Task
    gold: Gold

    def under(self, policy, **gold):
        return Quiz(
            self.task.model_copy(update={"policy": policy}), self.gold.model_copy(update=gold)
        )


def quiz(question, calls, answer, *, universe=None, **gold):
    task = Task(
        id=question, capability=1 if universe else 4, question=question, universe_id=universe
    )
    return Quiz(task, Gold(calls=calls, answer=answer, **gold))


def record(domain, quiz, calls, answer, **fields):
    """The attempt that a server's trace of these calls gives."""
    toolbox = Toolbox.for_task(domain, quiz.task)
    handles, recorded = {}, []
    for position, made in enumerate(calls):
        arguments, tool = made.arguments, toolbox.tools.get(made.name)
        if isinstance(arguments, dict):
            arguments = {
                n: handles.get(v, v) if isinstance(v, str) else v for n, v in arguments.items()
            }
        if made.passages:
            response, error = json.dumps({"results": [p.model_dump() for p in made.passages]}), None
        else:
            result = toolbox.call(made.name, arguments)
            response, error = result.text, result.error
            if result.table:
                handles[f"${made.label}$"] = result.value["handle"]
        recorded.append(
            tracestore.Call(
                episode_id="e",
                position=position,
                tool=made.name,
                family=tool.family if tool else None,
                arguments=arguments,
                response=response,
                error=error,
            )
        )
    attempt = claim(domain, quiz, (), answer)
    fingerprint = domain.pack.fingerprint
    return replace(
        attempt, **{"recorded": tuple(recorded), "pack_fingerprint": fingerprint} | fields
    )


def claim(domain, quiz, calls, answer):
    """The attempt that a prediction file with these calls gives."""
    task = quiz.task
    return Attempt(
        id="e",
        run="test",
        domain=domain.pack.name,
        task_id=task.id,
        capability=task.capability,
        task=task,
        gold=quiz.gold,
        policy=task.policy,
        claimed=tuple(calls),
        answer=answer,
        status=None if answer is None else "success",
    )


def play(domain, quiz, calls, answer, judge=None, **fields):
    return evaluate(record(domain, quiz, calls, answer, **fields), domain, judge)


def summary(outcome):
    """Such as "pass", "argument_values/wrong_entity" or "undecided/no_gold"."""
    if outcome.verdict == "fail":
        return f"{outcome.stage or 'unfinished'}/{outcome.first_break.cause}"
    return "pass" if outcome.verdict == "pass" else f"undecided/{outcome.undecided_cause}"


LIONS = quiz(
    "Which animals are lions?", [call("get_animals_by_species", species="lion")], ["Ada", "Bo"]
)
OTTER_COUNT = quiz("How many otters are there?", [call("get_count_by_species", species="otter")], 5)
PEN_OF_ADA, KEEPER_OF_PEN = (
    call("get_pen_id_by_animal", name="Ada"),
    call("get_keeper_by_pen", pen_id=11),
)
KEEPER = quiz("Who keeps Ada?", [PEN_OF_ADA, KEEPER_OF_PEN], "Imani")
KEEPER_OF_ADA = call("get_keeper_by_animal", name="Ada")
BIRTHPLACE = quiz(
    "Where was the keeper of Ada born?",
    [KEEPER_OF_ADA, search("Where was Imani born?", "imani", supplies="Mombasa")],
    "Mombasa",
)
MASCOT = search("mascot", "mascot", supplies="Hedy")
MASCOT_WEIGHT = quiz(
    "What does the mascot weigh?", [MASCOT, call("get_weight_by_animal", name="Hedy")], 320
)
UNANSWERABLE = quiz("What does Bo weigh?", [], REFUSAL, refusal=True).under(DOCUMENTS_ONLY)

OTTERS, IN_RIVER, YOUNG = (
    where("species", "otter"),
    where("pen_id", 12),
    where("age", 3, "less_than"),
)
NAME, BY_WEIGHT = retrieve("name"), call("sort_data", key_name="kg", ascending=False)
YOUNG_OTTER = quiz(
    "Which otter in pen 12 is under 3?",
    chain(OTTERS, IN_RIVER, YOUNG, NAME),
    "Edda",
    universe="slot",
)
HEAVIEST = quiz(
    "Which otter is heaviest?",
    chain(OTTERS, BY_WEIGHT, retrieve("name", limit=1)),
    "Finn",
    universe="slot",
)
OTTER_NAMES = ["Cleo", "Dax", "Edda", "Finn", "Gus"]
ALL_OTTERS = quiz("Name the otters.", chain(OTTERS, NAME), OTTER_NAMES, universe="slot")
COUNTED = quiz("Count the otters.", chain(OTTERS, aggregate("count")), 5, universe="slot")
COUNT_BOTH = [
    OTTERS,
    aggregate("count"),
    where("species", "lion", data_label="$0$"),
    aggregate("count"),
]
RATIO = quiz(
    "How many otters are there for each lion?",
    chain(*COUNT_BOTH, call("Calculator", input_1=5, input_2=2, operation="divide")),
    2.5,
    universe="slot",
)
SELECT_OTTERS = call("select_data_equal_to", key_name="species", value="otter")
SEL_OTTERS = quiz(
    "List the otters.", chain(SELECT_OTTERS, call("get_name")), OTTER_NAMES, universe="sel"
)
