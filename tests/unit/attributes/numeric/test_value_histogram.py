from types import SimpleNamespace

import numpy as np
import pytest

from latexspark.attributes.numeric.value_histogram import build_value_histogram


def build_histogram(*numbers):
    return build_value_histogram(
        SimpleNamespace(attribute_index=np.zeros(len(numbers), int), number=np.array(numbers)), 1
    )


def test_frequency_leaves_out_the_products_own_value():
    frequencies = build_histogram(8.0, 8.0, 8.0, 16.0).compute_frequencies(
        np.zeros(3, int), np.array([8.0, 8.0, 4.0]), bin_radius=0, own_number=np.array([np.nan, 8.0, np.nan])
    )
    assert frequencies == pytest.approx([0.75, 0.5, 0])


@pytest.mark.parametrize(("numbers", "expected"), [((3.0, 10.0), [2, 15]), ((-10.0, -3.0), [-15, -2])])
def test_plausible_range_extends_beyond_the_known_values(numbers, expected):
    assert build_histogram(*numbers).plausible_range[:, 0] == pytest.approx(expected)
