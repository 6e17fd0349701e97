"""The HTML report: one file that needs no network."""

import base64
import hashlib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from evaluator.pipeline.results import Results
from evaluator.report import lead_wording, page_data, wording
from evaluator.report.score import Comparison
from evaluator.report.summary import RunSummary, Summary
from vakra_common.files import write_whole

_STYLES = ("page", "summary", "list", "episode")
_SCRIPTS = ("dom", "data", "address", "marks", "pretty", "steps", "episode", "list", "main")


def write_page(path: Path, summary: Summary, results: Results) -> None:
    write_whole(path, _render(summary, results), fix="Choose another file.")


def href(view: RunSummary | Comparison | None = None, /, **state: object) -> str:
    """The link to a run or a comparison, to one of its filters, or to `episode=ID`."""
    if view:
        kind = "compare" if isinstance(view, Comparison) else "run"
        state = {kind: view.run, "split": view.split, **state}
    given = {name: page_data.in_link(value) for name, value in state.items() if value is not None}
    return f"#{urlencode(given)}"


def _render(summary: Summary, results: Results) -> Iterator[str]:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"w": wording, "lead": lead_wording, "href": href}
    script = '"use strict";\n' + "\n".join(_asset(f"scripts/{name}.js") for name in _SCRIPTS)
    outcomes = results.outcomes()
    return environment.get_template("page.html").generate(
        summary=summary,
        runs={(run.run, run.split): run for run in summary.runs},
        style="\n".join(_asset(f"styles/{name}.css") for name in _STYLES),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        index=page_data.index(summary, outcomes),
        blocks=page_data.blocks(map(results.with_calls, outcomes)),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath("templates", name).read_text(encoding="utf-8")
