"""Cells, values and predictions, in the one form that all attribute types share."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.hashing import pack_index_pairs
from latexspark.arrays.ragged import concatenate_ranges
from latexspark.arrays.types import BoolArray, FloatArray, IntArray, ObjectArray
from latexspark.attributes.schema import RejectionReason

RELATIVE_TOLERANCE = 0.002
"""Of a value that a person typed or marked: 39.6 cm is the 15.6 inches that were marked."""

MIN_MENTION_PROBABILITY = 0.1  # below this a prediction gets no row

INAPPLICABLE_PROBABILITY = 0.01
"""The `applicability_probability` of a prediction outside the scope or the distribution of the model."""

ReasonArray = ObjectArray
"""A `RejectionReason` or None for each row."""


@dataclass(frozen=True, kw_only=True)
class CellRows(ColumnarTable):
    """Rows that each belong to one cell."""

    product_index: IntArray
    attribute_index: IntArray

    @property
    def cell_key(self) -> IntArray:
        """One integer for each row, which orders cells by product and then by attribute."""
        return pack_index_pairs(self.product_index, self.attribute_index)

    def sort_by_cell(self) -> Self:
        """Return the rows ordered by product and attribute. Rows of one cell keep their order."""
        return self[np.argsort(self.cell_key, kind="stable")]

    def find_rows(self, cell_key: IntArray) -> IntArray:
        """Return the index of the first row of each cell in `cell_key`, or -1."""
        keys, first_index = np.unique(self.cell_key, return_index=True)
        position = np.searchsorted(keys, cell_key)
        return np.where(np.append(keys, -1)[position] == cell_key, np.append(first_index, -1)[position], -1)

    def join_rows(self, cell_key: IntArray) -> tuple[IntArray, IntArray]:
        """Return each pair of an index in `cell_key` and a row of that cell. The rows must be ordered by cell."""
        start, end = (np.searchsorted(self.cell_key, cell_key, side) for side in ("left", "right"))
        return np.repeat(np.arange(len(cell_key)), end - start), concatenate_ranges(start, end - start)


@dataclass(frozen=True, kw_only=True)
class RawCells(CellRows):
    """Cell contents as the catalog stores them."""

    text: ObjectArray  # from a string column; else None
    number: FloatArray  # from a numeric column; else NaN
    unit: ObjectArray  # from the unit's own column; else None

    def join_contents(self) -> pa.Array:
        """Return each cell as one trimmed string, followed by its unit."""
        content = pc.coalesce(
            pa.array(self.text, pa.string()), pa.array(self.number, from_pandas=True).cast(pa.string())
        )
        unit = pa.array(self.unit, pa.string()).fill_null("")
        return pc.utf8_trim_whitespace(pc.binary_join_element_wise(content, unit, " "))


@dataclass(frozen=True, kw_only=True)
class Values(CellRows):
    """One row for each value, in canonical form: in the configured unit, with synonyms resolved."""

    number: FloatArray  # column `value`; NaN for non-numeric types
    resolution: FloatArray  # magnitude of the last written digit of `number`
    text: ObjectArray  # column `text_value`; None for numeric types
    is_valid: BoolArray  # False if the cell could not be parsed


@dataclass(frozen=True, kw_only=True)
class Predictions(Values):
    """The values found in the text. A cell has at most one row, or if it is `multiple` one for each value."""

    mention_probability: FloatArray  # that the text states this value, if the product has the attribute
    applicability_probability: FloatArray  # that the product has the attribute
    rejection_reason: ReasonArray  # applies whatever the confidence
    is_inferred: BoolArray  # the text implies the value without stating it
    text_index: IntArray  # in the batch's texts; -1 for a row without a span
    start: IntArray  # offsets in the batch's plain text; -1 for a row without a span
    end: IntArray
    evidence_words: ObjectArray  # column `evidence` of a row without a span; else None

    @property
    def confidence(self) -> FloatArray:
        # Rounding keeps the last bits of a matrix product, which depend on the batch, out of the results.
        return np.round(self.mention_probability * self.applicability_probability, 3)


PredictionsT = TypeVar("PredictionsT", bound=Predictions)


@dataclass(frozen=True, kw_only=True)
class RankedCandidates(Predictions):
    """Every candidate of each cell, for `explain`. The inherited probabilities are NaN unless `is_best`."""

    is_best: BoolArray  # the row is the cell's prediction
    scorer_probability: FloatArray  # of this mention, by the linear scorer; NaN for a type that has none
    tagger_probability: FloatArray  # of this mention, after the tagger and calibration; NaN if it was pruned


@dataclass(frozen=True, kw_only=True)
class CellFormats(ColumnarTable):
    """What the target cell of each value accepts."""

    is_number: BoolArray  # the column is numeric
    has_unit_cell: BoolArray
    unit: ObjectArray  # the present content of the unit's cell, which is kept; else None
    decimal_separator: ObjectArray  # of a number without a unit, where the file overrides the locale; else None


@dataclass(frozen=True, kw_only=True)
class FormattedCells(RawCells):
    format_error: ObjectArray  # a `FormatError` if the value cannot be written; else None


def get_columns(table: ColumnarTable, table_class: type[ColumnarTable]) -> dict[str, Any]:
    """Return the columns of `table` that its base class `table_class` declares."""
    return {field.name: getattr(table, field.name) for field in fields(table_class)}


def create_null_array(row_count: int) -> ObjectArray:
    return np.full(row_count, None, object)


def create_reason_array(mask: BoolArray, reason: RejectionReason) -> ReasonArray:
    """Return `reason` where `mask` is True, and None elsewhere."""
    reasons = create_null_array(len(mask))
    reasons[mask] = reason.value
    return reasons


def coalesce_reasons(first: ReasonArray, *others: ReasonArray) -> ReasonArray:
    """Return, for each row, the first reason that is not None."""
    for other in others:
        first = np.where(first.astype(bool), first, other)
    return first


def reject_predictions(predictions: PredictionsT, mask: BoolArray, reason: RejectionReason) -> PredictionsT:
    """Return `predictions` with `reason` replacing the rejection reason of the rows in `mask`."""
    reasons = predictions.rejection_reason.copy()
    reasons[mask] = reason.value
    return replace(predictions, rejection_reason=reasons)
