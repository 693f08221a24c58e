import pytest

from latexspark.spark.run.input_shift import ProductCounts, describe_losses, has_same_products, is_attribute_removal


@pytest.mark.parametrize(
    ("total_count", "missing_count", "is_shift"),
    [(0, 0, False), (19, 19, False), (20, 20, True), (80, 20, False), (79, 20, True), (20_000, 5_000, False)],
)
def test_a_loss_must_exceed_both_thresholds(total_count, missing_count, is_shift):
    counts = ProductCounts(total_count=total_count, missing_count=missing_count)
    assert bool(describe_losses(counts, {})) == is_shift


def test_blanked_text_is_measured_against_the_products_of_its_own_field():
    counts_by_field = {
        "title": ProductCounts(total_count=1_000, blanked_count=30),
        "description": ProductCounts(total_count=40, blanked_count=30),
    }
    assert describe_losses(ProductCounts(total_count=1_000, blanked_count=60), counts_by_field) == [
        "30 of 40 checked products (75%) have lost the text of description"
    ]


def test_edited_text_is_no_loss():
    counts = ProductCounts(total_count=300, edited_count=300)
    assert describe_losses(counts, {"title": counts}) == []


@pytest.mark.parametrize(("missing_count", "edited_count", "expected"), [(2, 3, True), (3, 3, False), (0, 10, False)])
def test_the_same_catalog_keeps_half_of_its_texts(missing_count, edited_count, expected):
    counts = ProductCounts(total_count=10, missing_count=missing_count, edited_count=edited_count)
    assert has_same_products(counts) == expected


@pytest.mark.parametrize(
    ("configured", "is_same_file", "expected"),
    [(["weight"], True, True), (["weight"], False, False), (["colour"], True, False)],
)
def test_only_an_edit_of_the_same_config_removes_an_attribute(configured, is_same_file, expected):
    assert is_attribute_removal(["weight", "power"], configured, is_same_file=is_same_file) == expected
