"""Conversions between Arrow list columns and flat arrays."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from latexspark.arrays.types import IntArray


def flatten_lists(lists: pa.Array) -> tuple[IntArray, pa.Array]:
    """Return the row index of each entry of the list column `lists`, and the entries."""
    lengths = pc.list_value_length(lists)
    lengths = (lengths.fill_null(0) if lengths.null_count else lengths).to_numpy()
    return np.repeat(np.arange(len(lists)), lengths), lists.flatten()


def build_lists(row_index: IntArray, row_count: int, entries: pa.Array) -> pa.ListArray:
    """Return a list column of `row_count` rows. This is the inverse of `flatten_lists`."""
    offsets = np.concatenate([[0], np.bincount(row_index, minlength=row_count).cumsum()]).astype(np.int32)
    is_sorted = (row_index[1:] >= row_index[:-1]).all()
    return pa.ListArray.from_arrays(
        offsets, entries if is_sorted else entries.take(np.argsort(row_index, kind="stable"))
    )


def convert_to_numpy(array: pa.Array) -> np.ndarray:
    """Return `array` in NumPy, where a null is NaN among numbers and None among strings."""
    return array.to_numpy(zero_copy_only=False)


def concatenate_results(tables: Iterable[pa.Table], schema: pa.Schema) -> pa.Table:
    """Return `tables`, which may be none, as one table with an int64 `row` column followed by `schema`."""
    result_schema = schema.insert(0, pa.field("row", pa.int64()))
    results = [table if table.schema == result_schema else table.cast(result_schema) for table in tables]
    return pa.concat_tables(results) if results else result_schema.empty_table()
