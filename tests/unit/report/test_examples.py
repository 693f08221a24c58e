import pytest

from latexspark.catalog.schema import compute_text_hash
from latexspark.report.examples import build_example

RAW_TEXT = "<p>😀 Weighs <b>2&nbsp;kg</b></p>Steel"
ROW = {"id": ["a"], "attribute": "weight", "value": 2.0, "text_value": None, "confidence": 0.9, "field": "title"}
ROW |= {"item": None, "start": 15, "end": 24, "evidence": "Weighs 2 kg", "text_hash": compute_text_hash([RAW_TEXT])}
PRODUCT = {"texts": [{"field": "title", "item": None, "text": RAW_TEXT}], "cells": []}


def test_excerpt_marks_the_mention_in_plain_text():
    assert str(build_example(ROW, PRODUCT).excerpt) == "😀 Weighs «2 kg» · Steel"


def test_value_without_a_span_has_an_empty_excerpt():
    row = ROW | dict.fromkeys(["field", "start", "end", "evidence"])
    assert str(build_example(row, PRODUCT).excerpt) == ""


@pytest.mark.parametrize(("row", "product"), [(ROW | {"text_hash": "older"}, PRODUCT), (ROW, None)])
def test_changed_or_deleted_product_shows_the_stored_evidence(row, product):
    assert str(build_example(row, product).excerpt) == "Weighs 2 kg"
