import io
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from domains.published.records import json_stream
from domains.published.records.files import RecordFile, find_files
from domains.published.records.layouts import read_task_records
from domains.published.records.tasks import read_tasks
from tests.domains.published import zoo
from tests.domains.published.zoo import answered, asked, call

A, B = call("a", x=1), call("b")
SEARCH = call("retriever_clapnq_zoo", query="NONE")


class InMemory(RecordFile):
    def open(self):
        return io.BytesIO(self.member)


def read(content):
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    problems = []
    return list(
        read_task_records(InMemory(Path("zoo.json"), None, content), problems.append)
    ), problems


def calls_in(turn):
    [item], _ = read([{"uuid": "t", "output": [turn]}])
    return item.calls


@pytest.mark.parametrize(
    "fields",
    [
        {"output": [{"query": "Q", "answer": 4, "sequence": {"tool_call": [A, B]}}]},
        {"output": {"query": "Q", "answer": 4, "sequence": {"tool_call": [[A], [B]]}}},
        {
            "output": [],
            "ground_truth": [
                {"query": "Earlier", "sequence": {"tool_call": [B]}},
                {
                    "query": "Q",
                    "answer": 4,
                    "gold_sequence": [{"tool_call": A}, {"tool_call": [B]}],
                },
            ],
        },
        {"turns": [{"query": "Q", "answer": 4, "gold_sequence": [{"output": [A, B]}]}]},
        {"query": "SELECT 4", "input": "Q", "gold_answer": 4, "output": [A, B]},
        {"intent": "Q", "expected_output": {"response": "4", "tool_calls": [A, B]}},
    ],
    ids=["submission", "grouped", "ground-truth", "hops", "earliest", "test-case"],
)
def test_every_layout_reads_alike(fields):
    [item], problems = read([{"uuid": "t", **fields}])
    assert (item.domain, item.question, item.answer, problems) == ("zoo", "Q", 4, [])
    assert [(c.name, c.arguments) for c in item.calls] == [("a", {"x": 1}), ("b", {})]


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({"args": {"x": 1}}, {"x": 1}),
        ({"arguments": '{"x": 1}'}, {"x": 1}),
        ({"arguments": None}, {}),
        ({"arguments": '{"x": '}, '{"x": '),
        ({"arguments": [1]}, "[1]"),
    ],
)
def test_arguments(stated, expected):
    assert calls_in({"sequence": {"tool_call": [{"name": "a", **stated}]}})[0].arguments == expected


ONE, TWO = {"id": "1", "text": "one"}, {"text": "two"}


@pytest.mark.parametrize(
    "holder",
    [
        {"tool_call": [A, SEARCH], "tool_response": [[[1], [2]], [ONE, TWO]]},
        {"tool_call": [[A], [SEARCH]], "tool_response": [[[1]], [[ONE, TWO]]]},
        {"tool_call": [[A], [SEARCH]], "tool_response": [[1], [ONE, TWO]]},
        {"tool_call": [SEARCH], "tool_response": [json.dumps({"results": [ONE, TWO]})]},
        {"tool_call": [SEARCH], "tool_response": ["one", "two"]},
        {"tool_call": [SEARCH], "gt_chunk": {"chunks": [ONE, TWO]}},
        {"output": [SEARCH], "chunk_info": {"chunks": [ONE, TWO, {**ONE, "gold_chunk": False}]}},
    ],
)
def test_gold_passages_go_with_their_call(holder):
    *others, search = calls_in({"sequence": holder})
    assert [passage.text for passage in search.passages] == ["one", "two"]
    assert not any(other.passages for other in others)


RECORDS = [answered(id, "Émile") for id in "abc"]
CLEAN = json.dumps(RECORDS, indent=1, ensure_ascii=False)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN.encode("utf-8-sig"), id="bom"),
        pytest.param(CLEAN.encode("utf-16"), id="utf-16"),
        pytest.param(CLEAN.replace("\n", "\r\n").encode("cp1252"), id="windows"),
        pytest.param((" " * 2**20 + CLEAN).encode("cp1252"), id="windows-late"),
        pytest.param("\n".join(map(json.dumps, RECORDS)), id="json-lines"),
        pytest.param(CLEAN[:-2] + ",\n]", id="trailing-comma"),
        pytest.param(f"```json\n{CLEAN}\n```\n", id="fenced"),
        pytest.param({"run": "x", "results": RECORDS}, id="wrapped"),
        pytest.param(CLEAN.replace('"domain"', '"score": NaN, "domain"'), id="nan"),
    ],
)
def test_files_as_people_save_them(content):
    items, problems = read(content)
    assert ([(i.id, i.answer) for i in items], problems) == ([(id, "Émile") for id in "abc"], [])


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ("7", "not a JSON object"),
        ('{"domain": "zoo", "output": []}', "no uuid"),
        ('{"uuid": "b"}', "no turns"),
        ('{"uuid": "b", "output": [7]}', "turns is not an object"),
        ('{"uuid": "b", "output": [{"sequence": {"tool_call": [{}]}}]}', "with a name"),
        ('{"uuid": "b", "output": [{"query": ["x"]}]}', "wrong kind"),
        ('{"uuid": "b", "output": [{"query": "unclosed}]}', "not valid JSON"),
        ('{"uuid": "b", "output": [', "not valid JSON"),
        ('{"uuid": "b", "output": [{"answer": ' + "[" * 500 + "]" * 500 + "}]}", "too deep"),
        ('{"uuid": "b", "output": ' + "[" * 10_000 + "]" * 10_000 + "}", "too deep"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_record_fails_alone_with_its_place(bad, words):
    items, [problem] = read(f"[\n{json.dumps(RECORDS[0])},\n{bad},\n{json.dumps(RECORDS[2])}\n]")
    assert [item.id for item in items] == ["a", "c"]
    assert problem.startswith("zoo.json, record 2 (line 3): ")
    assert words in problem


@pytest.mark.parametrize(("end", "kept"), [(-1, 3), (-40, 2), (0, 0)])
def test_a_file_that_is_cut_short_says_so(end, kept):
    items, problems = read(CLEAN[:end])
    assert (len(items), len(problems)) == (kept, 1)


def test_a_long_file_is_read_a_piece_at_a_time(monkeypatch):
    monkeypatch.setattr(json_stream, "_CHUNK", 300)
    records = [{"uuid": n, "text": "é\n" * n * 7, "numbers": [1.5e-7] * n} for n in range(100)]
    file = io.BytesIO(json.dumps(records, indent=1).encode())
    values = json_stream.read_values(file, Path("long.json"))
    assert next(values).value == records[0]
    assert file.tell() < len(file.getvalue()) / 10
    assert [parsed.value for parsed in values] == records[1:]


KEYS = """uuid domain output ground_truth dialogue turns query answer sequence tool_call name
tool_response arguments label status turn_id duration_s gt_chunk chunks text test_cases intent
expected_output gold_answer additional_instructions alias_to_table_dict data_label"""
NAMES = st.sampled_from(["query_zoo", "initialize_active_data", "filter_data", "\ud800"])
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3) | NAMES,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=8,
)


@settings(max_examples=50)
@given(JSON, JSON, NAMES, st.sampled_from(KEYS.split()))
def test_any_record_gives_a_task_or_a_problem(first, second, name, key):
    sequence = {"tool_call": [{"name": name, "arguments": first}], "tool_response": second}
    turn = {"query": "Q", "sequence": sequence}
    for record in ({"uuid": "t", "output": [{**turn, key: first}]}, {"uuid": "t", key: second}):
        file = InMemory(Path("capability_1/zoo.json"), None, json.dumps([record]).encode())
        problems = []
        assert list(read_tasks([file], problems.append)) or problems or key == "test_cases"


def test_a_zip_with_prefixed_folders(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        folder = "x/train/small_capability_3_multihop"
        archive.writestr(f"{folder}/input/zoo.json", json.dumps([asked("a", "Q", policy=" ")]))
        archive.writestr(f"{folder}/output/zoo.json", json.dumps([*RECORDS[:2], RECORDS[0]]))
        archive.writestr(f"{folder}/output/zoo_tools.json", "[7]")
        archive.writestr(f"__MACOSX/{folder}/output/zoo.json", "\0")
        archive.writestr("x/queries/zoo_queries.json", "[7]")
    problems = []
    tasks = [p.task for p in read_tasks(find_files(tmp_path / "set.zip"), problems.append)]
    assert [(t.id, t.split, t.capability, t.question, t.policy) for t in tasks] == [
        ("a", "train", 3, "Q", None),
        ("b", "train", 3, "Why?", None),
    ]
    assert ["a is repeated" in problem for problem in problems] == [True]


def test_gold_without_labels_means_the_previous_table(tmp_path):
    chain = [
        call("filter_data", data_label="anything"),
        call("aggregate_data", data_label="anything"),
        call("sort_data", data_label="$x$"),
        call("concatenate_data", data_label_1="filtered_data_1", data_label_2="sorted_data_9"),
    ]
    path = zoo.write(tmp_path / "zoo.json", [answered("t", 1, *chain)])
    [published] = read_tasks(find_files(path), pytest.fail)
    positions = {f"${c.label}$": index for index, c in enumerate(published.gold.calls)}
    inputs = [[positions[x] for x in c.arguments.values()] for c in published.gold.calls[1:]]
    assert inputs == [[0], [1], [1], [1, 3]]


def test_every_real_sample_reads(test_data):
    folders = ("gold", "inputs", "predictions", "samples")
    paths = [p for name in folders for p in (test_data / "data/vakra" / name).rglob("*.json")]
    tasks = {path: list(read_tasks(find_files(path), pytest.fail)) for path in paths}
    assert (len(paths), sum(map(len, tasks.values()))) == (17, 224)
    for path, found in tasks.items():
        has_gold = "input" not in f"{path.parent.name}/{path.name}"
        assert all(p.task.question and bool(p.gold) == has_gold for p in found), path
        if path.name.startswith(("sel_", "slot_")):
            assert found[0].universe.vocabulary == path.name.partition("_")[0]
