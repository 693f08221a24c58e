import numpy as np
import pytest

from latexspark.attributes.numeric.conversion import match_numbers, round_significant_digits


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ((1024, 1), (1000, 1000), True),
        ((59.37, 0), (59.4, 0.1), True),
        ((512, 1), (1000, 1000), False),
        ((512, 1), (500, 1), False),
    ],
)
def test_numbers_match_within_the_rounding_shown(left, right, expected):
    assert match_numbers(*left, *right) == match_numbers(*right, *left) == expected


def test_rounding_removes_floating_point_error():
    assert round_significant_digits(np.array([0.1 + 0.2, 1000.0000000000001, 0])).tolist() == [0.3, 1000, 0]
