import pytest

from latexspark.attributes.metrics import MatchCounts
from latexspark.evaluation.regression_check import Regression, find_regressions


def build_counts(f1, expected_count):
    return MatchCounts(round(f1 * expected_count), expected_count, expected_count)


PREVIOUS = {"ram": build_counts(0.9, 100), "disk": build_counts(0.9, 5000)}


@pytest.mark.parametrize(
    ("previous_f1", "current_f1", "expected_count"), [(0.9, 0.95, 500), (0.9, 0.87, 50_000), (1, 0.7, 10)]
)
def test_gain_small_drop_and_sampling_error_are_not_regressions(previous_f1, current_f1, expected_count):
    current = {"ram": build_counts(current_f1, expected_count), "new": build_counts(0.1, 500)}
    assert find_regressions({"ram": build_counts(previous_f1, expected_count)}, current) == []


def test_drop_in_one_attribute_is_found():
    assert find_regressions(PREVIOUS, PREVIOUS | {"ram": build_counts(0.5, 100)}) == [Regression("ram", 0.9, 0.5)]


def test_attribute_that_is_no_longer_learned_has_f1_zero():
    assert find_regressions(PREVIOUS, {"disk": PREVIOUS["disk"]}) == [Regression("ram", 0.9, 0)]


def test_insignificant_drops_accumulate_over_attributes():
    previous, current = (dict.fromkeys(map(str, range(30)), build_counts(f1, 20)) for f1 in (0.9, 0.75))
    assert find_regressions(previous, current) == [Regression(None, 0.9, 0.75)]
