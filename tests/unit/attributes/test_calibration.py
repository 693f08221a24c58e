import numpy as np

from latexspark.attributes.calibration import fit_calibration
from latexspark.attributes.values import CellRows

ROW_COUNT = 200
ROWS = CellRows(product_index=np.arange(ROW_COUNT), attribute_index=np.zeros(ROW_COUNT, np.int64))
IS_MATCH = np.arange(ROW_COUNT) % 2 == 0
LIKELIHOOD_RATIO = np.where(IS_MATCH, 20, 0.05)
INFORMATIVE, UNINFORMATIVE = np.where(IS_MATCH, 3.0, -3.0), np.zeros(ROW_COUNT)


def test_tagger_is_enabled_only_for_the_attribute_that_it_helps():
    calibration = fit_calibration(ROWS, UNINFORMATIVE, INFORMATIVE, LIKELIHOOD_RATIO, attribute_count=2)
    assert calibration.tagger_enabled_mask.tolist() == [True, False]


def test_tagger_that_adds_nothing_is_disabled():
    calibration = fit_calibration(ROWS, INFORMATIVE, UNINFORMATIVE, LIKELIHOOD_RATIO, attribute_count=1)
    assert calibration.tagger_enabled_mask.tolist() == [False]


def test_overconfident_logits_are_reduced():
    logits = np.full(ROW_COUNT, 4.0)
    calibration = fit_calibration(ROWS, logits, UNINFORMATIVE, LIKELIHOOD_RATIO, attribute_count=1)
    assert calibration.calibrate_logits(logits, UNINFORMATIVE, ROWS.attribute_index).max() < 1
