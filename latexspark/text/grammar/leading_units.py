"""Units that precede their number: `Weight (kg): 3.2`, `Largeur en cm 40`, `lt 0,75`, `%95`, `華氏350度`."""

from dataclasses import dataclass

import numpy as np

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.types import BoolArray, IntArray
from latexspark.text import unit_table
from latexspark.text.function_words import TokenRole
from latexspark.text.mentions import MentionFlag, Mentions, ParserContext, Rule, get_previous
from latexspark.text.tokens import TokenKind

_MAX_TOKEN_COUNT = 3
_MIN_NAME_LENGTH = 4  # shorter spellings are symbols, which are often parts of model names too
_PHYSICAL_FAMILIES = ("length", "area", "mass", "volume")
_SEPARATORS = TokenRole.COLON | TokenRole.DOT | TokenRole.BAR | TokenRole.DASH
_PHRASE_STARTS = TokenRole.OPENING_BRACKET | TokenRole.COLON | TokenRole.COMMA | TokenRole.DOT | TokenRole.SLASH


@dataclass(frozen=True, kw_only=True)
class _LeadingUnits(ColumnarTable):
    """Unit spellings that end shortly before a number."""

    row: IntArray  # of the number's mention
    spelling_index: IntArray
    first_token: IntArray
    last_token: IntArray
    is_direct: BoolArray  # no token separates it from the number


def attach_leading_units(context: ParserContext, mentions: Mentions) -> None:
    if (units := _find_leading_units(context, mentions)) is None:
        return
    tokens, numbers = context.tokens, mentions[units.row]
    has_preposition = context.has_role(units.first_token - 1, TokenRole.IN)
    bracket = units.first_token - 1 - has_preposition
    is_bracketed = context.has_role(bracket, TokenRole.OPENING_BRACKET)
    is_bracketed &= context.has_role(units.last_token + 1, TokenRole.CLOSING_BRACKET)
    is_label = (is_bracketed | _is_unbracketed_label(context, units)) & ~_is_false_label(context, units, numbers)
    is_attached = (is_label | _is_prefix(context, units)) & (numbers.spelling_index < 0)
    is_scale = context.units.compute_mask("family", "temperature")[units.spelling_index]
    is_attached |= is_scale & units.is_direct & (numbers.spelling_index >= 0)

    rows = units.row[is_attached]
    mentions.spelling_index[rows] = units.spelling_index[is_attached]
    mentions.start[rows] = tokens.start[np.where(is_bracketed, bracket, units.first_token)[is_attached]]
    mentions.clear_flag(rows, MentionFlag.IN_IDENTIFIER)


def _find_leading_units(context: ParserContext, mentions: Mentions) -> _LeadingUnits | None:
    """Return the longest spelling before each number that has no unit, or only a degree sign."""
    tokens = context.tokens
    rows = ((mentions.spelling_index < 0) | context.has_family(mentions, "angle")).nonzero()[0]
    before = mentions.first_token[rows] - 1
    # One separator may intervene, or a colon or a bar and one more: `Volume (L):</th>\n<td>2`, `(°C): -20`.
    is_separator = context.has_role(before, _SEPARATORS) | (tokens.kind[before] == TokenKind.LINE_BREAK)
    last_token = before - is_separator
    last_token -= is_separator & context.has_role(last_token, TokenRole.COLON)
    last_token -= context.has_role(last_token, TokenRole.CLOSING_BRACKET)
    is_possible = context.units.may_end_spelling(tokens.token_hash[last_token])
    rows, last_token, before = rows[is_possible], last_token[is_possible], before[is_possible]
    is_possible = (last_token > mentions.last_token[rows - 1]) | (rows == 0)
    is_possible &= mentions.flags[rows] & (MentionFlag.NUMBER_WORD | MentionFlag.PRICE).value == 0
    if not is_possible.any():
        return None

    spelling_index, first_token = np.full((2, len(rows)), -1)
    for token_count in range(1, _MAX_TOKEN_COUNT + 1):
        index, _, end = context.units.match_spellings(tokens, last_token - token_count + 1)
        is_match = is_possible & (index >= 0) & (end == tokens.end[last_token])
        spelling_index[is_match], first_token[is_match] = index[is_match], last_token[is_match] - token_count + 1
    return _LeadingUnits(
        row=rows,
        spelling_index=spelling_index,
        first_token=first_token,
        last_token=last_token,
        is_direct=last_token == before,
    )[spelling_index >= 0]


def _is_latin_letter(context: ParserContext, units: _LeadingUnits) -> BoolArray:
    start = context.tokens.start[units.first_token]
    return (context.tokens.end[units.last_token] == start + 1) & (context.tokens.code_points[start] < 128)


def _is_unbracketed_label(context: ParserContext, units: _LeadingUnits) -> BoolArray:
    """`Weight in kg: 3`, `Largeur en cm 40`, `Вес, кг: 2,3`, `Мощность, Вт 1500`."""
    has_colon, is_letter = context.has_role(units.last_token + 1, TokenRole.COLON), _is_latin_letter(context, units)
    is_physical = context.units.compute_mask("family", *_PHYSICAL_FAMILIES)[units.spelling_index]
    is_non_latin = context.tokens.code_points[context.tokens.start[units.first_token]] > ord("\u0400")
    has_preposition, has_comma = (
        context.has_role(units.first_token - 1, role) for role in (TokenRole.IN, TokenRole.COMMA)
    )
    is_after_preposition = has_preposition & (has_colon | (units.is_direct & is_physical & ~is_letter))
    return is_after_preposition | (has_comma & ~is_letter & (has_colon | (units.is_direct & is_non_latin)))


def _is_false_label(context: ParserContext, units: _LeadingUnits, numbers: Mentions) -> BoolArray:
    """`item(s): 2` is a plural, `(L): 40 x 30` an axis, and in `5 (kg) 3` the unit has its own number."""
    is_axis = context.has_role(units.first_token, TokenRole.AXIS) & context.match_tokens(numbers, "# TIMES")
    is_plural = context.units.compute_mask("surface_form", "s", "h")[units.spelling_index]
    ends_sentence = context.has_role(numbers.first_token - 1, TokenRole.DOT)
    return is_axis | is_plural | ends_sentence | (context.tokens.kind[units.first_token - 2] == TokenKind.NUMERAL)


def _is_prefix(context: ParserContext, units: _LeadingUnits) -> BoolArray:
    """`cm 140`, `ML.250`, and in some languages `GR 500` and `litri 5`. Elsewhere `ML 350` is a model name."""
    tokens, lexicon, start = context.tokens, context.units, context.tokens.start[units.first_token]
    symbols = " ".join(unit_table.LEADING_SPELLINGS.get(language, "") for language in ("", context.locale.language))
    is_prefix = lexicon.compute_mask("surface_form", *symbols.split())[units.spelling_index]
    has_punctuation = context.has_role(units.last_token + 1, TokenRole.COLON | TokenRole.DOT)
    if lexicon.is_unit_first:
        is_prefix &= ~(_is_latin_letter(context, units) & tokens.is_uppercase(start))
        is_name = tokens.end[units.last_token] - start >= _MIN_NAME_LENGTH
        is_prefix |= is_name & ~lexicon.compute_mask("family", "time", "angle")[units.spelling_index]
    else:
        is_prefix &= has_punctuation | ~(tokens.is_uppercase(start) | tokens.is_adjacent[units.last_token + 1])
    starts_phrase = ~tokens.is_adjacent[units.first_token] | context.has_role(units.first_token - 1, _PHRASE_STARTS)
    follows_numeral = tokens.kind[units.first_token - 1] == TokenKind.NUMERAL
    return is_prefix & (units.is_direct | has_punctuation) & starts_phrase & ~follows_numeral


def _attach_percent_signs(context: ParserContext, mentions: Mentions, rows: IntArray) -> None:
    """Turkish writes `%95 pamuk %5 elastan`."""
    tokens, sign = context.tokens, mentions.first_token[rows] - 1
    rows = rows[~tokens.is_adjacent[sign] | context.has_role(sign - 1, _PHRASE_STARTS)]
    sign = mentions.first_token[rows] - 1
    is_taken = get_previous(mentions.last_token)[rows] == sign  # in "%80 %20", the 80 has taken the second sign
    is_prefixed = ~is_taken | np.isin(rows - 1, rows)
    mentions.remove_units(rows[is_taken & is_prefixed] - 1, tokens)
    is_prefixed &= mentions.spelling_index[rows] < 0
    mentions.spelling_index[rows[is_prefixed]] = context.units.match_spellings(tokens, sign[is_prefixed])[0]
    mentions.start[rows[is_prefixed]] = tokens.start[sign[is_prefixed]]


LEADING_PERCENT_RULE = Rule("PERCENT +#", _attach_percent_signs)
