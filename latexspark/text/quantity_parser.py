"""The quantity parser. It finds all numbers of a batch, and then applies each grammar rule to those that it matches."""

from collections.abc import Iterable

import numpy as np
from babel import Locale

from latexspark.arrays.types import FloatArray, IntArray
from latexspark.text import kernels
from latexspark.text.characters import get_character_tables
from latexspark.text.function_words import TokenRole, get_function_word_lexicon
from latexspark.text.grammar.ambiguous_units import flag_ambiguous_units
from latexspark.text.grammar.leading_units import LEADING_PERCENT_RULE, attach_leading_units
from latexspark.text.grammar.numbers import NUMBER_RULES
from latexspark.text.grammar.signs import apply_signs
from latexspark.text.grammar.units import COMPOUND_RULES, PRICE_RULES, UNIT_RULES, attach_units
from latexspark.text.mentions import MentionFlag, Mentions, ParserContext, Rule, get_previous
from latexspark.text.numerals import get_number_format, parse_numeral
from latexspark.text.quantity_groups import parse_quantity_groups
from latexspark.text.tokens import TokenKind, Tokens
from latexspark.text.units import NO_UNIT, get_unit_lexicon


def parse_mentions(tokens: Tokens, locale: Locale) -> tuple[Mentions, ParserContext]:
    """Return every number in `tokens`, with its unit where it has one."""
    words = get_function_word_lexicon(locale.language)
    roles, number_token = words.find_roles(tokens.token_hash), np.empty(len(tokens), np.int64)
    count = kernels.describe_tokens(tokens.kind, tokens.is_adjacent, roles, TokenRole.NUMBER_WORD.value, number_token)
    context = ParserContext(tokens=tokens, roles=roles, locale=locale, words=words, units=get_unit_lexicon(locale))
    mentions = _create_mentions(context, number_token[:count].copy())
    if not len(mentions):
        return mentions, context
    attach_units(context, mentions)
    mentions = _flag_identifiers(context, mentions)
    mentions = _apply_rules(context, mentions, [*NUMBER_RULES, *PRICE_RULES, *UNIT_RULES, LEADING_PERCENT_RULE])
    flag_ambiguous_units(context, mentions)
    mentions = _apply_rules(context, mentions, COMPOUND_RULES)
    attach_leading_units(context, mentions)
    apply_signs(context, mentions)
    parse_quantity_groups(context, mentions)
    # A number word is as often an article or a pronoun, so it needs a unit or a pack.
    is_number = (
        mentions.has_unit | mentions.has_flag(MentionFlag.PACK_SIZE) | ~mentions.has_flag(MentionFlag.NUMBER_WORD)
    )
    return mentions[(is_number & np.isfinite(mentions.value)).nonzero()[0]], context


def _apply_rules(context: ParserContext, mentions: Mentions, rules: Iterable[Rule]) -> Mentions:
    for pattern, action in rules:
        rows = context.match_tokens(mentions, pattern).nonzero()[0]
        if len(rows) and (deleted_rows := action(context, mentions, rows)) is not None:
            mentions = _delete_rows(mentions, deleted_rows)
    return mentions


def _delete_rows(mentions: Mentions, rows: IntArray) -> Mentions:
    if not len(rows):
        return mentions
    is_kept = np.ones(len(mentions), bool)
    is_kept[rows] = False
    return mentions[is_kept]


def _create_mentions(context: ParserContext, token: IntArray) -> Mentions:
    tokens = context.tokens
    start, end, is_word = tokens.start[token], tokens.end[token], context.has_role(token, TokenRole.NUMBER_WORD)
    value, resolution, secondary_value = _parse_numerals(context, start, end, is_word)
    value[is_word], resolution[is_word] = context.words.find_values(tokens.token_hash[token[is_word]]), 1
    is_fraction = tokens.kind[token] == TokenKind.FRACTION
    return Mentions(
        first_token=token,
        last_token=token.copy(),
        unit_token=token + 1,
        start=start,
        end=end,
        value=value,
        resolution=resolution,
        secondary_value=secondary_value,
        spelling_index=np.full(len(token), NO_UNIT),
        flags=is_word * MentionFlag.NUMBER_WORD.value | is_fraction * MentionFlag.FRACTION.value,
        dimension_position=np.zeros(len(token), np.int64),
        dimension_count=np.zeros(len(token), np.int64),
        pack_size=np.ones(len(token), np.int64),
    )


def _parse_numerals(context: ParserContext, start: IntArray, end: IntArray, is_word: np.ndarray) -> FloatArray:
    """Return the values, resolutions and secondary values, as (3, row_count). Number words get NaN."""
    tokens, columns = context.tokens, np.full((3, len(start)), np.nan)
    kernels.parse_simple_numerals(tokens.code_points, get_character_tables().folded, start, end, *columns[:2])
    rows = (np.isnan(columns[0]) & ~is_word).nonzero()[0]
    if len(rows):
        number_format = get_number_format(context.locale)
        numerals = tokens.get_surface_forms(start[rows], end[rows])
        columns[:, rows] = np.array([parse_numeral(numeral, number_format) for numeral in numerals]).T
    return columns


def _flag_identifiers(context: ParserContext, mentions: Mentions) -> Mentions:
    """Flag the numbers that continue a word, as in `DDR4`, and delete those inside a unit, as in `m2`."""
    previous_last_token = get_previous(mentions.last_token)
    follows_unit = (previous_last_token == mentions.first_token - 1) & (mentions.spelling_index >= 0)  # "12V2A"
    follows_sign = context.match_tokens(mentions, "TIMES +#")
    mentions.set_flag(
        context.match_tokens(mentions, "WORD +#") & ~follows_unit & ~follows_sign, MentionFlag.IN_IDENTIFIER
    )
    return _delete_rows(mentions, (mentions.first_token[1:] <= previous_last_token[1:]).nonzero()[0] + 1)
