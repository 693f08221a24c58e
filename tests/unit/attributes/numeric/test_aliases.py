import pandas as pd
import pytest

from latexspark.attributes.attribute import resolve_attributes
from latexspark.attributes.numeric.alias_counts import CONTEXT_COUNTS, ELSEWHERE, MATCH_COUNTS
from latexspark.attributes.numeric.aliases import select_aliases
from tests.support.frames import create_config


def select_word(matches, trial_count, product_count=None, factor=1.0, elsewhere_count=0, **config):
    """Return the aliases for one word. `matches` maps a number to the count of products in which it matched."""
    rows = [
        ("weight", "en", "kilo's", False, None, None, trial_count),
        (None, "en", "kilo's", False, None, None, product_count or trial_count),
        *(("weight", "en", "kilo's", False, factor, number, count) for number, count in matches.items()),
    ]
    counts = pd.DataFrame(rows, columns=MATCH_COUNTS.names).astype({"factor": float, "number": float})
    contexts = pd.DataFrame([("en", "kilo's", ELSEWHERE, elsewhere_count)], columns=CONTEXT_COUNTS.names)
    attributes = resolve_attributes(create_config({"weight": {"unit": "kg", **config}}).attributes, "en")
    return select_aliases(attributes, counts, counts, contexts, {})


def test_word_that_matches_with_several_numbers_is_an_alias():
    (alias,) = select_word({2: 2, 3: 2}, trial_count=6)
    assert (alias.alias, alias.origin, alias.support, alias.mentions, alias.factor) == ("kilo's", "dw", 4, 6, 1)


@pytest.mark.parametrize(
    "options",
    [
        {"matches": {8: 4}, "trial_count": 4},
        {"matches": {2: 2, 3: 2}, "trial_count": 40},
        {"matches": {2: 2, 3: 2}, "trial_count": 4, "factor": 1000.0},
        {"matches": {2: 2, 3: 2}, "trial_count": 4, "elsewhere_count": 9},
        {"matches": {2: 2, 3: 2}, "trial_count": 4, "banned_aliases": ["Kilo’s"]},
    ],
    ids=["one_number", "low_precision", "factor_from_two_numbers", "mostly_without_number", "banned"],
)
def test_weak_or_banned_word_is_no_alias(options):
    assert select_word(**options) == []


@pytest.mark.parametrize(("product_count", "expected"), [(40, True), (400, False)])
def test_alias_is_exclusive_only_if_most_of_its_products_have_the_attribute(product_count, expected):
    (alias,) = select_word({2: 15, 3: 15}, trial_count=30, product_count=product_count)
    assert alias.exclusive == expected
