import pytest

from latexspark.evaluation.correction_sheet import Judgment
from latexspark.evaluation.precision import estimate_proportion, measure_precision


def build_judgments(category, stratum_size, is_right, model_id="new"):
    return [Judgment(("a",), "weight", 1.0, is_right, None, category, "en", stratum_size, model_id)] * 10


STRATIFIED_SAMPLE = build_judgments("large", 900, True) + build_judgments("small", 100, False)


def test_wilson_interval():
    assert estimate_proportion(8, 10) == pytest.approx((0.8, 0.490, 0.943, 10), abs=0.001)
    assert estimate_proportion(0, 0) == (0, 0, 1, 0)


def test_judgments_are_weighted_by_stratum_size():
    overall = measure_precision(STRATIFIED_SAMPLE)["weight"].overall
    assert (overall.fraction, overall.sample_size) == (pytest.approx(0.9), 20)
    assert overall.lower_bound < estimate_proportion(18, 20).lower_bound


def test_slices_are_ordered_by_precision():
    slices = measure_precision(STRATIFIED_SAMPLE)["weight"].slices
    assert [(item.value, item.estimate.fraction) for item in slices] == [("small", 0), ("large", 1)]


def test_earlier_models_and_rows_added_by_hand_are_excluded():
    judgments = build_judgments("large", 900, False, "old") + STRATIFIED_SAMPLE + build_judgments("", 0, False)
    assert measure_precision(judgments) == measure_precision(STRATIFIED_SAMPLE)
