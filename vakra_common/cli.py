"""What the commands have in common: their error style and their shared options."""

import io
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from vakra_common.errors import InputError, printable

DataOption = Annotated[
    Path | None,
    typer.Option(
        "--data", metavar="DIR", help="Folder of domain packs. Default: VAKRA_DATA, or your own."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]

_PASSWORD_IN_URL = re.compile(r"(:/+[^\s/:@]*:(?=\S*@)|[?&]password=)(\S*(?=@)|\S+)")


def new_app() -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def run_command(app: typer.Typer, name: str, *expected: type[Exception]) -> None:
    """Run a command, turning bad input into a short message and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # an ASCII terminal is no reason to crash
    bad_input: tuple[type[Exception], ...] = (InputError, OSError, *expected)
    try:
        sys.exit(app(prog_name=name, standalone_mode=False))
    except typer.TyperException as error:
        message = f"{error.format_message().removesuffix('.')} (see '{name} --help')."
    except BrokenPipeError:
        sys.exit(141)
    except bad_input as error:
        message = str(error)
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    message = _PASSWORD_IN_URL.sub(r"\1***", message)  # one that was given in the wrong place
    print(f"error: {printable(message)}", file=sys.stderr)
    sys.exit(2)


def check_url(flag: str, url: str) -> str:
    """The address is not quoted in the error, since it may hold a password."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url.strip()
    except ValueError:
        pass
    raise InputError(f"{flag} must be an address that starts with http:// or https://.")


def evaluate_command(*arguments: object, in_this_shell: bool = False) -> str:
    """A `vakra-eval` command that works whatever the PATH, or else the shortest for this one."""
    script = Path(sys.executable).with_name("vakra-eval")
    if in_this_shell and shutil.which(script.name) == str(script):
        program = [script.name]
    else:
        program = [str(script)] if script.exists() else [sys.executable, "-m", "evaluator"]
    return shlex.join([*program, *map(str, arguments)])
