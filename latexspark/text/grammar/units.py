"""Units that follow their number: `5 kg`, `5 ft 3 in`; and what only looks like one: `$5 lb`, `50 kg/m³`."""

import numpy as np

from latexspark.arrays.types import IntArray
from latexspark.text import unit_table
from latexspark.text.function_words import TokenRole
from latexspark.text.mentions import MentionFlag, Mentions, ParserContext, Rule
from latexspark.text.tokens import TokenKind
from latexspark.text.units import Unit, compute_conversion

_MAX_HEIGHT_IN_FEET = 7
_REFERENCE_PERIODS = {"hour": (24, 1000), "kilometer": (100,)}  # "20 l/24 h", "5 l/100 km"


def attach_units(context: ParserContext, mentions: Mentions) -> None:
    """Extend each mention over the unit that follows it."""
    tokens = context.tokens
    mentions.unit_token = mentions.last_token + 1 + context.match_tokens(mentions, "# +DASH +WORD")  # "15.6-inch"
    spelling_index, token_count, end = context.units.match_spellings(tokens, mentions.unit_token)
    rows = (spelling_index >= 0).nonzero()[0]
    unit_token, token_count = mentions.unit_token[rows], token_count[rows]
    is_word = context.has_role(unit_token, TokenRole.TO) & (token_count == 1) & ~tokens.is_adjacent[unit_token]
    is_unit = ~is_word | tokens.is_uppercase(tokens.start[unit_token])  # "da 22 a 65 mm" has no amperes
    rows, unit_token, last_token = rows[is_unit], unit_token[is_unit], (unit_token + token_count - 1)[is_unit]
    # "Fl. Oz." ends with a dot because it contains one.
    has_dots = context.has_role(unit_token + 1, TokenRole.DOT) & context.has_role(last_token + 1, TokenRole.DOT)
    has_dots &= last_token > unit_token
    mentions.spelling_index[rows], mentions.last_token[rows] = spelling_index[rows], last_token + has_dots
    mentions.end[rows] = np.where(has_dots, tokens.end[last_token + 1], end[rows])


def _flag_prices(context: ParserContext, mentions: Mentions, rows: IntArray) -> None:
    """`$4.99 lb` is a price. In `17,98 € 500 g` the currency belongs to the previous number."""
    mentions.set_flag(rows, MentionFlag.PRICE)
    prices = mentions[rows]
    is_own_currency = ~context.match_tokens(prices, "NUMERAL CURRENCY ~#")
    mentions.remove_units(rows[is_own_currency & (prices.spelling_index >= 0)], context.tokens)


def _flag_trailing_prices(context: ParserContext, mentions: Mentions, rows: IntArray) -> None:
    """`12 €/kg` is a price. In `750 $12.99` the currency belongs to the next number."""
    after = mentions.last_token[rows] + 2
    is_own_currency = ~context.tokens.is_adjacent[after] | context.has_role(after, TokenRole.SLASH)
    mentions.set_flag(rows[is_own_currency & (mentions.spelling_index[rows] < 0)], MentionFlag.PRICE)


def _flag_reference_amounts(context: ParserContext, mentions: Mentions, rows: IntArray) -> None:
    mentions.set_flag(rows, MentionFlag.REFERENCE_AMOUNT)


def _parse_rates(context: ParserContext, mentions: Mentions, rows: IntArray) -> None:
    """`50 kg/m³` is not a mass, nor `20 litres per day` a volume. `5 kg/bag` and `30 cm / H 40 cm` are."""
    tokens, units = context.tokens, context.units
    # A sensitivity in dB/mW is a sound level at a reference power.
    rows = rows[~units.compute_mask("family", "", "sound level")[mentions.spelling_index[rows]]]
    if not len(rows):
        return
    denominator = mentions.last_token[rows] + 2
    spelling_index, token_count, end = units.match_spellings(tokens, denominator)
    after = denominator + np.maximum(token_count, 1)
    is_tight = tokens.is_adjacent[denominator - 1] & tokens.is_adjacent[denominator]
    is_letter = tokens.end[denominator] - tokens.start[denominator] == 1
    is_word = context.has_role(denominator, TokenRole.IN | TokenRole.AXIS)
    is_word |= is_letter & tokens.is_uppercase(tokens.start[denominator])
    is_rate = (spelling_index >= 0) & (is_tight | ~is_word | (token_count > 1))
    is_rate |= context.has_role(denominator, TokenRole.DENOMINATOR) & (is_tight | ~is_letter)
    is_label = context.has_role(after, TokenRole.COLON | TokenRole.APOSTROPHE)
    is_label |= tokens.kind[after] == TokenKind.NUMERAL
    is_rate &= ~(is_label & (context.has_role(denominator, TokenRole.AXIS) | ~is_tight))

    rows, pairs = rows[is_rate], zip(mentions.spelling_index[rows[is_rate]], spelling_index[is_rate], strict=True)
    rate_index = np.array([units.find_quotient(*pair) for pair in pairs], np.int64)
    mentions.spelling_index[rows], mentions.end[rows] = rate_index, end[is_rate]
    mentions.last_token[rows] = after[is_rate] - 1
    mentions.remove_units(rows[rate_index < 0], tokens)


def _remove_period_rates(context: ParserContext, mentions: Mentions, rows: IntArray) -> None:
    """`20 l/24 h` and `5 l/100 km` are rates."""
    rows = rows[context.units.compute_mask("family", "volume", "energy", "mass")[mentions.spelling_index[rows]]]
    for unit_name, periods in _REFERENCE_PERIODS.items() if len(rows) else ():
        is_rate = context.units.compute_mask("unit_name", unit_name)[mentions.spelling_index[rows + 1]]
        rates = rows[is_rate & np.isin(mentions.value[rows + 1], periods)]
        mentions.remove_units(np.concatenate([rates, rates + 1]), context.tokens)


def _remove_product_factors(context: ParserContext, mentions: Mentions, rows: IntArray) -> None:
    """`12 kg·cm` and `80 oz-in` are torques."""
    is_mass, is_length = (context.units.compute_mask("family", family) for family in ("mass", "length"))
    rows = rows[(is_mass | is_length)[mentions.spelling_index[rows]]]
    if len(rows):
        first, factor = mentions.spelling_index[rows], mentions.last_token[rows] + 2
        second, token_count, _ = context.units.match_spellings(context.tokens, factor)
        is_product = (is_mass[first] & is_length[second]) | (is_length[first] & is_mass[second])
        after = factor + token_count
        is_product &= ~context.tokens.is_adjacent[after] | (context.tokens.kind[after] == TokenKind.SIGN)
        mentions.remove_units(rows[is_product], context.tokens)


def _join_compounds(context: ParserContext, mentions: Mentions, rows: IntArray) -> IntArray | None:
    """`5 ft 3 in`, `5'3`, `2 lbs, 10 oz` and `1h30` are one quantity each, in the smaller unit."""
    tokens, units = context.tokens, context.units
    rows = rows[units.compute_mask("unit_name", *unit_table.COMPOUNDS)[mentions.spelling_index[rows]]]
    if not len(rows):
        return None
    left, right = mentions[rows], mentions[rows + 1]
    is_feet = context.has_unit_name(left, "foot")
    is_possible = left.has_unit & (left.resolution == 1)
    # After a comma or a dash, other pairs of units are more often separate quantities.
    is_height = is_feet & (left.value <= _MAX_HEIGHT_IN_FEET) & (right.resolution == 1)
    has_comma, has_dash = (context.has_role(right.first_token - 1, role) for role in (TokenRole.COMMA, TokenRole.DASH))
    is_possible &= ~has_comma | is_height | context.has_unit_name(left, "pound", "hour")
    is_possible &= ~has_dash | (context.has_spelling(left, "'") & tokens.is_adjacent[right.first_token])
    is_implied = (right.first_token == left.last_token + 1) & tokens.is_adjacent[right.first_token]
    has_two_digits = tokens.end[right.first_token] - tokens.start[right.first_token] == 2
    is_implied &= (right.spelling_index < 0) & (right.resolution == 1)
    is_implied &= context.has_spelling(left, "'") | (context.has_spelling(left, "m", "h") & has_two_digits)

    joined = np.zeros(0, np.int64)
    for large, small in unit_table.COMPOUNDS.items():
        is_pair = is_possible & context.has_unit_name(left, large) & (is_implied | context.has_unit_name(right, small))
        if is_pair.any():
            small_index = int(np.argmax(units.compute_mask("unit_name", small)))
            family = units.family[small_index]
            ratio, _ = compute_conversion(Unit(large, family), Unit(small, family))
            pairs = rows[is_pair & (right.value < ratio)]
            pairs = np.setdiff1d(pairs, np.concatenate([joined - 1, joined + 1]))
            mentions.value[pairs] = ratio * mentions.value[pairs] + mentions.value[pairs + 1]
            mentions.resolution[pairs], mentions.spelling_index[pairs + 1] = mentions.resolution[pairs + 1], small_index
            joined = np.concatenate([joined, pairs])
    return mentions.extend_over_next(joined)


PRICE_RULES = [
    Rule("CURRENCY #", _flag_prices),
    Rule("# CURRENCY", _flag_trailing_prices),
    Rule("CURRENCY NUMERAL? PER #", _flag_reference_amounts),
]
UNIT_RULES = [
    Rule("# PER WORD|IDEOGRAPH", _parse_rates),
    Rule("# PER NEXT", _remove_period_rates),
    Rule("# +PRODUCT +WORD", _remove_product_factors),
]
COMPOUND_RULES = [Rule("# DOT? AND|COMMA|DASH? NEXT", _join_compounds)]
