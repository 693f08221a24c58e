import pytest

from latexspark.attributes.attribute import resolve_attributes
from latexspark.attributes.registry import AttributeTypes
from latexspark.config.attributes import QuantityConfig
from latexspark.report.distribution import compute_number_distribution, compute_text_distribution
from tests.support.report_statistics import build_value_counts


def compute_weights(catalog, fills):
    attribute_types = AttributeTypes(resolve_attributes({"weight": QuantityConfig(unit="kg")}, "en"))
    return compute_number_distribution(
        build_value_counts(*catalog), build_value_counts(*fills), attribute_types, 0, "en"
    )


def test_few_distinct_numbers_get_a_bin_each():
    distribution = compute_weights([("2000 g", 2), (2.0, 1), ("3 kg", 1), ("heavy", 9)], [(3.0, 5)])
    assert distribution == (["2", "3"], [0.75, 0.25], [0, 1])


def test_many_distinct_numbers_get_intervals():
    labels, catalog_fractions, _ = compute_weights([(float(number), 1) for number in range(1, 101)], [])
    assert (labels[0][0], labels[-1][0], sum(catalog_fractions)) == ("<", "≥", pytest.approx(1))


def test_no_numbers_give_no_bins():
    assert compute_weights([], []).labels == []


def test_texts_are_counted_in_any_letter_case():
    distribution = compute_text_distribution(
        build_value_counts(("Red", 3), ("blue", 1)), build_value_counts(("RED", 2))
    )
    assert distribution == (["red", "blue"], [0.75, 0.25], [1, 0])
