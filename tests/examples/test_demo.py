import json
import subprocess
import sys
from pathlib import Path

from tracestore import Episode, TraceWriter, list_episodes

DEMO = Path(__file__).parents[2] / "examples" / "demo.py"


def python(*arguments, cwd):
    return subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)


def test_demo_breaks_at_each_stage_and_repeats_without_losing_other_traces(tmp_path, football):
    first = python(DEMO, cwd=tmp_path)
    for folder in ("traces", "traces/demo"):
        with TraceWriter(tmp_path / folder) as writer:
            writer.write(Episode(run="mine", domain="european_football", pack_fingerprint=""))
    second = python(DEMO, cwd=tmp_path)

    assert (first.returncode, first.stderr) == (0, "")
    assert "scripted" in first.stdout.splitlines()[0]
    assert "\nFix first: look-alike tool (4 episodes, at tool_selection)\n" in first.stdout
    assert second.stdout == first.stdout
    entries = list_episodes([tmp_path / "traces"]).entries
    assert sum(entry.episode.run == "mine" for entry in entries) == 2

    report = python("-m", "evaluator", "traces", "--run", "scripted-demo", "--json", cwd=tmp_path)
    assert [e["stage"] or e["verdict"] for e in json.loads(report.stdout)["episodes"]] == [
        *["pass"] * 3,
        "policy",
        *["tool_selection"] * 4,
        "argument_names",
        "argument_values",
        "final_response",
    ]


def test_demo_names_a_traces_folder_that_it_cannot_write(tmp_path, football):
    (tmp_path / "traces").write_text("a file")

    finished = python(DEMO, cwd=tmp_path)

    assert finished.returncode == 2
    assert finished.stderr.startswith("Cannot write traces in")
