"""Grammar rules for numbers that span several tokens: `Ø14,5`, `20 000`, `1 1/2`, `2.5e-3`, `1万5000`, `900 ± 2`.

A number that is part of an expression with no certain value is deleted, or its unit is marked as ambiguous.
"""

import numpy as np

from latexspark.arrays.types import BoolArray, IntArray
from latexspark.text.function_words import TokenRole
from latexspark.text.grammar.units import attach_units
from latexspark.text.mentions import MentionFlag, Mentions, ParserContext, Rule, drop_overlapping_pairs
from latexspark.text.numerals import get_number_format, parse_numeral
from latexspark.text.tokens import TokenKind

_DATA_FAMILIES = ("data", "bits")
_DENOMINATORS = frozenset([2, 3, 4, 5, 8, 10, 16, 32, 64])
_THREADS_PER_INCH = frozenset([8, 9, 10, 11, 12, 13, 14, 16, 18, 20, 24, 27, 28, 32, 36, 40, 44, 48, 56, 64, 72, 80])
_MAX_SCREW_GAUGE, _MIN_GAUGE_THREADS_PER_INCH = 14, 24
_APOSTROPHE_DECIMAL_LANGUAGES = ("es", "ca", "gl", "eu")
_MAX_EXPONENT = 30
_FIRST_CJK_CODE_POINT = 0x2E80
_ROUND_GROUP = 50  # "Heater 2 500 W" may be 2500 W; "GXV 690 688 cc" is not 690688 cc
# After a size such as "4K" or a gold purity such as "18k", these units are words or belong to another number.
_UNITS_NOT_AFTER_K = (
    "inch",
    "horsepower",
    "percent",
    "carat",
    "gram",
    "bar",
    "meter",
    "ampere",
    "second",
    "liter",
    "watt",
)


def _is_one_of(values: np.ndarray, choices: frozenset[int]) -> BoolArray:
    return (values[:, None] == list(choices)).any(1)


def _is_bare_integer(mentions: Mentions) -> BoolArray:
    is_plain = ~mentions.has_flag(MentionFlag.IN_IDENTIFIER | MentionFlag.NUMBER_WORD)
    return is_plain & (mentions.resolution == 1) & (mentions.spelling_index < 0)


def _count_characters(context: ParserContext, mentions: Mentions) -> IntArray:
    return context.tokens.end[mentions.first_token] - context.tokens.start[mentions.first_token]


def _join_numerals(context: ParserContext, mentions: Mentions, rows: IntArray, separator: str) -> IntArray:
    """Parse the numerals at `rows` and the next ones as one, with `separator` between them."""
    tokens, number_format = context.tokens, get_number_format(context.locale)
    left, right = (mentions.first_token[rows + offset] for offset in (0, 1))
    parts = (tokens.get_surface_forms(tokens.start[token], tokens.end[token]) for token in (left, right))
    for row, *numerals in zip(rows, *parts, strict=True):
        numeral = parse_numeral(separator.join(numerals), number_format)
        mentions.value[row], mentions.resolution[row], mentions.secondary_value[row] = numeral
    return mentions.extend_over_next(rows)


def _join_comma_after_letter(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray:
    """`Ø14,5 cm` and `L60,5` have one number, and `i5,8GB` has two. The tokenizer splits both."""
    left, right = mentions[rows], mentions[rows + 1]
    follows_axis = context.has_role(left.first_token - 1, TokenRole.AXIS | TokenRole.TIMES)
    is_decimal_comma = get_number_format(context.locale).decimal_separator == ","
    is_group = (_count_characters(context, right) == 3) & (right.value % _ROUND_GROUP == 0)
    is_measure = (right.spelling_index >= 0) | context.match_tokens(right, "# TIMES")
    is_joined = follows_axis | ((is_decimal_comma | is_group) & is_measure)
    is_joined &= (left.spelling_index < 0) & (right.resolution == 1) & ~context.has_family(right, *_DATA_FAMILIES)
    rows = rows[is_joined]
    mentions.clear_flag(rows, MentionFlag.IN_IDENTIFIER)
    return _join_numerals(context, mentions, rows, ",")


def _join_apostrophe_decimals(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray | None:
    """`2'5 kg` is 2.5 kg. So is `6'5 pulgadas` 6.5 inches in Spanish, but `6'5"` is feet and inches."""
    rows = rows[context.units.compute_mask("surface_form", "'")[mentions.spelling_index[rows]]]
    if not len(rows):
        return None
    left, right = mentions[rows], mentions[rows + 1]
    if context.locale.language in _APOSTROPHE_DECIMAL_LANGUAGES:
        is_decimal = ~context.has_spelling(right, '"', "''") | (left.value >= 10)
    else:
        is_decimal = (right.spelling_index >= 0) & ~context.has_unit_name(right, "inch", "foot", "horsepower")
        is_decimal &= ~context.has_role(right.unit_token, TokenRole.AXIS)  # 6'5 H
    return _join_numerals(context, mentions, rows[is_decimal & (left.resolution == 1) & (right.resolution == 1)], ".")


def _join_exponents(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray:
    """`2.5e-3 m` and `5E-02 kg` are scientific notation. `Cat 5e-3m` may not be, so it has no value."""
    has_sign = mentions.first_token[rows + 1] - mentions.last_token[rows] == 3
    rows = rows[
        (mentions.spelling_index[rows + 1] >= 0) | (has_sign & context.match_tokens(mentions, "# BOUNDARY")[rows + 1])
    ]
    left, right = mentions[rows], mentions[rows + 1]
    is_negative = context.has_role(right.first_token - 1, TokenRole.DASH)
    is_padded = (_count_characters(context, right) == 2) & (right.value < 10)
    is_certain = (left.resolution < 1) | is_padded | context.has_role(right.first_token - 1, TokenRole.PLUS)
    is_certain &= (right.resolution == 1) & (right.value <= _MAX_EXPONENT)
    exponent = np.where(is_certain, np.where(is_negative, -right.value, right.value), np.nan)
    is_plain = ~left.has_flag(MentionFlag.IN_IDENTIFIER)  # "CAT5E-10M" keeps its length
    for column in (mentions.value, mentions.resolution):
        scaled = np.where(exponent < 0, column[rows] / 10**-exponent, column[rows] * 10**exponent)
        column[rows[is_plain]] = scaled[is_plain]
    return mentions.extend_over_next(rows[is_plain])


def _delete_powers(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray:
    """Neither number of `10^3 m` is the value."""
    return np.concatenate([rows, rows + 1])


def _join_thousands(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray | None:
    """`1 500 W` is one number. `pack of 6 330 ml` is two, as is `iPhone 13 128 GB`: data sizes are not grouped."""
    tokens = context.tokens
    rows = rows[(mentions.spelling_index[rows] < 0) & (mentions.start[rows + 1] == mentions.end[rows] + 1)]
    rows = rows[tokens.end[mentions.first_token[rows + 1]] - mentions.start[rows + 1] >= 3]
    if not len(rows):
        return None
    left, right = mentions[rows], mentions[rows + 1]
    decimal_count = np.round(-np.log10(np.maximum(right.resolution, 1e-30)))
    digit_count = _count_characters(context, right) - np.where(decimal_count > 0, decimal_count + 1, 0)
    is_possible = (digit_count == 3) & (right.value < 1000) & ~right.has_flag(MentionFlag.NUMBER_WORD)
    is_possible &= _is_bare_integer(left) & (_count_characters(context, left) <= 3) & (left.value > 0)
    is_certain = right.value < 100  # the group has a leading zero
    is_certain &= ~context.has_family(right, *_DATA_FAMILIES) | (right.value == 0)

    is_likely = ~context.has_family(right, *_DATA_FAMILIES) & ~context.match_tokens(left, "PACK OF|TIMES? #")
    is_likely &= ~context.match_tokens(left, "DASH|SLASH|NUMBER_SIGN +#") | context.has_family(right, "temperature")
    before = left.first_token - 1
    follows_name, is_round = tokens.is_uppercase(tokens.start[before]), right.value % _ROUND_GROUP == 0
    if get_number_format(context.locale).groups_with_space:
        is_likely &= ~follows_name | (left.value < 10) | is_round
    else:
        is_certain &= (right.spelling_index >= 0) | (right.value == 0)
        after = right.last_token + 1
        is_count = (tokens.kind[after] == TokenKind.WORD) & (tokens.fold_characters(tokens.end[after] - 1) == ord("s"))
        is_likely &= (right.spelling_index >= 0) & (left.value < 100) & ~is_count  # "2 120 mm fans"
        is_likely &= ~context.has_family(right, "share", "angle", "pixels") & ~context.match_tokens(left, "TIMES +#")
        is_likely &= (left.value < 10) | ~context.has_unit_name(right, "millimeter", "watt")  # "24 105mm"
        is_likely &= ~follows_name | is_round
        # The first number may end a name, as in "Mark 2 300 mm", so the catalog's values must decide.
        is_ambiguous = is_possible & is_likely & ~is_certain & follows_name
        mentions.secondary_value[rows[is_ambiguous]] = right.value[is_ambiguous]
    rows = drop_overlapping_pairs(rows[is_possible & (is_certain | is_likely)])
    mentions.value[rows] = 1000 * mentions.value[rows] + mentions.value[rows + 1]
    mentions.resolution[rows] = mentions.resolution[rows + 1]
    return mentions.extend_over_next(rows)


def _join_fractions(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray:
    """`3/8 inch` and `1/4000 s` are fractions; `3/32GB` is two sizes; `1/2.3"` is a sensor format, not a length."""
    left, right = mentions[rows], mentions[rows + 1]
    top, bottom = left.value, right.value
    is_reduced = _is_one_of(bottom, _DENOMINATORS) & ((np.floor(top / 2) != top / 2) | (bottom == 3) | (bottom == 5))
    is_fraction = is_reduced | ((top == 1) & context.has_unit_name(right, "second"))
    is_fraction &= _is_bare_integer(left) & (top > 0) & (top < bottom) & ~context.has_family(right, *_DATA_FAMILIES)
    is_format = ~is_fraction & (top == 1) & (right.resolution < 1) & context.has_unit_name(right, "inch")
    mentions.set_flag(rows[is_format & (left.spelling_index < 0)] + 1, MentionFlag.AMBIGUOUS_UNIT)
    rows = drop_overlapping_pairs(rows[is_fraction])
    mentions.value[rows] /= mentions.value[rows + 1]
    mentions.resolution[rows] = 0
    mentions.set_flag(rows, MentionFlag.FRACTION)
    return mentions.extend_over_next(rows)


def _join_mixed_numbers(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray | None:
    """`1 1/2`, `1-1/2`, `3 and 1/2`."""
    rows = rows[mentions.flags[rows + 1] & MentionFlag.FRACTION.value != 0]
    if not len(rows):
        return None
    left = mentions[rows]
    is_spaced_dash = context.has_role(left.last_token + 1, TokenRole.DASH) & ~context.match_tokens(
        left, "# +DASH +NUMERAL|FRACTION"
    )
    rows = rows[
        _is_bare_integer(left) & (left.value < 1000) & ~is_spaced_dash & ~context.match_tokens(left, "NUMBER_SIGN +#")
    ]
    mentions.value[rows] += mentions.value[rows + 1]
    mentions.resolution[rows] = 0
    mentions.set_flag(rows, MentionFlag.FRACTION)
    return mentions.extend_over_next(rows)


def _skip_thread_pitches(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray | None:
    """The 20 in `1/4-20 x 2 in` counts threads, and the 10 in `10-24 x 1 in` is a gauge. Neither is a length."""
    rows = rows[_is_one_of(mentions.value[rows + 1], _THREADS_PER_INCH)]
    if not len(rows):
        return None
    left, right = mentions[rows], mentions[rows + 1]
    precedes_length = context.match_tokens(right, "# WORD? TIMES") | context.match_tokens(right, "# TIMES")
    has_inch_mark, is_bare = context.has_spelling(right, '"'), right.spelling_index < 0
    is_inches = context.has_unit_name(left, "inch")
    is_diameter = (left.has_flag(MentionFlag.FRACTION) & (is_inches | (left.spelling_index < 0))) & (left.value < 2)
    is_diameter &= is_bare | (has_inch_mark & ~is_inches)
    is_diameter |= is_inches & is_bare & precedes_length
    is_gauge = _is_bare_integer(left) & (left.value <= _MAX_SCREW_GAUGE) & (right.value >= _MIN_GAUGE_THREADS_PER_INCH)
    is_gauge &= (is_bare & precedes_length) | context.match_tokens(left, "NUMBER_SIGN #")
    diameters = rows[is_diameter]
    mentions.last_token[diameters] = mentions.last_token[diameters + 1]
    mentions.spelling_index[diameters] = np.maximum(left.spelling_index, right.spelling_index)[is_diameter]
    return np.concatenate([diameters + 1, rows[is_gauge], rows[is_gauge] + 1])


def _delete_bare_matches(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray:
    return rows[mentions.spelling_index[rows] < 0]


def _delete_number_word_parts(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray:
    """The last word of `one point five` or `a hundred and two` is not the value."""
    return rows[mentions.flags[rows] & MentionFlag.NUMBER_WORD.value != 0]


def _join_number_words(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray:
    """`twenty-four`, `treinta y dos`."""
    tens, ones = mentions.value[rows], mentions.value[rows + 1]
    are_words = mentions.flags[rows] & mentions.flags[rows + 1] & MentionFlag.NUMBER_WORD.value != 0
    rows = rows[are_words & (mentions.spelling_index[rows] < 0) & (tens >= 20) & (ones < 10)]
    mentions.value[rows] += mentions.value[rows + 1]
    return mentions.extend_over_next(rows)


def _apply_multipliers(context: ParserContext, mentions: Mentions, rows: IntArray) -> None:
    """`60k miles`, `1.5 million hours`, `2万mAh`. In `4K display` no unit follows, and the number stays as it is."""
    tokens, rows = context.tokens, rows[mentions.spelling_index[rows] < 0]
    scaled = mentions[rows]
    multiplier = scaled.last_token + 1
    scaled.last_token = multiplier + context.has_role(multiplier + 1, TokenRole.DOT | TokenRole.OF)
    scaled.end = tokens.end[multiplier]
    attach_units(context, scaled)
    initial = tokens.fold_characters(tokens.start[multiplier])
    is_valid = (scaled.spelling_index >= 0) | (initial >= _FIRST_CJK_CODE_POINT)
    is_thousands = (scaled.value < 1000) & (scaled.unit_token == multiplier + 1)
    is_valid &= (initial != ord("k")) | (is_thousands & ~context.has_unit_name(scaled, *_UNITS_NOT_AFTER_K))
    is_valid &= ~scaled.has_flag(MentionFlag.IN_IDENTIFIER | MentionFlag.PRICE)
    factor = context.words.find_values(tokens.token_hash[multiplier])
    scaled.value, scaled.resolution = np.round(scaled.value * factor, 6), scaled.resolution * factor
    scaled.secondary_value *= factor
    mentions[rows[is_valid]] = scaled[is_valid]


def _join_myriads(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray:
    """`1万5000mAh`. In `1万5毫安` the 5 may stand for 5000, so there is no value."""
    is_multiplied = context.has_role(mentions.last_token[rows], TokenRole.MULTIPLIER) & (
        mentions.spelling_index[rows] < 0
    )
    rows = rows[is_multiplied & (mentions.value[rows + 1] < mentions.resolution[rows])]
    rows = drop_overlapping_pairs(rows)
    mentions.value[rows] += np.where(mentions.value[rows + 1] < 10, np.nan, mentions.value[rows + 1])
    mentions.resolution[rows] = mentions.resolution[rows + 1]
    return mentions.extend_over_next(rows)


def _skip_tolerances(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray:
    """`900 ± 2 mm` is 900 mm. The percentage in `220 ± 10%` is relative, so it is not the unit of 220."""
    left, right = mentions[rows], mentions[rows + 1]
    is_percentage = context.has_family(right, "share")
    is_tolerance = ~left.has_flag(MentionFlag.IN_IDENTIFIER) & (is_percentage | (right.value < left.value))
    family = context.units.family_hash
    is_bare, is_comparable = left.spelling_index < 0, family[left.spelling_index] == family[right.spelling_index]
    is_tolerance &= (
        is_bare | is_percentage | is_comparable | (right.spelling_index < 0) | context.has_family(right, "length")
    )
    mentions.extend_over_next(rows[is_tolerance & is_bare & ~is_percentage])
    rows = rows[is_tolerance]
    mentions.last_token[rows] = mentions.last_token[rows + 1]
    return rows + 1


def _skip_asymmetric_tolerances(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray:
    """`20 +0.2/-0.1 mm` is 20 mm."""
    rows = rows[(rows + 2 < len(mentions)) & (mentions.value[rows + 1] < mentions.value[rows])]
    has_unit = mentions.spelling_index[rows] >= 0
    mentions.extend_over_next(rows[~has_unit] + 1)
    mentions.extend_over_next(rows[~has_unit])
    return np.concatenate([rows + 1, rows + 2])


NUMBER_RULES = [
    Rule("WORD +# +COMMA +NEXT", _join_comma_after_letter),
    Rule("# +NEXT", _join_apostrophe_decimals),
    Rule("# +EXPONENT +PLUS|DASH? +NEXT", _join_exponents),
    Rule("# CARET DASH? NEXT", _delete_powers),
    Rule("# ~NEXT", _join_thousands),
    Rule("# ~NEXT", _join_thousands),  # up to millions
    Rule("# +SLASH +NEXT", _join_fractions),
    Rule("# DASH|AND? NEXT", _join_mixed_numbers),
    Rule("# DOT? DASH NEXT", _skip_thread_pitches),
    Rule("NUMBER_SIGN DOT? # TIMES", _delete_bare_matches),  # the gauge in "#8 x 1 in"
    Rule("# DASH|AND? NUMBER_WORD", _join_number_words),
    Rule("NUMBER_WORD|MULTIPLIER +DASH? AND|POINT? #", _delete_number_word_parts),
    Rule("# MULTIPLIER", _apply_multipliers),
    Rule("# NEXT", _join_myriads),
    Rule("# OPENING_BRACKET? PLUS_MINUS NEXT", _skip_tolerances),
    Rule("# OPENING_BRACKET? PLUS SLASH? DASH NEXT", _skip_tolerances),
    Rule("# PLUS NEXT SLASH DASH NUMERAL", _skip_asymmetric_tolerances),
]
