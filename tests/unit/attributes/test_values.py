import numpy as np

from latexspark.attributes.values import CellRows, coalesce_reasons


def create_rows(*cells):
    product_index, attribute_index = np.array(cells, np.int64).reshape(-1, 2).T
    return CellRows(product_index=product_index, attribute_index=attribute_index)


def test_find_rows_returns_the_first_row_of_each_cell():
    queries = create_rows((0, 1), (2, 0), (1, 1), (9, 9)).cell_key
    assert create_rows((2, 0), (0, 1), (0, 1)).find_rows(queries).tolist() == [1, 0, -1, -1]
    assert create_rows().find_rows(queries).tolist() == [-1] * 4


def test_first_reason_takes_precedence():
    first, second = np.array(["range", None, None], object), np.array(["above_max", "above_max", None], object)
    assert coalesce_reasons(first, second).tolist() == ["range", "above_max", None]
