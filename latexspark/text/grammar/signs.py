"""The signs of temperatures and of the other `SIGNED_FAMILIES`. A dash before a weight or a size is punctuation."""

import re

import numpy as np

from latexspark.arrays.types import BoolArray, IntArray
from latexspark.text.function_words import TokenRole
from latexspark.text.mentions import MentionFlag, Mentions, ParserContext, get_next
from latexspark.text.tokens import TokenKind
from latexspark.text.unit_table import SIGNED_FAMILIES

# The @ stands for the mention. "Plus or minus", "au moins" and "al menos" are not signs.
_MINUS_WORDS = re.compile(
    r"(?:\b(?<!\b(?:or|ou|au|al|lo) )(?<!\bo )(?:minus|negative|moins|menos|meno|минус|мінус|eksi)"
    r"|零下|氷点下|マイナス|영하|\N{MINUS SIGN}) ?@"
    r"|@ (?:below (?:zero|freezing)|unter null|sous zéro|bajo cero|sotto ?zero|abaixo de zero|ниже нуля|мороза)",
    re.IGNORECASE,
)


def apply_signs(context: ParserContext, mentions: Mentions) -> None:
    is_signed = context.has_family(mentions, *SIGNED_FAMILIES)
    if not is_signed.any():
        return
    starts_range = context.match_tokens(mentions, "# TO|DASH|SLASH|DOT DOT* PLUS|DASH? NEXT") & get_next(is_signed)
    _share_scales(context, mentions, starts_range.nonzero()[0])
    starts_range &= mentions.spelling_index < 0  # the first number of "-10 to 40 °C" has no unit yet
    rows = (is_signed | starts_range).nonzero()[0]
    tokens, signed = context.tokens, mentions[rows]
    signed.spelling_index = mentions.spelling_index[rows + starts_range[rows]]
    sign, is_temperature = signed.first_token - 1, context.has_family(signed, "temperature")

    has_dash = context.match_tokens(signed, "DASH +#") | (is_temperature & context.match_tokens(signed, "TO DASH #"))
    follows_mention = (mentions.last_token[rows - 1] == sign - 1) & (rows > 0)
    is_rising = (is_signed | starts_range)[rows - 1] & (mentions.value[rows - 1] < signed.value)
    is_range_dash = follows_mention & (tokens.is_adjacent[sign] | is_rising)  # "20°C-30°C", "20 -30 °C"
    is_hyphen = context.match_tokens(signed, "WORD|NUMERAL +DASH #") & ~context.has_role(sign - 1, TokenRole.TO)
    is_hyphen &= tokens.code_points[tokens.start[sign]] != ord("\N{MINUS SIGN}")
    has_minus = has_dash & ~is_range_dash & ~is_hyphen & ~_is_bullet(context, signed)
    may_have_word = context.has_family(signed, "temperature", "angle") & ~has_dash & ~follows_mention
    negative_rows = rows[has_minus | context.match_text(signed, may_have_word, _MINUS_WORDS)]
    mentions.value[negative_rows] *= -1
    mentions.secondary_value[negative_rows] *= -1

    has_sign = has_minus | (context.match_tokens(signed, "PLUS +#") & is_temperature)
    mentions.start[rows[has_sign]] = np.minimum(signed.start, tokens.start[sign])[has_sign]
    # In "Freezer-18°C" and "Kettle-100°C" a sign cannot be told from a hyphen.
    is_unknown = has_dash & is_hyphen & ~is_range_dash & is_temperature & (tokens.kind[sign - 1] == TokenKind.WORD)
    mentions.set_flag(rows[is_unknown], MentionFlag.AMBIGUOUS_UNIT)


def _share_scales(context: ParserContext, mentions: Mentions, rows: IntArray) -> None:
    """The first number of `20° to 60 °C` is not an angle."""
    is_angle, is_temperature = (context.units.compute_mask("family", family) for family in ("angle", "temperature"))
    rows = rows[is_angle[mentions.spelling_index[rows]] & is_temperature[mentions.spelling_index[rows + 1]]]
    mentions.spelling_index[rows] = mentions.spelling_index[rows + 1]


def _is_bullet(context: ParserContext, mentions: Mentions) -> BoolArray:
    """The dash in `-95% cotton` or `-360° rotation` starts a list item."""
    starts_item = context.match_tokens(mentions, "LINE_BREAK|BOUNDARY|DOT DASH # WORD")
    is_percentage = context.has_family(mentions, "share") & (starts_item | (mentions.value >= 100))
    return is_percentage | (context.has_family(mentions, "angle") & (starts_item | (mentions.value >= 180)))
