import numpy as np
import pytest

from latexspark.attributes.metrics import HeldOutResults
from latexspark.attributes.verification import verify_default_precision, verify_precision


def verify_rows(*groups, min_confidence=0.6, min_precision=None, is_numeric=False):
    """Each of `groups` is a row count, a confidence, and `right`, `wrong` or `unstated`."""
    rows = [(confidence, outcome) for count, confidence, outcome in groups for _ in range(count)]
    outcomes = np.array([outcome for _, outcome in rows], str)
    results = HeldOutResults(
        category_index=np.zeros(len(rows), int),
        attribute_index=np.zeros(len(rows), int),
        is_stated=outcomes != "unstated",
        confidence=np.array([confidence for confidence, _ in rows], float),
        is_correct=outcomes == "right",
    )
    if min_precision is None:
        return verify_default_precision(results, min_confidence, is_numeric=is_numeric)
    return verify_precision(results, min_confidence, min_precision)


def test_a_few_right_cells_verify_at_min_confidence():
    verification = verify_rows((8, 0.9, "right"))
    assert (verification.is_verified, verification.threshold) == (True, 0.6)


@pytest.mark.parametrize(
    ("groups", "accepts_named_values"),
    [
        ([], True),
        ([(2, 0.9, "right")], True),
        ([(3, 0.9, "wrong")], False),
        ([(10, 0.9, "right"), (20, 0.9, "wrong")], False),
        ([(10, 0.9, "right"), (20, 0.9, "unstated")], False),
    ],
)
def test_missing_or_contrary_evidence_is_unverified(groups, accepts_named_values):
    verification = verify_rows(*groups)
    assert (verification.is_verified, verification.accepts_named_values) == (False, accepts_named_values)


def test_threshold_rises_to_where_the_precision_holds():
    assert verify_rows((50, 0.95, "right"), (30, 0.7, "right"), (30, 0.7, "wrong")).threshold == 0.95


@pytest.mark.parametrize(("outcome", "is_verified"), [("unstated", True), ("wrong", False)])
def test_only_cells_that_the_text_does_not_state_count_as_noise(outcome, is_verified):
    assert verify_rows((180, 0.9, "right"), (20, 0.9, outcome), min_precision=0.98).is_verified == is_verified


def test_a_requested_precision_makes_no_exception_for_names():
    assert not verify_rows((5, 0.9, "right"), min_precision=0.99).accepts_named_values


@pytest.mark.parametrize("min_precision", [None, 0.95])
def test_the_required_marks_verify(min_precision):
    groups = [(2, 0.9, "right"), (1, 0.9, "wrong")]
    mark_count = verify_rows(*groups, min_precision=min_precision).required_mark_count
    assert verify_rows(*groups, (mark_count, 0.9, "right"), min_precision=min_precision).is_verified
    assert not verify_rows(*groups, (mark_count - 5, 0.9, "right"), min_precision=min_precision).is_verified


def test_being_verified_does_not_depend_on_min_confidence():
    verification = verify_rows((20, 0.7, "right"), min_confidence=0.9)
    assert (verification.is_verified, verification.threshold) == (True, 0.9)


@pytest.mark.parametrize(("confident_count", "expected"), [(120, 0.95), (40, 0.6)])
def test_a_number_gets_a_higher_precision_if_that_keeps_half_of_its_values(confident_count, expected):
    groups = [(confident_count, 0.95, "right"), (170 - confident_count, 0.7, "right"), (30, 0.7, "wrong")]
    assert verify_rows(*groups, is_numeric=True).threshold == expected
