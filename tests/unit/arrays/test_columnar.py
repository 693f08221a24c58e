from dataclasses import dataclass

import numpy as np

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.types import HashArray, IntArray


@dataclass(frozen=True, kw_only=True)
class Rows(ColumnarTable):
    index: IntArray
    hashes: HashArray


ROWS = Rows(index=np.arange(3), hashes=np.arange(6, dtype=np.uint64).reshape(3, 2))


def test_indexing_selects_the_same_rows_of_every_column():
    rows = ROWS[np.array([False, True, True])]
    assert (len(rows), rows.index.tolist(), rows.hashes.tolist()) == (2, [1, 2], [[2, 3], [4, 5]])


def test_concatenation_keeps_the_order_of_tables():
    assert Rows.concatenate_tables([ROWS[2:], ROWS[:1]]).hashes.tolist() == [[4, 5], [0, 1]]


def test_concatenating_no_tables_gives_empty_columns_of_the_annotated_dtypes():
    rows = Rows.concatenate_tables([])
    assert (len(rows), rows.index.dtype, rows.hashes.dtype) == (0, np.int64, np.uint64)
