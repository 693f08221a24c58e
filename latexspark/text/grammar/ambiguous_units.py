"""Letters and marks after a number that are often not units: `3 in stock`, `5800H`, `size 42L`, `205/55 R16 91V`.

Such a mention is not a quantity, but it remains a candidate, since a catalog's cells may show that it is one.
"""

import re
from collections.abc import Callable

import numpy as np

from latexspark.arrays.types import BoolArray
from latexspark.text.function_words import TokenRole
from latexspark.text.mentions import MentionFlag, Mentions, ParserContext, get_next
from latexspark.text.tokens import TokenKind

_WIFI_STANDARD = 802.11
_STEEL_GRADES = [304, 316, 904]
_INFANT_MONTHS = [3, 6, 9, 12, 18, 24]
_MIN_MODEL_NUMBER = 200
_MIN_YEAR, _MAX_YEAR = 1900, 2100
_MIN_SHOE_SIZE, _MAX_SHOE_SIZE, _MIN_CHEST_SIZE, _MAX_CHEST_SIZE = 4, 16, 24, 60

# In these patterns, @ stands for the mention.
_STEEL = re.compile(
    r"steel|stainless|stahl|acier|acero|acciaio|inox|aço|staal|stal|стал|钢|鋼|\b(?:sus|aisi|ss|grade)\b", re.I
)
_CAPACITY = re.compile(r"capaci|volum|fridge|freezer|refrig|frigo|kühl|tank|boot\b", re.I)
_LENGTH = re.compile(r"\b(?:long|length|cable|cord|lead|wire|hose|rope|roll|reel|strip|line|range|depth|water)", re.I)
_CABLE = re.compile(r"\b(?:long|length|cable(?! ties?\b)|cord|hose)\b", re.I)
_MILLIONS = re.compile(
    r"@ ?(?:\w+ )?(?:cache|colou?rs?|pixels?|views|clicks|cycles|keystrokes|ram|dots|hours|hrs)\b", re.I
)
_LIGHT = re.compile(r"\b(?:uv|ir|led|laser|light|wavelength|infrared|process)", re.I)
_TYRE = re.compile(
    r"(?:\d\d/\d\d\d? ?[-BD] ?|\d ?Z?RF? ?|\d\.\d\d-)\d\d?(?:[.,]5)?(?:C|LT)?(?: +[A-Z/]{2,3})* +\(?(?:\d+/)?@"
)
_OIL_GRADE = re.compile(r"@[- ](?:20|30|40|50|60|90|140)(?![.,]?\d| ?(?:W|V|Hz|lm|cm|mm)\b)")
_TROUSER_SIZE = re.compile(r"@ ?[/x×]? ?[2-4]\d ?[LW]\b|\b[2-5]\d ?[LW] ?[/x×]? ?@")
_YEAR = re.compile(r"\b(?:в|с|до|на|от) @\.|@\.? ?в\b", re.I)


def flag_ambiguous_units(context: ParserContext, mentions: Mentions) -> None:
    rows = (mentions.spelling_index >= 0).nonzero()[0]
    if not len(rows):
        return
    # These two need the next mention, which may have no unit.
    is_next_bare = get_next(mentions.spelling_index) < 0
    runs_on = (context.match_tokens(mentions, "# +NUMERAL") & is_next_bare)[rows]
    precedes_one = (context.match_tokens(mentions, "# DASH? NEXT") & is_next_bare & (get_next(mentions.value) == 1))[
        rows
    ]

    quantities = mentions[rows]
    is_preposition = context.has_role(quantities.unit_token, TokenRole.IN | TokenRole.PREPOSITION)
    is_ambiguous = _is_in_code(context, quantities, runs_on) | (
        is_preposition & precedes_one & (quantities.resolution == 1)
    )
    for surface_forms, test in _TESTS.items():
        tested = context.has_spelling(quantities, *surface_forms).nonzero()[0]
        if len(tested):
            is_ambiguous[tested] |= test(context, quantities[tested])
    mentions.set_flag(rows[is_ambiguous], MentionFlag.AMBIGUOUS_UNIT)


def _is_in_code(context: ParserContext, mentions: Mentions, runs_on: BoolArray) -> BoolArray:
    """`X100V`, `1165G7`, `3 CL10`, `1 M.2 slot`, `802.11g`."""
    tokens, unit_token = context.tokens, mentions.unit_token
    is_short, is_word = mentions.end - tokens.start[unit_token] == 1, tokens.kind[unit_token] == TokenKind.WORD
    is_letter, is_spaced = is_short & is_word, ~tokens.is_adjacent[unit_token]
    is_identifier = mentions.has_flag(MentionFlag.IN_IDENTIFIER) & ~context.has_role(
        mentions.first_token - 1, TokenRole.AXIS
    )
    is_hyphenated = context.match_tokens(mentions, "# +DASH|DOT|APOSTROPHE +WORD|NUMERAL|SIGN")
    return (
        (is_short & (is_identifier | mentions.has_flag(MentionFlag.NUMBER_WORD)))
        | (runs_on & is_word & (is_spaced | (is_letter & ~context.has_spelling(mentions, "m", "h"))))
        | (is_letter & ((is_spaced & is_hyphenated) | (mentions.value == _WIFI_STANDARD)))
    )


def _is_uppercase(context: ParserContext, mentions: Mentions) -> BoolArray:
    return context.tokens.is_uppercase(context.tokens.start[mentions.unit_token])


def _is_adjacent(context: ParserContext, mentions: Mentions) -> BoolArray:
    return context.tokens.is_adjacent[mentions.unit_token]


def _is_between(mentions: Mentions, low: float, high: float) -> BoolArray:
    return (mentions.value >= low) & (mentions.value <= high)


def _is_trade_size(context: ParserContext, mentions: Mentions) -> BoolArray:
    """A width or length letter of a garment or shoe, or the speed symbol of a tyre."""
    is_uppercase = _is_uppercase(context, mentions)
    is_shoe = _is_between(mentions, _MIN_SHOE_SIZE, _MAX_SHOE_SIZE) & context.has_spelling(mentions, "m", "W")
    is_garment = _is_between(mentions, _MIN_CHEST_SIZE, _MAX_CHEST_SIZE) & (mentions.resolution == 1)
    is_labelled = context.match_tokens(mentions, "GARMENT_SIZE COLON|DOT|DASH? #")
    is_size = (is_shoe | is_garment) & (is_labelled | context.match_tokens(mentions, "# GARMENT_SIZE"))
    is_paired = context.match_tokens(mentions, "# SLASH|TIMES? NUMERAL AXIS") | context.match_tokens(
        mentions, "NUMERAL AXIS SLASH|TIMES? #"
    )
    is_size |= context.match_text(
        mentions, is_garment & is_paired & context.has_spelling(mentions, "L", "W"), _TROUSER_SIZE
    )
    follows_number = context.match_tokens(mentions, "NUMERAL WORD* SLASH|OPENING_BRACKET? #")
    may_be_tyre = follows_number & is_uppercase & _is_between(mentions, 20, 180)
    return (is_size & is_uppercase) | context.match_text(mentions, may_be_tyre, _TYRE)


def _is_network_generation(context: ParserContext, mentions: Mentions) -> BoolArray:
    """`4G`, `2.4G`."""
    return _is_uppercase(context, mentions) & (mentions.value < 7)


def _is_model_suffix_m(context: ParserContext, mentions: Mentions) -> BoolArray:
    """`GTX 960M`, the brand `3M`, `6M cache`, and `12M` for twelve months."""
    is_suffix = _is_uppercase(context, mentions) & _is_adjacent(context, mentions)
    is_whole = is_suffix & (mentions.resolution == 1)
    is_model = is_whole & (mentions.value >= _MIN_MODEL_NUMBER) & (mentions.value % 50 != 0)
    needs_evidence = is_whole & ((mentions.value >= _MIN_MODEL_NUMBER) | np.isin(mentions.value, _INFANT_MONTHS))
    is_brand = mentions.value == 3
    is_length = context.match_text(mentions, needs_evidence & ~is_model & ~is_brand, _LENGTH)
    is_length |= context.match_text(mentions, needs_evidence & is_brand, _CABLE)
    needs_evidence |= is_suffix & context.match_tokens(mentions, "# +NUMERAL")
    return (needs_evidence & ~is_length) | context.match_text(mentions, is_suffix & ~is_model, _MILLIONS)


def _is_model_suffix_h(context: ParserContext, mentions: Mentions) -> BoolArray:
    """`5800H` is a processor, and `25000H` a lifetime."""
    return _is_uppercase(context, mentions) & (mentions.value >= _MIN_MODEL_NUMBER) & (mentions.value % 1000 != 0)


def _is_clock_time(context: ParserContext, mentions: Mentions) -> BoolArray:
    """`1:30 h` is not 30 hours."""
    return context.match_tokens(mentions, "NUMERAL +COLON +#")


def _is_plural(context: ParserContext, mentions: Mentions) -> BoolArray:
    """`80s`, `5S`."""
    is_decade = (mentions.value % 10 == 0) & ((mentions.value > 60) | (mentions.value == 0))
    return _is_uppercase(context, mentions) | (is_decade & (mentions.resolution == 1) & _is_adjacent(context, mentions))


def _is_steel_grade(context: ParserContext, mentions: Mentions) -> BoolArray:
    """`316L stainless steel`, but not `fridge, 316 L`."""
    is_grade = np.isin(mentions.value, _STEEL_GRADES)
    is_capacity = ~_is_adjacent(context, mentions) | context.match_text(mentions, is_grade, _CAPACITY)
    return is_grade & (~is_capacity | context.match_text(mentions, is_grade, _STEEL))


def _is_oil_grade(context: ParserContext, mentions: Mentions) -> BoolArray:
    """`5W-30`."""
    may_be_grade = context.match_tokens(mentions, "# +DASH? NUMERAL") & _is_adjacent(context, mentions)
    return context.match_text(mentions, may_be_grade & (mentions.value % 5 == 0) & (mentions.value <= 85), _OIL_GRADE)


def _is_wavelength(context: ParserContext, mentions: Mentions) -> BoolArray:
    """`365NM UV LIGHT` and `ST4000NM0023` are not torques."""
    is_code = mentions.has_flag(MentionFlag.IN_IDENTIFIER) | context.match_tokens(mentions, "# +NUMERAL")
    return is_code | context.match_text(mentions, ~is_code, _LIGHT)


def _is_lowercase_word(context: ParserContext, mentions: Mentions) -> BoolArray:
    return ~_is_adjacent(context, mentions) & ~_is_uppercase(context, mentions)


def _is_foreign_word(context: ParserContext, mentions: Mentions) -> BoolArray:
    """These are units in one language and words in another."""
    return ~_is_adjacent(context, mentions) & (mentions.resolution == 1)


def _is_local_preposition(context: ParserContext, mentions: Mentions) -> BoolArray:
    """`5 в упаковке`, `2 w zestawie`."""
    is_preposition = context.has_role(mentions.unit_token, TokenRole.PREPOSITION)
    return is_preposition & _is_lowercase_word(context, mentions) & context.match_tokens(mentions, "# WORD")


def _is_name_after_year(context: ParserContext, mentions: Mentions) -> BoolArray:
    """`2021 HP laptop`."""
    return ~_is_adjacent(context, mentions) & (mentions.value > _MIN_YEAR)


def _is_calendar_year(context: ParserContext, mentions: Mentions) -> BoolArray:
    """`2025 г.` and `2025年`. The Russian abbreviation is also that of grams."""
    is_year = _is_between(mentions, _MIN_YEAR, _MAX_YEAR) & (mentions.resolution == 1)
    may_be_weight = is_year & context.has_family(mentions, "mass") & (mentions.value % 50 == 0)
    return (is_year & ~may_be_weight) | context.match_text(mentions, may_be_weight, _YEAR)


def _is_possessive(context: ParserContext, mentions: Mentions) -> BoolArray:
    """`80's`."""
    return context.match_tokens(mentions, "# +WORD") & ~context.match_tokens(mentions, "# TIMES|AXIS")


def _is_height_in_feet(context: ParserContext, mentions: Mentions) -> BoolArray:
    """`6ft2` is not an area."""
    return _is_adjacent(context, mentions) & _is_between(mentions, 4, 7)


def _is_preposition_in(context: ParserContext, mentions: Mentions) -> BoolArray:
    """`3 in stock`, `number 1 in sales`, `2019 in Italy`."""
    precedes_word = context.match_tokens(mentions, "# WORD") & ~context.match_tokens(mentions, "# TIMES|AXIS")
    is_prose = context.match_tokens(mentions, "RANK #") | context.match_tokens(mentions, "# DETERMINER")
    is_prose = (mentions.resolution == 1) & precedes_word & (is_prose | (mentions.value > 999))
    is_word = ~_is_adjacent(context, mentions) & (is_prose | (context.locale.language != "en"))
    return is_word | mentions.has_flag(MentionFlag.NUMBER_WORD)


_TESTS: dict[tuple[str, ...], Callable[[ParserContext, Mentions], BoolArray]] = {
    ("W", "L", "m", "A", "s", "h", "g", "J", "V"): _is_trade_size,
    ("g",): _is_network_generation,
    ("m",): _is_model_suffix_m,
    ("h",): _is_model_suffix_h,
    ("h", "hr", "hrs", "hours", "min", "minutes"): _is_clock_time,
    ("s",): _is_plural,
    ("L",): _is_steel_grade,
    ("W",): _is_oil_grade,
    ("NM",): _is_wavelength,
    ("A", "J"): _is_lowercase_word,
    ("ha", "ac", "mi", "ct", "pt", "pi"): _is_foreign_word,
    ("в", "В", "с", "V", "s", "W"): _is_local_preposition,
    ("hp", "cv", "PS", "ch", "VA"): _is_name_after_year,
    ("г", "г.", "год", "года", "році", "рік", "年", "년"): _is_calendar_year,
    ("'",): _is_possessive,
    ("ft2", "ft3"): _is_height_in_feet,
    ("in",): _is_preposition_in,
}
