from random import Random

import pytest
from babel import Locale
from babel.numbers import format_decimal
from babel.units import format_unit
from hypothesis import given
from hypothesis import strategies as st

from latexspark import find_quantities
from latexspark.text.quantity_parser import parse_mentions
from latexspark.text.tokens import tokenize_texts
from tests.support.random_text import PIECES, random_texts, seeded

LOCALES = ["en_US", "en_IN", "fr_FR", "de_DE", "de_CH", "es_MX", "es_ES", "it_IT", "pl_PL", "ru_RU", "ja_JP", "zh_CN"]
SYMBOLS = {"kilogram": "kg", "centimeter": "cm", "milliliter": "ml", "watt": "W"}
MARKUP = [
    "{number} {unit}",
    "{number}{unit}",
    "{number}&nbsp;{unit}",
    "<b>{number}</b> {unit}",
    "**{number}** {unit}",
    "<td>{number}</td><td>{unit}</td>",
    "\u200e{number}\u00a0{unit}\u200e",
    "<span>{number[0]}</span><span>{rest} {unit}</span>",
]
CONTEXTS = [
    "{}",
    "poids: {}.",
    "🔥 Model X200, {} - new",
    "<li>A</li><li>{}</li>",
    "Box\\n{}\\nBlue",
    "({})",
    "| W | {} |",
]
numbers = st.decimals(0, 10**7, places=2)


@seeded
@given(numbers, *map(st.sampled_from, [list(SYMBOLS), LOCALES, MARKUP, CONTEXTS]))
def test_formatted_quantity_is_read_back(number, unit, locale, markup, context):
    numeral = format_decimal(number, locale=locale)
    text = context.format(markup.format(number=numeral, rest=numeral[1:], unit=SYMBOLS[unit]))
    assert [quantity[:2] for quantity in find_quantities(text, locale)] == [(float(number), unit)]


@seeded
@given(numbers, st.sampled_from(list(SYMBOLS)), st.sampled_from(LOCALES))
def test_cldr_unit_name_is_read_back(number, unit, locale):
    text = format_unit(number, unit, locale=locale)
    assert [quantity[:2] for quantity in find_quantities(text, locale)] == [(float(number), unit)]


@seeded
@given(random_texts, random_texts)
def test_offsets_refer_to_the_raw_text(before, after):
    text = f"{before}\0<p>🔥 net 12.5&nbsp;kg net</p>{after}"
    text = text.replace("<!--", "").replace("<script>", "").replace("{{", "").replace("[", "")  # these enclose text
    assert "12.5&nbsp;kg" in [text[quantity.start : quantity.end] for quantity in find_quantities(text)]


def list_mentions(texts, language):
    tokens = tokenize_texts(texts)
    mentions, _ = parse_mentions(tokens, Locale(language))
    text_index = tokens.find_text_indices(mentions.first_token)
    start, end = tokens.map_to_raw_spans(text_index, mentions.start, mentions.end)
    columns = start, end, mentions.value, mentions.spelling_index, mentions.flags, mentions.pack_size
    return [(texts[index], *row) for index, *row in zip(text_index, *columns, strict=True)]


@pytest.mark.parametrize("language", ["en", "es", "it", "ru", "zh"])
def test_fuzzed_texts_have_valid_spans_that_do_not_depend_on_the_batch(language):
    random = Random(language)
    texts = ["".join(random.choices(PIECES, k=random.randrange(12))) for _ in range(20_000)]
    mentions = list_mentions(texts, language)
    assert all(0 <= start < end <= len(text) for text, start, end, *_ in mentions)
    assert sorted(mentions) == sorted(list_mentions(texts[::-1], language))
    single_mentions = [mention for text in texts[:200] for mention in list_mentions([text], language)]
    assert single_mentions == mentions[: len(single_mentions)]


@pytest.mark.parametrize(
    "piece",
    [
        "<",
        "<a ",
        "<!--",
        "<script>",
        "&a",
        "[a_b ",
        "[a](",
        "![",
        "{{",
        "{%",
        "_",
        "*",
        "1",
        "1 ",
        "1x",
        "1,",
        "5kg/",
        "1 (",
        "1<b>",
    ],
)
def test_long_repetition_is_parsed_in_linear_time(piece):
    """With a quadratic rule, one of these inputs takes from minutes to hours instead of a fraction of a second."""
    text = piece * (200_000 // len(piece)) + "\0 net 7 oz"
    assert find_quantities(text)[-1][:2] == (7, "ounce")
