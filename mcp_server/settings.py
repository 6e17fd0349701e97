"""What the command line chose."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeGuard

from policies import PolicyError, parse_policy
from vakra_common.cli import evaluate_command
from vakra_common.errors import InputError, shorten
from vakra_common.files import read_text

PolicyMode = Literal["observe", "enforce"]

DEFAULT_RUN = "default"  # a fixed name, so that a restarted server goes on where it stopped
_LONGEST_RUN = 200


@dataclass(frozen=True, kw_only=True)
class Settings:
    data: Path
    traces: Path
    run: str = DEFAULT_RUN
    capability: int | None = None
    tasks: str | None = None
    bare: bool = False
    shortlist: int | None = None
    compact: bool = False
    tool_search: bool = False
    policy: str | None = None  # replaces each task's own
    policy_mode: PolicyMode = "observe"
    databases: Path | None = None  # <databases>/<domain>/<domain>.sqlite replaces the pack's
    upstream: str | None = field(default=None, repr=False)  # its command or URL

    @property
    def has_fixed_list(self) -> bool:
        """Whether a task's tools are behind call_tool, so that the list never changes."""
        return self.compact or self.tool_search

    def evaluate_command(self, run: str) -> str:
        """A command that works from any folder and in any shell, whatever its PATH."""
        return evaluate_command(self.traces, "--data", self.data, "--run", run)


def is_run_name(name: object) -> TypeGuard[str]:
    """A run's name is only ever a value in the trace, never a path, so it may hold a slash."""
    return isinstance(name, str) and name.isprintable() and 0 < len(name) <= _LONGEST_RUN


def check_run_name(name: object) -> str:
    if not is_run_name(name):
        raise InputError(
            f"{shorten(repr(name))} cannot name a run. "
            f"Use 1 to {_LONGEST_RUN} printable characters."
        )
    return name


def policy_text(option: str) -> str:
    """The text of `--policy`, which is either that text or a file that holds it."""
    path = os.path.expanduser(option)  # noqa: PTH111 - Path raises on text that starts with "~"
    if os.path.isfile(path):  # noqa: PTH113 - and on text too long to be a file name
        text = read_text(Path(path))
    elif os.path.isdir(path) or re.fullmatch(  # noqa: PTH112
        r"[\w.~:-]*[/\\]\S*|[^\n]*\.(?:txt|md|json|ya?ml)", option
    ):
        raise InputError(f"--policy: there is no file {option}. Check the path.")
    else:
        text = option
    if not text.strip():
        raise InputError("--policy is empty. Give a policy's text or a file that holds it.")
    try:
        parse_policy(text, topic=None)
    except PolicyError as error:  # stop the server now, not at the first call
        raise InputError(f"--policy {shorten(option, 60)!r}: {error}") from error
    return text.strip()
