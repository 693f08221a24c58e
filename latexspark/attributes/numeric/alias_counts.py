"""The counts from which aliases are mined. Each counter maps a batch to rows, which are summed over all batches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from babel import Locale

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.ragged import concatenate_ranges
from latexspark.arrays.types import BoolArray, FloatArray, IntArray, ObjectArray
from latexspark.attributes.attribute import NO_ALIAS, PACK_TOTAL, TIMES_TOTAL, Attribute
from latexspark.attributes.numeric.conversion import ConverterCache, UnitSource, match_numbers
from latexspark.attributes.values import Values
from latexspark.catalog.batch import ProductBatch
from latexspark.text.mentions import MentionFlag
from latexspark.text.tokens import TokenKind, hash_phrases, normalize_signs
from latexspark.text.units import compute_conversion, get_unit_lexicon

MATCH_COUNTS = pa.schema(
    {
        "attribute": pa.string(),  # null: all products, whatever cells they have (the paper's alias_bp)
        "language": pa.string(),
        "alias": pa.string(),
        "built_in": pa.bool_(),
        "factor": pa.float64(),  # null: the products with a value, whether it matches or not
        "number": pa.float64(),
        "count": pa.int64(),
    }
)
CONTEXT_COUNTS = pa.schema({"language": pa.string(), "word": pa.string(), "context": pa.int64(), "count": pa.int64()})
AFTER_NUMBER, ELSEWHERE = 1, 0  # values of `context` that count a word's own occurrences

_MAX_ALIAS_LENGTH = 24
_MAX_MATCHING_WORD_COUNT = 2  # the paper skips a text in which more words follow the value
_METRIC_FACTORS = [1.0, 1e3, 1e6]
_CONTEXT_OFFSETS = np.array([-4, -3, -2, -1, 1, 2, 3])
_NOTATIONS = [NO_ALIAS, TIMES_TOTAL, PACK_TOTAL]
_NO_ALIAS_INDEX, _TIMES_TOTAL_INDEX, _PACK_TOTAL_INDEX = range(len(_NOTATIONS))
_ANY_ATTRIBUTE = -1


class _UnitWords(NamedTuple):
    words: ObjectArray  # `_NOTATIONS`, then the distinct words that follow a number
    word_index: IntArray  # of each mention


@dataclass(frozen=True, kw_only=True)
class _Pairs(ColumnarTable):
    """One row for each known cell and each number of its product."""

    cell_index: IntArray
    mention_index: IntArray
    unit_factor: FloatArray  # NaN unless the mention has a built-in unit of the attribute's family


def count_alias_matches(batch: ProductBatch, cells: Values, converters: ConverterCache) -> pa.Table:
    """Count the products in which a word follows a number that gives the value of one of `cells`, by factor."""
    mentions = batch.mentions
    product_index = batch.text_product_index[batch.tokens.find_text_indices(mentions.first_token)]
    words, word_index = _find_unit_words(batch)
    is_usable = (mentions.value > 0) & ~mentions.has_flag(MentionFlag.PRICE | MentionFlag.NUMBER_WORD)
    usable = np.flatnonzero(is_usable & (mentions.has_unit | ~mentions.has_flag(MentionFlag.IN_IDENTIFIER)))

    cells = cells[cells.number > 0]
    pairs = _pair_cells_with_mentions(batch, cells, usable, product_index[usable], converters)
    all_occurrences = pd.DataFrame(
        {"product": product_index[usable], "attribute": _ANY_ATTRIBUTE, "alias": word_index[usable], "built_in": False}
    )
    occurrences = pd.concat([all_occurrences, *_match_pairs(batch, cells, pairs, word_index, converters.attributes)])

    keys = ["attribute", "alias", "built_in", "factor", "number"]
    by_key = occurrences.drop_duplicates(["product", *keys[:-1]]).groupby(keys, dropna=False)
    counts = by_key.size().reset_index(name="count")
    names = np.array([*(attribute.name for attribute in converters.attributes), None], object)
    counts = counts.assign(
        attribute=names[counts["attribute"]], alias=words[counts["alias"]], language=batch.locale.language
    )
    return pa.Table.from_pandas(counts, MATCH_COUNTS, preserve_index=False)


def _find_unit_words(batch: ProductBatch) -> _UnitWords:
    mentions, tokens, unit_token = batch.mentions, batch.tokens, batch.mentions.unit_token
    has_own_unit = (mentions.spelling_index >= 0) & (mentions.last_token >= unit_token)
    start, end = tokens.start[unit_token], np.where(has_own_unit, mentions.end, tokens.end[unit_token])
    is_word = np.isin(tokens.kind[unit_token], [TokenKind.WORD, TokenKind.IDEOGRAPH])
    is_word &= ~mentions.has_flag(MentionFlag.DIMENSION)
    rows = np.flatnonzero((has_own_unit | is_word) & (end - start <= _MAX_ALIAS_LENGTH))
    form_index, surface_forms = pd.factorize(np.array(tokens.get_surface_forms(start[rows], end[rows]), object))
    folded_index, words = pd.factorize(np.array([normalize_signs(form.lower()) for form in surface_forms], object))
    word_index = np.full(len(mentions), _NO_ALIAS_INDEX)
    word_index[rows] = folded_index[form_index] + len(_NOTATIONS)
    return _UnitWords(np.array([*_NOTATIONS, *words], object), word_index)


def _pair_cells_with_mentions(
    batch: ProductBatch, cells: Values, usable: IntArray, usable_product_index: IntArray, converters: ConverterCache
) -> _Pairs:
    mentions, context = batch.mentions, batch.parser_context
    start, end = (np.searchsorted(usable_product_index, cells.product_index, side) for side in ("left", "right"))
    cell_index, mention_index = (
        np.repeat(np.arange(len(cells)), end - start),
        usable[concatenate_ranges(start, end - start)],
    )
    attribute_index = cells.attribute_index[cell_index]

    attribute_mask = np.zeros((len(mentions), len(converters.attributes)), bool)
    attribute_mask[mention_index, attribute_index] = True
    conversions = converters[batch.locale].convert_mentions(mentions, context, attribute_mask)
    is_built_in = conversions.unit_source == UnitSource.BUILT_IN
    converted_pairs = HashIndex(combine_hashes(conversions.mention_index, conversions.attribute_index)[is_built_in])
    conversion_index = converted_pairs.find_indices(combine_hashes(mention_index, attribute_index))
    unit_factor, secondary_factor = (
        np.append(factor[is_built_in], np.nan)[conversion_index]
        for factor in (conversions.factor, conversions.secondary_factor)
    )
    # Where a pint has two sizes, the one nearer to the cell is tried.
    ratio = cells.number[cell_index] / mentions.value[mention_index]
    unit_factor = np.where(
        np.abs(ratio - secondary_factor) < np.abs(ratio - unit_factor), secondary_factor, unit_factor
    )

    # An unambiguous unit of another family can match only by coincidence. A single letter may mean anything.
    is_long_spelling = (np.char.str_len(context.units.surface_form) > 1)[mentions.spelling_index]
    is_unambiguous = mentions.has_unit & (is_long_spelling | (batch.tokens.kind[mentions.unit_token] != TokenKind.WORD))
    pairs = _Pairs(cell_index=cell_index, mention_index=mention_index, unit_factor=unit_factor)
    return pairs[np.isfinite(unit_factor) | ~is_unambiguous[mention_index]]


def _match_pairs(
    batch: ProductBatch, all_cells: Values, pairs: _Pairs, word_index: IntArray, attributes: Sequence[Attribute]
) -> list[pd.DataFrame]:
    """Return a row for each trial of a word or a notation, and one with `factor` and `number` for each success."""
    cells, mentions = all_cells[pairs.cell_index], batch.mentions[pairs.mention_index]
    word_index, number, is_built_in = word_index[pairs.mention_index], mentions.value, np.isfinite(pairs.unit_factor)
    has_word = word_index != _NO_ALIAS_INDEX

    def match_factor(factor: FloatArray) -> BoolArray:
        resolution = np.where(is_built_in, mentions.resolution * factor, 0)
        return match_numbers(number * factor, resolution, cells.number, cells.resolution)

    ratio = cells.number / number
    nearest_factor = _find_nearest_factors(attributes, cells.attribute_index, ratio, batch.locale)
    factor = np.where(is_built_in, pairs.unit_factor, nearest_factor)
    is_standard = match_factor(factor)
    # A shop's custom unit may be any whole multiple of the configured one.
    is_custom = ~is_standard & ~is_built_in & has_word & (ratio == np.round(ratio)) & (number > 1) & (ratio > 1)
    factor = np.where(is_custom, ratio, factor)

    # A match with a built-in unit explains the cell, so its other numbers are no evidence.
    is_explained = (np.bincount(pairs.cell_index, is_standard & is_built_in, len(all_cells)) > 0)[pairs.cell_index]
    matching_words = pd.DataFrame({"cell": pairs.cell_index, "word": word_index})[is_standard & (factor == 1)]
    word_counts = np.bincount(matching_words.drop_duplicates()["cell"], minlength=len(all_cells))
    is_ambiguous = word_counts[pairs.cell_index] > _MAX_MATCHING_WORD_COUNT
    is_trial = is_built_in | ~is_explained
    is_success = (is_standard | is_custom) & (is_built_in | ~(is_explained | is_ambiguous))
    is_bare = ~mentions.has_unit & ~is_built_in
    is_pack = is_built_in & (mentions.pack_size > 1)
    is_total = is_pack & match_factor(factor * mentions.pack_size)

    rows = pd.DataFrame({"product": cells.product_index, "attribute": cells.attribute_index, "alias": word_index})
    rows = rows.assign(built_in=is_built_in, factor=factor, number=number)
    total_index = np.where(mentions.has_flag(MentionFlag.MULTIPLIED), _TIMES_TOTAL_INDEX, _PACK_TOTAL_INDEX)
    outcomes = [
        (rows, is_trial & has_word, is_success & has_word),
        (rows.assign(alias=_NO_ALIAS_INDEX), is_trial & is_bare, is_standard & ~is_explained & is_bare),
        (rows.assign(alias=total_index, built_in=False, factor=1.0), is_total | (is_pack & is_standard), is_total),
    ]
    trials = [frame[trial_mask].assign(factor=np.nan, number=np.nan) for frame, trial_mask, _ in outcomes]
    return [*trials, *(frame[success_mask] for frame, _, success_mask in outcomes)]


def _find_nearest_factors(
    attributes: Sequence[Attribute], attribute_index: IntArray, ratio: FloatArray, locale: Locale
) -> FloatArray:
    """Return, among the factors of the units in the attribute's family, the one nearest to each `ratio`."""
    nearest = np.ones(len(ratio))
    units = {spelling.unit for spelling in get_unit_lexicon(locale).spellings}
    for target in {attribute.unit for attribute in attributes if attribute.unit}:
        family_factors = [compute_conversion(unit, target)[0] for unit in units if unit.family == target.family]
        factors = np.unique(family_factors + _METRIC_FACTORS)
        mask = np.array([attribute.unit == target for attribute in attributes])[attribute_index]
        nearest[mask] = factors[np.searchsorted(np.sqrt(factors[1:] * factors[:-1]), ratio[mask])]
    return nearest


def count_word_contexts(batch: ProductBatch, words: Sequence[str]) -> pa.Table:
    """Count the neighbours of each of `words` where it follows a number. These counts are the word's vector."""
    tokens = batch.tokens
    word_index = HashIndex(hash_phrases(words)).find_indices(tokens.token_hash)
    token_index = np.flatnonzero((word_index >= 0) & (tokens.kind != TokenKind.BOUNDARY))
    follows_number = np.isin(token_index, batch.mentions.unit_token)
    neighbours = token_index[follows_number, None] + _CONTEXT_OFFSETS
    is_counted = tokens.kind[neighbours] <= TokenKind.NUMERAL
    contexts = pd.DataFrame(
        {
            "word": np.repeat(word_index[token_index[follows_number]], is_counted.sum(1)),
            "context": tokens.hash_stems(neighbours[is_counted]).view(np.int64),
        }
    )
    occurrences = pd.DataFrame(
        {"word": word_index[token_index], "context": np.where(follows_number, AFTER_NUMBER, ELSEWHERE)}
    )
    counts = pd.concat([contexts, occurrences]).value_counts().reset_index(name="count")
    counts = counts.assign(word=np.array(words, object)[counts["word"]], language=batch.locale.language)
    return pa.Table.from_pandas(counts, CONTEXT_COUNTS, preserve_index=False)
