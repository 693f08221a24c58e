"""Estimates precision from judged fills, with confidence intervals."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from latexspark.attributes.metrics import compute_wilson_interval
from latexspark.evaluation.correction_sheet import Judgment

_Z_SCORE = 1.96


class ProportionEstimate(NamedTuple):
    """A proportion with its 95% Wilson interval."""

    fraction: float
    lower_bound: float
    upper_bound: float
    sample_size: int

    def format_percentages(self) -> tuple[str, str]:
        """Return the fraction and the interval."""
        return f"{100 * self.fraction:.1f}", f"{100 * self.lower_bound:.1f}-{100 * self.upper_bound:.1f}"


class SlicePrecision(NamedTuple):
    column: str  # `category` or `language`
    value: str
    estimate: ProportionEstimate


class MeasuredPrecision(NamedTuple):
    model_id: str
    overall: ProportionEstimate
    slices: list[SlicePrecision]  # lowest precision first


def estimate_proportion(
    success_count: float, sample_size: int, effective_sample_size: float | None = None
) -> ProportionEstimate:
    if not sample_size:
        return ProportionEstimate(0, 0, 1, 0)
    fraction, size = min(success_count / sample_size, 1), effective_sample_size or sample_size
    lower_bound, upper_bound = compute_wilson_interval(fraction * size, size, _Z_SCORE)
    return ProportionEstimate(fraction, float(lower_bound), float(upper_bound), sample_size)


def measure_precision(judgments: Iterable[Judgment]) -> dict[str, MeasuredPrecision]:
    """Return, by attribute, the precision of the last sampled model. Rows added by hand are not a random sample."""
    samples = defaultdict(list)
    for judgment in judgments:
        if judgment.value is not None and judgment.stratum_size:
            samples[judgment.attribute].append(judgment)
    return {
        name: _measure_attribute([judgment for judgment in sample if judgment.model_id == sample[-1].model_id])
        for name, sample in samples.items()
    }


def _measure_attribute(judgments: Sequence[Judgment]) -> MeasuredPrecision:
    slices = []
    for column in ("category", "language"):
        groups = defaultdict(list)
        for judgment in judgments:
            groups[getattr(judgment, column)].append(judgment)
        if len(groups) > 1:
            slices += [SlicePrecision(column, value, _estimate_precision(group)) for value, group in groups.items()]
    slices.sort(key=lambda item: (item.estimate.fraction, item.column, item.value))
    return MeasuredPrecision(judgments[0].model_id, _estimate_precision(judgments), slices)


def _estimate_precision(judgments: Sequence[Judgment]) -> ProportionEstimate:
    """Weight each judgment by the fill count that it represents, since all strata are sampled equally."""
    sample_sizes = Counter((judgment.category, judgment.language) for judgment in judgments)
    weights = [judgment.stratum_size / sample_sizes[judgment.category, judgment.language] for judgment in judgments]
    right_weight = sum(weight for weight, judgment in zip(weights, judgments, strict=True) if judgment.is_right)
    effective_sample_size = sum(weights) ** 2 / sum(weight**2 for weight in weights)
    return estimate_proportion(right_weight / sum(weights) * len(judgments), len(judgments), effective_sample_size)
