"""The quantities in one text."""

from typing import NamedTuple

from latexspark.errors import InputError
from latexspark.text.locales import require_locale
from latexspark.text.quantity_parser import parse_mentions
from latexspark.text.tokens import MAX_TEXT_LENGTH, tokenize_texts


class Quantity(NamedTuple):
    value: float
    unit: str
    start: int
    end: int


def find_quantities(text: str, language: str = "en") -> list[Quantity]:
    """Return each number that has a unit, with its offsets in `text`, which may be HTML. Units have pint's names."""
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"The text has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}.")
    tokens = tokenize_texts([text])
    mentions, context = parse_mentions(tokens, require_locale(language))
    mentions = mentions[mentions.has_unit]
    start, end = tokens.map_to_raw_spans(tokens.find_text_indices(mentions.first_token), mentions.start, mentions.end)
    columns = (mentions.value, context.units.unit_name[mentions.spelling_index], start, end)
    return [Quantity(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
