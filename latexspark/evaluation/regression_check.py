"""Detects whether a new model is significantly worse than the previous one, each on its own held-out cells."""

from collections.abc import Mapping
from math import sqrt
from typing import NamedTuple

from latexspark.attributes.metrics import MatchCounts

MAX_TOLERATED_F1_DROP = 0.05
MIN_STANDARD_ERROR_COUNT = 3  # among hundreds of attributes, a drop of two occurs by chance in every run


class Regression(NamedTuple):
    attribute: str | None  # None for all attributes together
    previous_f1: float
    current_f1: float


def find_regressions(previous: Mapping[str, MatchCounts], current: Mapping[str, MatchCounts]) -> list[Regression]:
    """Return where F1 dropped by more than sampling error explains. An attribute that `current` lacks has F1 0."""
    pairs: dict[str | None, tuple[MatchCounts, MatchCounts]] = {
        name: (counts, current.get(name, MatchCounts())) for name, counts in previous.items()
    }
    if len(pairs) > 1:
        previous_total, current_total = (sum(counts, MatchCounts()) for counts in zip(*pairs.values(), strict=True))
        pairs[None] = previous_total, current_total
    return [Regression(name, old.f1, new.f1) for name, (old, new) in pairs.items() if _is_significant_drop(old, new)]


def _is_significant_drop(previous: MatchCounts, current: MatchCounts) -> bool:
    standard_error = sqrt(_estimate_variance(previous) + _estimate_variance(current))
    return previous.f1 - current.f1 > max(MAX_TOLERATED_F1_DROP, MIN_STANDARD_ERROR_COUNT * standard_error)


def _estimate_variance(counts: MatchCounts) -> float:
    """Treat F1 as a proportion of the expected values, with Laplace smoothing so that a few successes have variance."""
    proportion = (counts.f1 * counts.expected_count + 1) / (counts.expected_count + 2)
    return proportion * (1 - proportion) / counts.expected_count if counts.expected_count else 0
