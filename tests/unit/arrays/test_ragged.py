import numpy as np

from latexspark.arrays.ragged import concatenate_ranges, group_rows


def test_rows_are_grouped_while_every_column_is_unchanged():
    groups = group_rows(np.array([1, 1, 1, 2, 1]), np.array([0, 0, 1, 1, 1]))
    assert groups.start_index.tolist() == [0, 2, 3, 4]
    assert groups.group_index.tolist() == [0, 0, 1, 2, 3]


def test_reductions_return_one_entry_for_each_group():
    groups, values = group_rows(np.array([0, 0, 0, 1])), np.array([1.0, 4.0, 4.0, -2.0])
    assert groups.sum_values(values).tolist() == [9, -2]
    assert groups.min_values(values).tolist() == [1, -2]
    assert groups.max_values(values).tolist() == [4, -2]
    assert groups.find_argmax(values).tolist() == [1, 3]


def test_no_rows_give_no_groups():
    groups = group_rows(np.zeros(0, np.int64))
    assert len(groups) == len(groups.find_argmax(np.zeros(0))) == 0


def test_concatenated_ranges_skip_empty_ranges():
    assert concatenate_ranges(np.array([5, 9, 0]), np.array([2, 0, 3])).tolist() == [5, 6, 0, 1, 2]
