"""A small domain for the server's tests, with a task of each kind and a query that never ends."""

import sqlite3
from contextlib import closing

from domains.model import (
    Call,
    Cell,
    Document,
    Endpoint,
    Fields,
    Gold,
    Manifest,
    Parameter,
    Retriever,
    Source,
    Task,
    Turn,
    Universe,
)
from domains.pack_writer import write_pack

NO_DOCUMENTS = "Do not use document retrievers to answer questions. Use other types of tools."
SECRET = "gold-only-6f1d"  # in every task's gold, and nowhere else
ANIMALS = 70
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


def endpoint(name, description, sql, /, **parameters):
    return Endpoint(
        name=name,
        path=name.removeprefix("get_"),
        description=description,
        parameters=[
            Parameter(name=key, type=type, description=f"The {key}.")
            for key, type in parameters.items()
        ],
        sql=sql,
        shape=Fields({"value": Cell()}),
        empty={"value": []},
    )


ENDPOINTS = [
    endpoint("get_endless", "Count for ever.", ENDLESS),
    *(
        endpoint(f"get_ticket_price_{n}", f"Price of a visitor's ticket on day {n}.", "SELECT 9")
        for n in range(45)
    ),
    endpoint(
        "get_weight",
        "How heavy an animal is, in kilograms.",
        "SELECT kg FROM animal WHERE name = :name",
        name="string",
    ),
    endpoint(
        "get_heavier",
        "Count the animals above a mass, in a pen.",
        "SELECT count(*) FROM animal WHERE kg > :kg AND pen = :pen",
        kg="number",
        pen="integer",
    ),
    endpoint("get_episode", "A television episode.", "SELECT :episode", episode="string"),
    endpoint("get_open", "Whether the gates are open.", "SELECT :holiday", holiday="boolean"),
    endpoint("get_kg", "The zoo's total mass.", "SELECT sum(kg) FROM animal"),
]


def tasks():
    def gold(*calls, answer):
        return Gold(calls=calls, answer=answer, sql=f"SELECT '{SECRET}'")

    def weight(name):
        return Call(name="get_weight", arguments={"name": name})

    chain = gold(
        Call(name="get_data", arguments={"tool_universe_id": "sel"}, label="all"),
        Call(
            name="select_data_equal_to",
            arguments={"data_label": "$all$", "key_name": "kg", "value": 1007},
            label="one",
        ),
        Call(name="get_name", arguments={"data_label": "$one$"}),
        answer="animal 7",
    )
    yield Task(id="chain", capability=1, question="Who weighs 1007 kg?", universe_id="sel"), chain
    for number in range(ANIMALS):
        task = Task(
            id=f"weight-{number}",
            capability=2,
            question=f"How heavy is animal {number}?",
            split="train" if number else "test",
        )
        yield task, gold(weight(f"animal {number}"), answer=1000 + number)
    guarded = Task(
        id="guarded",
        capability=4,
        question="And how heavy is it?",
        history=[Turn(question="Who is first?", answer="animal 1")],
        policy=NO_DOCUMENTS,
    )
    yield guarded, gold(weight("animal 1"), answer=1001)
    for capability in (3, 4):
        yield Task(id="twice", capability=capability, question="Which one?"), None


def write_database(path, weight=1000):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE animal (name TEXT, kg INTEGER, pen INTEGER)")
        database.execute("CREATE TABLE pen (id INTEGER, keeper TEXT)")
        database.execute("INSERT INTO pen VALUES (0, 'Ada'), (1, 'Bo')")
        rows = [(f"animal {n}", weight + n, n % 2) for n in range(ANIMALS)]
        database.executemany("INSERT INTO animal VALUES (?, ?, ?)", rows)


def write_zoo(data, name="zoo", *, extra_tasks=(), **manifest):
    write_database(data / name / "zoo.sqlite")
    animal, pen = Source(table="animal", alias="a"), Source(table="pen", alias="p")
    retriever = Retriever(name="query_zoo", description="Search the zoo's notes.", collection="zoo")
    return write_pack(
        data / name,
        Manifest(name=name, database="zoo.sqlite", retrievers=[retriever], **manifest),
        endpoints=ENDPOINTS,
        tasks=[*tasks(), *((task, None) for task in extra_tasks)],
        universes=[
            Universe(id="sel", vocabulary="sel", sources=[animal]),
            Universe(
                id="slot", vocabulary="slot", sources=[animal, pen], joins=[("a.pen", "p.id")]
            ),
        ],
        documents=[Document(id="1", text="Animal 1 likes apples.")],
    )
