"""Tell traces, prediction files and saved results apart."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evaluator.pipeline.saved import is_saved
from tracestore.schema import SUFFIX
from vakra_common.errors import InputError

_RECORDS = (".json", ".jsonl", ".zip")
_EXPECTED = "Give the folder that the server's --traces names, or prediction files."


@dataclass(frozen=True)
class Inputs:
    traces: list[Path] = field(default_factory=list)
    predictions: list[Path] = field(default_factory=list)
    saved: list[Path] = field(default_factory=list)


def sort_inputs(paths: Sequence[Path]) -> Inputs:
    """A folder that holds traces stands for those alone, so reports may be kept beside them."""
    inputs = Inputs()
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. {_EXPECTED}")
        if path.is_dir() and any(path.rglob(f"*{SUFFIX}")):
            inputs.traces.append(path)
        elif path.is_dir():
            _sort_folder(path, inputs)
        elif is_saved(path):
            inputs.saved.append(path)
        else:
            (inputs.predictions if path.suffix.lower() in _RECORDS else inputs.traces).append(path)
    return inputs


def _sort_folder(folder: Path, inputs: Inputs) -> None:
    files = sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in _RECORDS and file.is_file() and not file.name.startswith("._")
    )
    if not files:
        raise InputError(f"{folder} holds no traces or predictions. {_EXPECTED}")
    if all(map(is_saved, files)):
        inputs.saved.extend(files)
    else:
        inputs.predictions.append(folder)
