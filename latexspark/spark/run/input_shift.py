"""Decides whether a run's input differs too much from the input of the results that it would replace."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

MAX_LOST_FRACTION = 0.25
MIN_LOST_COUNT = 20  # fewer products are an ordinary edit, however small the catalog
MIN_SAME_TEXT_FRACTION = 0.5  # for a catalog at a new location to count as the same one


@dataclass(frozen=True, kw_only=True)
class ProductCounts:
    """Products that have results, by their state in the present input."""

    total_count: int
    missing_count: int = 0  # deleted, or now rejected
    blanked_count: int = 0  # the text that was read is gone
    edited_count: int = 0  # any text differs


def describe_losses(counts: ProductCounts, counts_by_field: Mapping[str, ProductCounts]) -> list[str]:
    """Return a clause for each loss of products or of text that exceeds the thresholds."""
    losses = [(counts.missing_count, counts.total_count, "are missing from the catalog, or are now rejected")]
    losses += [
        (field_counts.blanked_count, field_counts.total_count, f"have lost the text of {field}")
        for field, field_counts in counts_by_field.items()
    ]
    return [
        f"{lost_count:,} of {total_count:,} checked products ({lost_count / total_count:.0%}) {predicate}"
        for lost_count, total_count, predicate in losses
        if lost_count >= MIN_LOST_COUNT and lost_count > MAX_LOST_FRACTION * total_count
    ]


def has_same_products(counts: ProductCounts) -> bool:
    """Return whether enough ids have kept their text for the input to be the same catalog, wherever it is."""
    same_count = counts.total_count - counts.missing_count - counts.edited_count
    return same_count >= MIN_SAME_TEXT_FRACTION * counts.total_count


def is_attribute_removal(stored: Collection[str], configured: Collection[str], *, is_same_file: bool) -> bool:
    """Return whether one config was edited to drop some `stored` attributes, rather than replaced by another."""
    return is_same_file and not set(stored).isdisjoint(configured)
