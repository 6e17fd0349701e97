"""Lay text out for a terminal. Nothing that passes through here is read as markup."""

import textwrap
from collections.abc import Collection, Mapping, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from vakra_common.errors import printable, shorten

_NARROWEST, _WIDEST = 60, 120

Rows = Sequence[Sequence[str]]
Part = str | tuple[str, str]  # text, or text and its style


class Screen:
    def __init__(self) -> None:
        self._console = Console(soft_wrap=True)
        width = self._console.width if self._console.is_terminal else 80
        self.width = min(max(width, _NARROWEST), _WIDEST)
        self._blank = True

    def line(self, *parts: Part) -> None:
        pairs = [(part, "") if isinstance(part, str) else part for part in parts]
        text = Text.assemble(*((_clean(words), style) for words, style in pairs))
        text.rstrip()
        self._console.print(text)
        self._blank = False

    def gap(self) -> None:
        if not self._blank:
            self._console.print()
        self._blank = True

    def paragraph(
        self, text: str, *lead: Part, style: str = "", max_lines: int | None = None
    ) -> None:
        """Wrap text in the column that starts after `lead`."""
        indent = sum(cell_len(_clean(p if isinstance(p, str) else p[0])) for p in lead)
        width = max(self.width - indent, _NARROWEST // 2)
        words = _clean(" ".join(shorten(text, (max_lines or len(text)) * width).split()))
        # A path or a tool's name stays whole, so that it can be copied.
        lines = textwrap.wrap(
            words,
            width,
            max_lines=max_lines,
            placeholder=" ...",
            break_on_hyphens=False,
            break_long_words=False,
        )
        for index, line in enumerate(lines or [""]):
            self.line(*(lead if index == 0 else [" " * indent]), (line, style))

    def table(self, head: Sequence[str], rows: Rows, text_columns: Collection[int] = (0,)) -> None:
        self.tables({head[0]: rows}, head[1:], text_columns)

    def tables(
        self, tables: Mapping[str, Rows], head: Sequence[str], text_columns: Collection[int]
    ) -> None:
        """Tables by title, with their columns in line. Those that are not text are numbers."""
        blocks = [
            [[title, *head], *([f"  {_clean(name)}", *rest] for name, *rest in rows)]
            for title, rows in tables.items()
        ]
        columns = zip(*(row for block in blocks for row in block), strict=True)
        widths = [max(map(cell_len, column)) for column in columns]
        for block in blocks:
            heading, *rows = (
                [_pad(cell, widths[i], to_left=i in text_columns) for i, cell in enumerate(row)]
                for row in block
            )
            self.gap()
            self.line((heading[0], "bold"), "  ", ("  ".join(heading[1:]), "dim"))
            for row in rows:
                self.line("  ".join(row))


def _clean(text: str) -> str:
    return printable(text.replace("\n", " ").replace("\u2028", " ").replace("\u2029", " "))


def _pad(cell: str, width: int, *, to_left: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return cell + padding if to_left else padding + cell
