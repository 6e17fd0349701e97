"""Print each cost as a ratio to its floor, measured in the same run. Needs Linux's /proc.

Usage: python -m benchmarks.speed [serving] [tables] [evaluation] [environment] [upstream]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.speed import environment, evaluation, serving, tables, upstream

PARTS = {
    "serving": serving,
    "tables": tables,
    "evaluation": evaluation,
    "environment": environment,
    "upstream": upstream,
}
LINE = "{:42}{:>11}{:>11}{:>8}  {}"

print(LINE.format("Measure", "Ours", "Floor", "Ratio", "Target"))
for part in sys.argv[1:] or PARTS:
    with tempfile.TemporaryDirectory() as scratch:
        for row in PARTS[part].measure(Path(scratch)):
            ours, floor = (f"{x:.4g} {row.unit}" if x else "" for x in (row.ours, row.floor))
            ratio = f"{row.ours / row.floor:.2f}x" if row.floor else ""
            print(LINE.format(row.measure, ours, floor, ratio, row.target), flush=True)
