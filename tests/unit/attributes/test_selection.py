import numpy as np
import pytest

from latexspark.arrays.ragged import group_rows
from latexspark.attributes.selection import compute_cell_softmax, select_best_candidates


def select_candidates(logits, cells, values, mentions):
    groups = (group_rows(np.array(column)) for column in (cells, values))
    return select_best_candidates(np.array(logits, float), *groups, np.array(mentions))


def test_softmax_has_a_null_class_in_each_cell():
    softmax = compute_cell_softmax(np.log([1.0, 2.0, 3.0]), group_rows(np.array([0, 0, 1])))
    assert softmax.candidate_probability == pytest.approx([0.25, 0.5, 0.75])
    assert softmax.null_probability == pytest.approx([0.25, 0.25])


def test_softmax_is_finite_for_extreme_logits():
    softmax = compute_cell_softmax(np.array([1e6, -1e6]), group_rows(np.zeros(2)))
    assert softmax.candidate_probability == pytest.approx([1, 0], abs=1e-9)


def test_mentions_of_one_value_add_up_against_a_stronger_single_mention():
    selection = select_candidates(np.log([3, 2.5, 2]), cells=[0, 0, 0], values=[0, 1, 1], mentions=[0, 1, 2])
    assert selection.candidate_index.tolist() == [1]
    assert selection.value_probability == pytest.approx([4.5 / 8.5])


def test_a_mention_goes_to_the_attribute_with_the_stronger_claim():
    selection = select_candidates([6, 1], cells=[0, 1], values=[0, 1], mentions=[0, 0])
    assert selection.value_probability == pytest.approx([0.99, 0.01], abs=0.005)
