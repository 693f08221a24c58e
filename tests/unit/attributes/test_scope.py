import numpy as np

from latexspark.attributes.attribute import resolve_attributes
from latexspark.attributes.scope import CategoryRules, build_scope
from latexspark.attributes.values import CellRows
from latexspark.text.tokens import hash_phrases
from tests.support.frames import create_config

CATEGORIES = ["phones"] * 20 + ["cases"] * 20 + ["cables"] * 2 + [""] * 20
FILLED_PHONES = CellRows(product_index=np.arange(15), attribute_index=np.zeros(15, np.int64))


def create_attributes(**config):
    return resolve_attributes(create_config({"battery": {"unit": "mAh", **config}}).attributes, "en")


def list_included(rules, categories):
    mask = rules.compute_mask(hash_phrases(categories))[:, 0]
    return [category for category, is_included in zip(categories, mask, strict=True) if is_included]


def test_only_a_large_category_without_cells_is_out_of_scope():
    scope = build_scope(hash_phrases(CATEGORIES), FILLED_PHONES, create_attributes())
    assert list_included(scope, ["phones", "cases", "cables", "", "unseen"]) == ["phones", "cables", "", "unseen"]


def test_only_a_named_category_that_training_did_not_see_is_new():
    scope = build_scope(hash_phrases(CATEGORIES[:42]), FILLED_PHONES, create_attributes())
    assert scope.detect_new_categories(hash_phrases(["cases", "", "unseen"])).tolist() == [False, False, True]


def test_no_category_is_new_if_training_saw_none():
    scope = build_scope(hash_phrases([""] * 20), FILLED_PHONES, create_attributes())
    assert not scope.detect_new_categories(hash_phrases(["unseen"])).any()


def test_a_configured_category_is_in_scope_without_cells():
    scope = build_scope(hash_phrases(CATEGORIES), FILLED_PHONES, create_attributes(categories=["cases"]))
    assert list_included(scope, ["cases"]) == ["cases"]


def test_category_rules_ignore_letter_case():
    assert list_included(CategoryRules(create_attributes(categories=["Phones"])), ["phones", "cases"]) == ["phones"]
