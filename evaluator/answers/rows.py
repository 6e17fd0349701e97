"""Put the cells that an answer mentions back together as rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from evaluator.answers.gold import Row

_WIDEST_GROUPED = 6
_MOST_CANDIDATES = 50

# For each row of the answer: the number of gold's row, and the cells in the order written.
Found = list[tuple[int, list[int]]]


class _Table:
    def __init__(self, rows: list[Row]) -> None:
        self.rows = [[cell for cell in row if cell is not None] for row in rows]
        self.columns = [set(column) for column in zip(*rows, strict=False)]
        self._as_written = {tuple(row): number for number, row in enumerate(self.rows)}
        self._in_any_order = {tuple(sorted(row)): number for number, row in enumerate(self.rows)}
        self.sizes = sorted({len(row) for row in self.rows if row}, reverse=True)
        self.wanted = {number for row, number in self._as_written.items() if row}

    def row_of(self, cells: list[int]) -> int | None:
        return self._as_written.get(tuple(cells), self._in_any_order.get(tuple(sorted(cells))))

    def in_one_column(self, cells: list[int]) -> bool:
        return any(column.issuperset(cells) for column in self.columns)


def find_rows(
    rows: list[Row], cells: list[int], lines: list[int], *, remarks: bool, groups: bool
) -> Found | None:
    """The first way to read the mentions that gives all of gold's rows and no other.

    `remarks` allows a closing remark, and `groups` a value said once for several rows.
    """
    table = _Table(rows)
    for found in _readings(table, cells, lines, remarks, groups):
        if found and {row for row, _ in found} == table.wanted:
            return found
    return None


def _readings(
    table: _Table, cells: list[int], lines: list[int], remarks: bool, groups: bool
) -> Iterator[Found | None]:
    yield _one_after_another(table, cells, allow_remark=remarks)
    yield _one_a_line(table, cells, lines)
    yield _column_by_column(table, cells)
    for heads in table.columns if groups and len(table.columns) <= _WIDEST_GROUPED else ():
        yield _grouped(table, heads, cells)
        backwards = _grouped(table, heads, cells[::-1]) or []
        yield [(row, written[::-1]) for row, written in reversed(backwards)]


def _one_after_another(table: _Table, cells: list[int], *, allow_remark: bool) -> Found | None:
    """A closing remark, such as who is oldest, may repeat cells of one column."""
    found: Found = []
    position = 0
    while position < len(cells):
        for size in table.sizes:
            written = cells[position : position + size]
            if (row := table.row_of(written)) is not None:
                break
        else:
            return found if allow_remark and table.in_one_column(cells[position:]) else None
        found.append((row, written))
        position += len(written)
    return found


def _one_a_line(table: _Table, cells: list[int], lines: list[int]) -> Found | None:
    """A line may hold side facts that happen to equal cells of other rows."""
    frequency = Counter(cell for row in table.rows for cell in row)
    by_rarest = defaultdict(list)
    for row in filter(None, table.rows):
        by_rarest[min(row, key=frequency.__getitem__)].append(row)
    found: Found = []
    for _, group in groupby(zip(lines, cells, strict=True), key=lambda pair: pair[0]):
        written = Counter(cell for _, cell in group)
        candidates = (row for cell in written for row in by_rarest[cell][:_MOST_CANDIDATES])
        held = [row for row in candidates if all(row.count(c) <= written[c] for c in row)]
        number = table.row_of(held[0]) if len(held) == 1 else None
        if number is None:
            return None
        found.append((number, [cell for cell in written if cell in held[0]]))
    return found


def _column_by_column(table: _Table, cells: list[int]) -> Found | None:
    """As in "A and B, aged 36 and 40"."""
    height = len(table.rows)
    if len(cells) != height * len(table.columns) or not table.in_one_column(cells[:height]):
        return None
    across = [cell for row in range(height) for cell in cells[row::height]]
    return _one_after_another(table, across, allow_remark=False)


def _grouped(table: _Table, heads: set[int | None], cells: list[int]) -> Found | None:
    """One column said once for several rows: "2010: A, B. 2011: C"."""
    found: Found = []
    written: list[int] = []
    is_waiting = False  # for the rest of a row
    for cell in cells:
        if cell in heads:
            if is_waiting:
                return None
            written, is_waiting = [cell], True
            continue
        if not written or len(written) >= table.sizes[0]:
            return None
        written, is_waiting = [*written, cell], True
        if (row := table.row_of(written)) is not None:
            found.append((row, written))
            written, is_waiting = written[:1], False
    return None if is_waiting else found
