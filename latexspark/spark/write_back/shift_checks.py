"""Detects a catalog that has shifted under its extractions or its fills."""

from collections.abc import Sequence
from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from latexspark.errors import InputError
from latexspark.spark.catalog.decimal_separators import parse_number
from latexspark.spark.write_back.observations import is_own_fill, needs_observation

AGREEMENT_TOLERANCE = 0.1  # relative; units differ by more
MAX_CONFLICT_FRACTION = 0.5
MIN_CONFLICT_COUNT, MIN_CONFLICT_COUNT_WITH_FACTOR = 20, 5
MAX_FACTOR_SPREAD = 1.2  # the ratio of the quartiles, up to which the conflicts have a common factor
MAX_WITHDRAWN_FRACTION, MIN_WITHDRAWN_COUNT = 0.5, 20
# The user asked for these withdrawals, through the config's rules or a correction.
_REQUESTED_REASONS = {"below_min", "above_max", "not_allowed", "corrected", "marked_wrong"}


class AttributeStatistics(NamedTuple):
    attribute: str
    own_fill_count: int
    unobserved_count: int  # fills that were lost or regained since the last run
    checked_version: int | None  # the catalog version of that run
    compared_count: int  # other writers' bare numbers for which the text has an accepted value
    conflict_count: int
    ratio_quartiles: Sequence[float] | None  # of the text's value to the cell's, over the conflicts

    @property
    def conflict_factor(self) -> float | None:
        if not self.ratio_quartiles:
            return None
        lower, median, upper = self.ratio_quartiles
        return median if lower > 0 and upper <= MAX_FACTOR_SPREAD * lower else None

    @property
    def has_unit_shift(self) -> bool:
        min_count = MIN_CONFLICT_COUNT_WITH_FACTOR if self.conflict_factor else MIN_CONFLICT_COUNT
        return self.conflict_count >= min_count and self.conflict_count > MAX_CONFLICT_FRACTION * self.compared_count

    def describe_unit_shift(self, unit: str | None) -> str:
        cause = "The differences have no common factor."
        if factor := self.conflict_factor:
            rounded_factor = float(f"{max(factor, 1 / factor):.3g}")
            direction = "smaller" if factor > 1 else "larger"
            cause = f"The cells are about {rounded_factor:.12g} times {direction} than the texts' values."
        return (
            f"{self.attribute} is not written: {self.conflict_count:,} of the {self.compared_count:,} numbers in its "
            f"column conflict with the text{f', read in {unit}' if unit else ''}. {cause} If the column's unit has "
            f"changed, set attributes.{self.attribute}.unit and train again. Otherwise pass --accept-shift."
        )


def collect_statistics(cells: DataFrame) -> list[AttributeStatistics]:
    """`cells` are rows of `plan.join_cell_states`."""
    value, cell = F.col("extraction.value"), F.col("cell")
    # A number that is written with its unit cannot be misread. In a string, either decimal mark may be meant.
    readings = [parse_number(F.regexp_replace(cell["value"], r"E(?=\d)", "E+"), mark) for mark in ".,"]
    number = F.coalesce(*readings)
    is_comparable = (
        F.col("extraction.accepted") & ~cell["is_empty"] & cell["given_unit"].isNull() & ~F.col("is_own_fill")
    )
    is_compared = is_comparable & (number - value).isNotNull()
    is_conflict = is_compared & ~_agrees(readings[0], value) & ~_agrees(readings[1], value)
    flags = cells.withColumn("is_own_fill", is_own_fill()).select(
        "attribute",
        "is_own_fill",
        "last_check",
        needs_observation().alias("is_unobserved"),
        is_compared.alias("is_compared"),
        is_conflict.alias("is_conflict"),
        F.when(is_conflict, F.try_divide(value, number)).alias("ratio"),
    )
    rows = flags.groupBy("attribute").agg(
        F.count_if("is_own_fill"),
        F.count_if("is_unobserved"),
        F.max("last_check")["catalog_version"],
        F.count_if("is_compared"),
        F.count_if("is_conflict"),
        F.percentile_approx("ratio", [0.25, 0.5, 0.75], 100),
    )
    return list(map(AttributeStatistics._make, rows.collect()))


def _agrees(number: Column, value: Column) -> Column:
    return ((F.abs(number - value) <= AGREEMENT_TOLERANCE * F.abs(value)) | (number == F.round(value))).eqNullSafe(True)


def check_withdrawals(counts_by_reason: dict[str, int], own_fill_count: int, plan_title: str) -> None:
    """Raise InputError if most fills would be withdrawn at once, and the user has not asked for that."""
    withdrawn_count = sum(count for reason, count in counts_by_reason.items() if reason not in _REQUESTED_REASONS)
    if withdrawn_count >= MIN_WITHDRAWN_COUNT and withdrawn_count > MAX_WITHDRAWN_FRACTION * own_fill_count:
        raise InputError(
            f"This would withdraw {withdrawn_count:,} of the catalog's {own_fill_count:,} fills, since the texts no "
            f"longer support them. No cell was changed; the plan is in {plan_title}. Repair the texts and run "
            "`backfill`, or pass --accept-shift if the change is intended."
        )
