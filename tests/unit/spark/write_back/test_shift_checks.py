import pytest

from latexspark.errors import InputError
from latexspark.spark.write_back.shift_checks import AttributeStatistics, check_withdrawals

COMMON_FACTOR, SCATTERED = [999.9, 1000.0, 1000.1], [0.5, 2.0, 7.0]


def create_statistics(compared_count, conflict_count, ratio_quartiles):
    return AttributeStatistics("power", 0, 0, None, compared_count, conflict_count, ratio_quartiles)


@pytest.mark.parametrize(
    ("compared_count", "conflict_count", "ratio_quartiles", "expected"),
    [
        (182, 182, COMMON_FACTOR, True),
        (5, 5, COMMON_FACTOR, True),
        (4, 4, COMMON_FACTOR, False),
        (1000, 300, COMMON_FACTOR, False),
        (12, 8, SCATTERED, False),
        (100, 80, SCATTERED, True),
        (0, 0, None, False),
    ],
)
def test_unit_shift(compared_count, conflict_count, ratio_quartiles, expected):
    assert create_statistics(compared_count, conflict_count, ratio_quartiles).has_unit_shift == expected


@pytest.mark.parametrize(
    ("ratio_quartiles", "expected"),
    [(COMMON_FACTOR, "1000 times smaller"), ([1 / 2.54] * 3, "2.54 times larger"), (SCATTERED, "no common factor")],
)
def test_message_names_the_factor(ratio_quartiles, expected):
    assert expected in create_statistics(100, 100, ratio_quartiles).describe_unit_shift("W")


@pytest.mark.parametrize(
    ("counts_by_reason", "own_fill_count", "is_refused"),
    [
        ({"not_stated": 15, "other_category": 15}, 40, True),
        ({"not_stated": 19}, 19, False),
        ({"not_stated": 100}, 1000, False),
        ({"above_max": 100}, 100, False),
    ],
)
def test_mass_withdrawal(counts_by_reason, own_fill_count, is_refused):
    if is_refused:
        with pytest.raises(InputError, match="--accept-shift"):
            check_withdrawals(counts_by_reason, own_fill_count, "plan")
    else:
        check_withdrawals(counts_by_reason, own_fill_count, "plan")
