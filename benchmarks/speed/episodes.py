"""The domains and the traces that the evaluator is timed on."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import tracestore
from benchmarks.speed.calls_alone import planned
from domains.catalog import BUILT_IN, open_domain, open_pack
from domains.domain import Domain
from domains.model import (
    Call,
    Each,
    Endpoint,
    Fields,
    Gold,
    Manifest,
    Parameter,
    Source,
    Task,
    Universe,
    WholeRow,
)
from domains.pack_writer import write_pack
from domains.toolbox import Toolbox
from domains.values import rows_of

_AS_LETTERS = str.maketrans("0123456789", "bcdfghjklm")
_SHOP = """
CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT UNIQUE, price INTEGER);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 110000)
INSERT INTO items SELECT i, 'item ' || i, 200000 + i * 7919 % 100003 FROM n;
CREATE INDEX by_price ON items (price);
CREATE TABLE shelf AS SELECT * FROM items LIMIT 1000;
"""
_LOOKUPS = {
    "get_name": "SELECT name FROM items WHERE id = :id",
    "get_next_id": "SELECT id + 1 FROM items WHERE name = :name",
    "get_id": "SELECT id FROM items WHERE name = :name",
    "get_price": "SELECT price FROM items WHERE id = :id",
    "get_newest": "SELECT max(id) FROM items WHERE price = :price",
    "list_items": "SELECT name, id FROM items WHERE id > :id LIMIT 100000",
}
_WRONG_ANSWER = "I went through the items, and the price that you asked about is 123,456."


def different_tasks(data: Path, name: str, count: int) -> Domain:
    """The sample domain, with its tasks copied under new ids and wordings so that none repeats."""
    pack = open_pack(BUILT_IN, data)
    originals = [(pack.task(key), pack.gold(key)) for key in pack.task_keys()]

    def reworded(number: int, task: Task) -> Task:
        question = f"Ticket {str(number).translate(_AS_LETTERS)}. {task.question}"
        return task.model_copy(update={"id": f"{number:06}", "question": question})

    tasks = enumerate(islice(cycle(originals), count))
    return Domain(
        write_pack(
            data / name,
            pack.manifest.model_copy(update={"name": name, "database": str(pack.database_path)}),
            endpoints=pack.endpoints,
            universes=map(pack.universe, pack.universe_ids()),
            tasks=((reworded(number, task), gold) for number, (task, gold) in tasks),
        )
    )


def play_each_task(domain: Domain, traces: Path) -> None:
    with tracestore.TraceWriter(traces) as writer:
        for task, gold, calls in planned(domain):
            _play(writer, domain, task, calls, _in_prose(gold))


def _in_prose(gold: Gold) -> str:
    if gold.refusal:
        return "I am sorry, but I cannot answer that with the tools that I may use."
    rows = [", ".join(map(str, row)) for row in rows_of(gold.answer)]
    if len(rows) == 1:
        return f"I looked this up with the tools. According to the data, it is **{rows[0]}**."
    return "\n- ".join(["I looked this up with the tools, and here is what I found:", *rows])


@cache
def shop(data: Path) -> Domain:
    """Two tasks: a price by two lookups, and the same by table tools."""
    (data / "shop").mkdir(parents=True)
    with closing(sqlite3.connect(data / "shop" / "shop.sqlite")) as connection:
        connection.executescript(_SHOP)
    question, price = "What is the price of item 1?", [[207_919]]
    lookups = (_call("get_id", name="item 1"), _call("get_price", id=1))
    chain = (
        _call("get_data"),
        _filter("retrieved_data_1", "name", "equal_to", "item 1"),
        _call("retrieve_data", data_label="filtered_data_1", key_name="price"),
    )
    write_pack(
        data / "shop",
        Manifest(name="shop", database="shop.sqlite"),
        endpoints=map(_endpoint, _LOOKUPS),
        universes=[
            Universe(id="shelf", vocabulary="slot", sources=(Source(table="shelf", alias=""),))
        ],
        tasks=[
            (
                Task(id="lookups", capability=3, question=question),
                Gold(calls=lookups, answer=price),
            ),
            (
                Task(id="chain", capability=1, question=question, universe_id="shelf"),
                Gold(calls=chain, answer=price),
            ),
        ],
    )
    return open_domain("shop", data)


def _endpoint(name: str) -> Endpoint:
    parameter = _LOOKUPS[name].partition(":")[2].split()[0]
    kind = "string" if parameter == "name" else "integer"
    return Endpoint(
        name=name,
        path=name,
        description="Look items up.",
        parameters=(Parameter(name=parameter, type=kind, description="Of the item."),),
        sql=_LOOKUPS[name],
        shape=Fields({"result": Each(WholeRow())}),
        empty={"result": []},
    )


def go_in_circles(domain: Domain, traces: Path, count: int) -> None:
    """Two lookups in turn. Each gives the other's argument, and one has gold's price by chance."""
    calls = cycle([_call("get_price", id=100_004), _call("get_newest", price=207_919)])
    _play_wrongly(domain, traces, "lookups", islice(calls, count))


def walk(domain: Domain, traces: Path, count: int) -> None:
    """Two lookups in turn, with a new value each time, which the last result gave."""
    pairs = (
        (_call("get_name", id=n), _call("get_next_id", name=f"item {n}")) for n in range(2, count)
    )
    _play_wrongly(domain, traces, "lookups", islice((c for pair in pairs for c in pair), count))


def try_chains(domain: Domain, traces: Path, count: int) -> None:
    """Filter, sort and retrieve, again and again. Each table has the row that gold asks for."""
    calls = [_call("get_data")]
    for number in range(1, count // 3 + 2):
        calls += [
            _filter("retrieved_data_1", "id", "less_than", number + 5),
            _call("sort_data", data_label=f"filtered_data_{number}", key_name="name"),
            _call("retrieve_data", data_label=f"sorted_data_{number}", key_name="price"),
        ]
    _play_wrongly(domain, traces, "chain", calls[:count])


def list_everything(domain: Domain, traces: Path, count: int) -> None:
    """Responses of 100,000 rows, no two the same."""
    _play_wrongly(domain, traces, "lookups", (_call("list_items", id=n) for n in range(count)))


def play_once(domain: Domain, writer: tracestore.TraceWriter) -> str:
    task = domain.pack.find_task("lookups")
    return _play(writer, domain, task, domain.pack.gold(task).calls, "ANSWER: 207919")


LONG_EPISODES = {"circles": go_in_circles, "walk": walk, "chains": try_chains}


def _call(tool: str, /, **arguments: Any) -> Call:
    return Call(name=tool, arguments=arguments)


def _filter(handle: str, column: str, condition: str, value: Any) -> Call:
    return _call(
        "filter_data", data_label=handle, key_name=column, condition=condition, value=value
    )


def _play_wrongly(domain: Domain, traces: Path, task_id: str, calls: Iterable[Call]) -> None:
    with tracestore.TraceWriter(traces) as writer:
        _play(writer, domain, domain.pack.find_task(task_id), calls, _WRONG_ANSWER)


def _play(
    writer: tracestore.TraceWriter, domain: Domain, task: Task, calls: Iterable[Call], answer: str
) -> str:
    episode = tracestore.Episode(
        run="benchmark",
        domain=domain.pack.name,
        pack_fingerprint=domain.pack.fingerprint,
        task_id=task.id,
        capability=task.capability,
        policy=task.policy,
    )
    toolbox = Toolbox.for_task(domain, task)
    recorded = (
        tracestore.Call(
            episode_id=episode.id,
            position=position,
            tool=call.name,
            family=toolbox.tools[call.name].family,
            arguments=call.arguments,
            response=_response(toolbox, call),
        )
        for position, call in enumerate(calls)
    )
    writer.write(episode, *recorded, tracestore.Answer(episode_id=episode.id, answer=answer))
    return episode.id


def _response(toolbox: Toolbox, call: Call) -> str:
    if call.passages:
        return json.dumps({"results": [passage.model_dump() for passage in call.passages]})
    result = toolbox.call(call.name, call.arguments)
    assert not result.error and not result.cut, result.text
    return result.text
