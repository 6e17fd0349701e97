"""Put the cells that an answer mentions back together as rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from evaluator.answers.gold import Row

_WIDEST_GROUPED = 6
_MOST_CANDIDATES = 50

# Each row as its cells in the order written, with the gold row that it is.
Found = list[tuple[int, Sequence[int]]]


def find_rows(rows: list[Row], cells: list[int], lines: list[int]) -> Found | None:
    """The first way to read the mentions that gives all of gold's rows and no other."""
    filled = [[cell for cell in row if cell is not None] for row in rows]
    by_content = {tuple(sorted(row)): number for number, row in enumerate(filled)}
    for found in _readings(rows, filled, by_content, cells, lines):
        if found and len({tuple(sorted(filled[row])) for row, _ in found}) == len(by_content):
            return found
    return None


def _readings(
    rows: list[Row],
    filled: list[list[int]],
    by_content: dict[tuple[int, ...], int],
    cells: list[int],
    lines: list[int],
) -> Iterator[Found | None]:
    yield _one_after_another(by_content, cells)
    yield _one_a_line(filled, cells, lines)
    width = len(rows[0])
    if len(cells) == width * len(rows):  # column by column: "A and B, aged 36 and 40"
        across = [cell for row in range(len(rows)) for cell in cells[row :: len(rows)]]
        yield _one_after_another(by_content, across)
    for column in range(width if width <= _WIDEST_GROUPED else 0):
        heads = {row[column] for row in rows if column < len(row)}
        yield _grouped(by_content, heads, cells)
        backwards = _grouped(by_content, heads, cells[::-1])
        yield backwards and [(row, written[::-1]) for row, written in reversed(backwards)]


def _one_after_another(by_content: dict[tuple[int, ...], int], cells: list[int]) -> Found | None:
    """Row after row. Once all are there, a remark may repeat some of their cells."""
    sizes = sorted({len(content) for content in by_content}, reverse=True)
    found: Found = []
    missing = set(by_content.values())
    position = 0
    while missing and position < len(cells):
        for size in sizes:
            written = cells[position : position + size]
            if (row := by_content.get(tuple(sorted(written)))) is not None:
                break
        else:
            return None
        found.append((row, written))
        missing.discard(row)
        position += len(written)
    return found


def _one_a_line(filled: list[list[int]], cells: list[int], lines: list[int]) -> Found | None:
    """A line may hold side facts that happen to equal cells of other rows."""
    frequency = Counter(cell for row in filled for cell in row)
    by_rarest = defaultdict(list)
    for number, row in enumerate(filled):
        if row:
            by_rarest[min(row, key=frequency.__getitem__)].append(number)
    found: Found = []
    for _, group in groupby(zip(lines, cells, strict=True), key=lambda pair: pair[0]):
        written = dict.fromkeys(cell for _, cell in group)
        held = [
            row
            for cell in written
            for row in by_rarest[cell][:_MOST_CANDIDATES]
            if all(part in written for part in filled[row])
        ]
        if len(held) != 1:
            return None
        found.append((held[0], [cell for cell in written if cell in filled[held[0]]]))
    return found


def _grouped(
    by_content: dict[tuple[int, ...], int], heads: set[int | None], cells: list[int]
) -> Found | None:
    """One column said once for several rows: "2010: A, B. 2011: C"."""
    widest = max(map(len, by_content))
    found: Found = []
    written: list[int] = []
    is_waiting = False
    for cell in cells:
        if cell in heads:
            if is_waiting:
                return None
            written, is_waiting = [cell], True
            continue
        if not written or len(written) >= widest:
            return None
        written, is_waiting = [*written, cell], True
        if (row := by_content.get(tuple(sorted(written)))) is not None:
            found.append((row, written))
            written, is_waiting = written[:1], False
    return None if is_waiting else found
