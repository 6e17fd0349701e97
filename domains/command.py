"""What the commands have in common: their error style and their shared options."""

import io
import sys
import unicodedata
from pathlib import Path
from typing import Annotated

import typer

from domains.errors import InputError

DataOption = Annotated[
    Path | None,
    typer.Option(
        "--data", metavar="DIR", help="Folder of domain packs. Default: VAKRA_DATA, or your own."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]


def new_app() -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def printable(text: str) -> str:
    """Text from an agent or a file, with nothing left that a terminal would act on."""
    return "".join(
        ascii(character)[1:-1]
        if character != "\n" and unicodedata.category(character) in ("Cc", "Cf", "Cs")
        else character
        for character in text
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def warn(message: str) -> None:
    print(f"warning: {printable(message)}", file=sys.stderr)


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
    print(f"error: {printable(message)}", file=sys.stderr)
    sys.exit(2)
