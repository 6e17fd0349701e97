"""The reports' formulas. The unit of evidence is a task, as its trials are not independent."""

import math
from collections.abc import Sequence

Interval = tuple[float, float]

SIGNIFICANCE = 0.05

_Z = 1.959964  # 95%, two-sided


def wilson_interval(rate: float, size: int) -> Interval:
    if size == 0:
        return 0.0, 1.0
    centre = rate + _Z**2 / (2 * size)
    margin = _Z * math.sqrt(rate * (1 - rate) / size + _Z**2 / (4 * size**2))
    scale = 1 + _Z**2 / size
    low, high = (centre - margin) / scale, (centre + margin) / scale
    return (low if rate > 0 else 0.0), (high if rate < 1 else 1.0)


def pass_at_k(passes: int, trials: int, k: int) -> float:
    """The chance that at least one of k trials, drawn from these, passes."""
    return 1 - math.comb(trials - passes, k) / math.comb(trials, k)


def pass_all_k(passes: int, trials: int, k: int) -> float:
    """pass^k: the chance that all of k trials pass."""
    return math.comb(passes, k) / math.comb(trials, k)


def sign_test(better: int, worse: int) -> float:
    """The exact two-sided p-value, which with one trial a task is McNemar's."""
    flips = better + worse
    ways, tail = 1, 0
    for count in range(min(better, worse) + 1):
        tail += ways
        ways = ways * (flips - count) // (count + 1)
    return min(1.0, 2 * tail / (1 << flips))


def paired_interval(differences: Sequence[float]) -> Interval:
    """Agresti and Min's interval for a paired difference: half a pair is added to each cell."""
    size = len(differences) + 2
    mean = math.fsum(differences) / size
    variance = (math.fsum(d * d for d in differences) + 1) / size - mean**2
    margin = _Z * math.sqrt(variance / size)
    return max(-1.0, mean - margin), min(1.0, mean + margin)
