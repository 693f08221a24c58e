"""Groups of numbers: `40 x 30 cm`, `6 x 330 ml`, `10-15 kg`, `128, 256 or 512 GB`.

A link is a flag on a mention that connects it to the next one. Linked mentions form a group, which shares a unit.
"""

import numpy as np

from latexspark.arrays.types import BoolArray, IntArray
from latexspark.text.function_words import TokenRole
from latexspark.text.mentions import MentionFlag, Mentions, ParserContext, get_next, get_previous
from latexspark.text.tokens import TokenKind
from latexspark.text.units import NO_UNIT

_MAX_SIZE_RATIO = 2.5  # "8GB/16GB" offers a choice; "8GB/128GB" is two attributes
_MIN_SIZE_BELOW_TERABYTE = 480
_MAX_PACK_SIZE = 1e9
_AXIS_LABEL = "AXIS|OPENING_BRACKET|CLOSING_BRACKET|DOT|COLON*"  # as in `12" (W) x (H) 30"`
_TIMES_PATTERN = f"# {_AXIS_LABEL} TIMES {_AXIS_LABEL} NEXT"


def parse_quantity_groups(context: ParserContext, mentions: Mentions) -> None:
    """Flag the dimensions, multipacks, ranges and lists among `mentions`, and share their units."""
    for pattern, parse_group in (
        (_TIMES_PATTERN, _parse_products),
        ("# COMMA|DOT* DASH|TO? DASH|PLUS? NEXT", _parse_ranges),
        ("# DOT? OR|AND|COMMA|SLASH OR|AND? DASH|PLUS? NEXT", _parse_lists),
    ):
        rows = _get_members(context.match_tokens(mentions, pattern)).nonzero()[0]
        if len(rows):
            members = mentions[rows]
            parse_group(context, members)
            mentions[rows] = members
    _parse_pack_sizes(context, mentions)


def _get_members(links: BoolArray) -> BoolArray:
    return links | get_previous(links)


def _find_group_bounds(links: BoolArray) -> tuple[IntArray, IntArray]:
    """Return the first and the last row of each mention's group."""
    is_first = ~get_previous(links)
    group_index = is_first.cumsum() - 1
    return is_first.nonzero()[0][group_index], (~links).nonzero()[0][group_index]


def _count_in_group(links: BoolArray, row_mask: BoolArray) -> IntArray:
    first_row, last_row = _find_group_bounds(links)
    cumulative_count = row_mask.cumsum()
    return cumulative_count[last_row] - cumulative_count[first_row] + row_mask[first_row]


def _share_unit(mentions: Mentions, links: BoolArray, source_row: IntArray) -> None:
    has_unit = mentions.has_unit
    is_target = _get_members(links) & ~has_unit & has_unit[source_row]
    rows = (is_target & ~mentions.has_flag(MentionFlag.PACK_SIZE | MentionFlag.PRICE)).nonzero()[0]
    mentions.spelling_index[rows] = mentions.spelling_index[source_row[rows]]
    mentions.flags[rows] = mentions.flags[rows] & ~MentionFlag.AMBIGUOUS_UNIT.value | MentionFlag.SHARED_UNIT.value


def _find_links(context: ParserContext, mentions: Mentions, connector: str) -> BoolArray:
    """Return whether `connector`, a token pattern, and at most a sign separate each mention from the next."""
    has_sign = get_next(mentions.start < context.tokens.start[mentions.first_token])
    is_linked = context.match_tokens(mentions, f"# {connector} NEXT")
    is_linked |= has_sign & context.match_tokens(mentions, f"# {connector} DASH|PLUS NEXT")
    return is_linked & ~mentions.has_flag(MentionFlag.IN_IDENTIFIER)


def _parse_products(context: ParserContext, mentions: Mentions) -> None:
    """Numbers joined by `x` are dimensions, or a count and an amount."""
    tokens, is_identifier = context.tokens, mentions.has_flag(MentionFlag.IN_IDENTIFIER)
    links = context.match_tokens(mentions, _TIMES_PATTERN) & ~mentions.has_flag(MentionFlag.NUMBER_WORD)
    links &= ~is_identifier | context.has_role(mentions.first_token - 1, TokenRole.AXIS)

    # In "13w x 4d x 7h" there are no watts or hours, and the unit may follow the last letter.
    has_axis_letter = context.has_role(mentions.unit_token, TokenRole.AXIS) & _get_members(links)
    if has_axis_letter.any():
        has_axis = has_axis_letter | context.has_role(mentions.last_token + 1, TokenRole.AXIS)
        rows = (has_axis_letter & (_count_in_group(links, has_axis) > 1)).nonzero()[0]
        letter = mentions.unit_token[rows]
        spelling_index, token_count, end = context.units.match_spellings(tokens, letter + 1)
        mentions.spelling_index[rows] = spelling_index
        mentions.last_token[rows] = np.where(spelling_index >= 0, letter + token_count, letter - 1)
        mentions.end[rows] = np.where(spelling_index >= 0, end, tokens.end[letter - 1])

    has_unit, is_first = mentions.has_unit, links & ~get_previous(links)
    is_amount = has_unit & ~context.has_family(mentions, "length", "pixels", "pixel density")
    is_count = ~has_unit & (mentions.resolution == 1) & (mentions.value > 0) & ~is_identifier
    # "5 x 2.5-inch" are dimensions and "2x 3m" is a multipack: a count is written closer to its x.
    is_sign_attached = tokens.is_adjacent[mentions.last_token + 1] & ~get_next(tokens.is_adjacent[mentions.first_token])
    is_pair = is_first & ~get_next(links)
    is_count_first = is_first & is_count & (get_next(is_amount) | (is_pair & is_sign_attached & get_next(has_unit)))
    is_count_last = is_pair & is_amount & get_next(is_count)
    for link_mask, count_offset in ((is_count_first, 0), (is_count_last, 1)):
        rows = link_mask.nonzero()[0]
        count_rows, amount_rows = rows + count_offset, rows + 1 - count_offset
        mentions.set_flag(count_rows, MentionFlag.PACK_SIZE)
        mentions.set_flag(amount_rows, MentionFlag.MULTIPLIED)
        mentions.pack_size[amount_rows] = np.minimum(mentions.value[count_rows], _MAX_PACK_SIZE)

    links &= ~(is_count_first | is_count_last | is_amount | get_next(is_amount))
    (first_row, last_row), rows = _find_group_bounds(links), _get_members(links).nonzero()[0]
    mentions.flags[rows] = mentions.flags[rows] & ~MentionFlag.IN_IDENTIFIER.value | MentionFlag.DIMENSION.value
    mentions.dimension_position[rows] = rows - first_row[rows] + 1
    mentions.dimension_count[rows] = last_row[rows] - first_row[rows] + 1
    _share_unit(mentions, links, last_row)
    _share_unit(mentions, links, first_row)


def _has_next_unit_or_none(context: ParserContext, mentions: Mentions) -> BoolArray:
    unit_hash = context.units.unit_hash[np.where(mentions.has_unit, mentions.spelling_index, NO_UNIT)]
    return (unit_hash == get_next(unit_hash)) | (mentions.spelling_index < 0)


def _parse_ranges(context: ParserContext, mentions: Mentions) -> None:
    tokens, is_bare, before = context.tokens, ~mentions.has_unit, mentions.first_token - 1
    has_leading_unit = (
        ~is_bare & (mentions.last_token < mentions.unit_token) & ~mentions.has_flag(MentionFlag.SHARED_UNIT)
    )
    has_leading_unit &= get_next(mentions.spelling_index) < 0  # "cm 10-20"
    is_rising = (mentions.value < get_next(mentions.value)) & (
        _has_next_unit_or_none(context, mentions) | has_leading_unit
    )
    has_dash = is_rising & _find_links(context, mentions, "COMMA|DOT? DASH")
    has_word = is_rising & (
        _find_links(context, mentions, "COMMA|DOT? TO") | _find_links(context, mentions, "DOT +DOT DOT?")
    )
    # The dashes of a title separate its items: "Windows 10 - 16 GB", "8GB-256GB".
    starts_phrase = (tokens.kind[before] != TokenKind.WORD) | context.has_role(before, TokenRole.FROM)
    is_tight = tokens.is_adjacent[mentions.last_token + 1] & get_next(tokens.is_adjacent[mentions.first_token])
    is_range = (
        has_dash & (is_tight | (starts_phrase & is_bare)) & ~get_next(context.has_family(mentions, "data", "bits"))
    )
    is_range &= ~(context.match_tokens(mentions, "DASH +#") & (mentions.value >= 0))
    links = (is_range | has_word) & (~get_next(is_bare) | is_bare | has_leading_unit)
    mentions.set_flag(_get_members(has_dash), MentionFlag.DASH_SEPARATED)
    mentions.set_flag(_get_members(links), MentionFlag.RANGE)
    for source_row in reversed(_find_group_bounds(links)):
        _share_unit(mentions, links, source_row)


def _parse_lists(context: ParserContext, mentions: Mentions) -> None:
    value, next_value, is_bare = mentions.value, get_next(mentions.value), ~mentions.has_unit
    has_or, has_and, has_comma, has_slash = (
        _find_links(context, mentions, connector)
        for connector in ("COMMA|DOT? OR", "COMMA|DOT? AND", "DOT? COMMA", "COMMA|DOT? SLASH")
    )
    has_tight_slash = has_slash & context.tokens.is_adjacent[mentions.last_token + 1]
    mentions.set_flag(_get_members(has_slash), MentionFlag.SLASH_SEPARATED)

    is_single = mentions.dimension_count == 0
    is_comparable = _has_next_unit_or_none(context, mentions) & is_single & get_next(is_single)
    precedes_next_size = is_comparable & (value < next_value) & (next_value <= _MAX_SIZE_RATIO * value)
    is_data = context.has_family(mentions, "data")
    precedes_terabyte = is_data & get_next(is_data) & ~is_bare & ~is_comparable
    precedes_terabyte &= (value >= _MIN_SIZE_BELOW_TERABYTE) & (next_value == 1)
    is_either = has_or & ((is_comparable & (value != next_value)) | precedes_terabyte)
    links = is_either | (precedes_next_size & (has_and | has_comma | has_slash))
    links |= precedes_terabyte & (has_slash | (get_previous(links) & (has_and | has_comma)))
    # Only two numbers with a comma or "and" between them are usually two attributes: "Windows 10, 16 GB".
    is_explicit = is_either | has_tight_slash | ((has_slash | has_and) & ~is_bare)
    links &= is_explicit | (_count_in_group(links, links) > 1)
    mentions.set_flag(_get_members(links), MentionFlag.ALTERNATIVE)
    links |= has_tight_slash & is_bare & is_comparable
    _share_unit(mentions, links, _find_group_bounds(links)[1])


def _parse_pack_sizes(context: ParserContext, mentions: Mentions) -> None:
    """`pack of 6`, `6-pack`, `10/Box`, `50 sheets per pack`. A text's only pack size applies to all its amounts."""
    is_pack_size = context.has_role(mentions.unit_token, TokenRole.PACK)
    for pattern in ("PACK OF|TIMES #", "# PER PACK", "# +DASH? WORD|SIGN|NUMERAL|IDEOGRAPH PER PACK"):
        is_pack_size |= context.match_tokens(mentions, pattern)
    if not is_pack_size.any():
        return
    has_unit = mentions.has_unit
    is_pack_size &= (mentions.resolution == 1) & (mentions.value > 0) & ~has_unit
    rows = (is_pack_size & ~mentions.has_flag(MentionFlag.IN_IDENTIFIER | MentionFlag.DIMENSION)).nonzero()[0]
    mentions.set_flag(rows, MentionFlag.PACK_SIZE)

    text_index, text_count = context.tokens.find_text_indices(mentions.first_token), len(context.tokens.text_start)
    smallest, largest = np.full(text_count, np.inf), np.zeros(text_count)
    np.minimum.at(smallest, text_index[rows], mentions.value[rows])
    np.maximum.at(largest, text_index[rows], mentions.value[rows])
    is_packed = (smallest == largest)[text_index] & has_unit & ~mentions.has_flag(MentionFlag.MULTIPLIED)
    mentions.pack_size[is_packed] = np.minimum(largest[text_index[is_packed]], _MAX_PACK_SIZE)
