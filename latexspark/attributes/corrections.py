"""The values that a person has marked right or wrong. They override both the catalog and the model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from latexspark.arrays.types import BoolArray, IntArray
from latexspark.attributes.schema import RejectionReason
from latexspark.attributes.values import Predictions, ReasonArray, Values, create_null_array, get_columns

MatchFunction = Callable[[Values, Values], BoolArray]
ValuesT = TypeVar("ValuesT", bound=Values)


@dataclass(frozen=True, kw_only=True)
class Corrections(Values):
    """Ordered by product and attribute. Unless it is `multiple`, a cell has at most one right value."""

    is_right: BoolArray
    replaces_cell: BoolArray  # it is right, and so the cell's other values are not; False for a `multiple` cell
    applies_to_group: BoolArray  # the verdict also holds for the attribute's values with the same context


def find_rejection_reasons(values: Values, corrections: Corrections, match_values: MatchFunction) -> ReasonArray:
    """Return `MARKED_WRONG` for a value so marked, `CORRECTED` if another value replaces its cell, or None."""
    reasons = create_null_array(len(values))
    if not len(corrections):
        return reasons
    value_index, correction_index, is_match = _match_corrections(values, corrections, match_values)
    paired = corrections[correction_index]
    reasons[value_index[paired.replaces_cell & ~is_match]] = RejectionReason.CORRECTED.value
    reasons[value_index[~paired.is_right & is_match]] = RejectionReason.MARKED_WRONG.value
    return reasons


def apply_corrections(
    values: Values, corrections: Corrections, match_values: MatchFunction
) -> tuple[Values, BoolArray]:
    """Return `values` less those that `corrections` reject, with every right value; and which are the latter."""
    right_values = _select_right_values(corrections, match_values)
    value_index, _, is_match = _match_corrections(values, right_values, match_values)
    is_dropped = find_rejection_reasons(values, corrections, match_values).astype(bool)
    is_dropped[value_index[is_match]] = True
    parts = [values[~is_dropped], Values(**get_columns(right_values, Values))]
    return _merge_rows(Values.concatenate_tables(parts), len(right_values))


def override_predictions(
    predictions: Predictions, corrections: Corrections, match_values: MatchFunction
) -> tuple[Predictions, BoolArray]:
    """Return `predictions` with every right value as a certain one; and which rows exist only as a correction."""
    if not corrections.is_right.any():
        return predictions, np.zeros(len(predictions), bool)
    right_values = _select_right_values(corrections, match_values)
    prediction_index, correction_index, is_match = _match_corrections(predictions, right_values, match_values)
    is_overridden = np.zeros(len(predictions), bool)
    is_overridden[prediction_index[is_match | right_values.replaces_cell[correction_index]]] = True
    is_rejected = find_rejection_reasons(predictions, corrections, match_values).astype(bool)
    is_confirmation = is_match & ~is_rejected[prediction_index]
    confirmed = predictions[prediction_index[is_confirmation]]
    added = right_values[np.delete(np.arange(len(right_values)), correction_index[is_confirmation])]
    no_span = np.full(len(added), -1)
    parts = [
        predictions[~is_overridden],
        replace(confirmed, **_create_certain_columns(len(confirmed))),
        Predictions(
            **get_columns(added, Values),
            **_create_certain_columns(len(added)),
            is_inferred=np.zeros(len(added), bool),
            text_index=no_span,
            start=no_span,
            end=no_span,
            evidence_words=create_null_array(len(added)),
        ),
    ]
    return _merge_rows(Predictions.concatenate_tables(parts), len(added))


def _match_corrections(
    values: Values, corrections: Corrections, match_values: MatchFunction
) -> tuple[IntArray, IntArray, BoolArray]:
    """Return the indices of each pair of a value and a correction of its cell, and whether the two match."""
    value_index, correction_index = corrections.join_rows(values.cell_key)
    # A mark on 15.6 says nothing about 16, so the value's own rounding is ignored.
    exact_values = replace(values[value_index], resolution=np.zeros(len(value_index)))
    return value_index, correction_index, match_values(exact_values, corrections[correction_index])


def _select_right_values(corrections: Corrections, match_values: MatchFunction) -> Corrections:
    """Return the distinct right values. A typed list may repeat a value that another row confirms."""
    right_values = corrections[corrections.is_right]
    row_index, other_index, is_match = _match_corrections(right_values, right_values, match_values)
    return right_values[np.delete(np.arange(len(right_values)), row_index[is_match & (other_index < row_index)])]


def _merge_rows(rows: ValuesT, added_count: int) -> tuple[ValuesT, BoolArray]:
    """Return `rows` ordered by cell, and which of them were the last `added_count`."""
    order = np.argsort(rows.cell_key, kind="stable")
    return rows[order], order >= len(rows) - added_count


def _create_certain_columns(row_count: int) -> dict[str, Any]:
    return {
        "mention_probability": np.ones(row_count),
        "applicability_probability": np.ones(row_count),
        "rejection_reason": create_null_array(row_count),
    }
