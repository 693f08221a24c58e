"""The scorer's view of a candidate: dense features that mean the same for every attribute, and hashed ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.types import FloatArray, HashArray
from latexspark.attributes.attribute import Attribute
from latexspark.attributes.numeric.attribute_names import AttributeNameMatcher
from latexspark.attributes.numeric.candidates import Candidates
from latexspark.attributes.numeric.conversion import UnitSource, compute_count_mask
from latexspark.attributes.numeric.hashed_features import CONTEXT_COLUMN_COUNT, hash_features
from latexspark.attributes.numeric.token_context import LEFT, RIGHT, build_token_context
from latexspark.attributes.numeric.value_histogram import MIN_MAGNITUDE, ValueHistogram
from latexspark.catalog.batch import ProductBatch
from latexspark.text.function_words import TokenRole
from latexspark.text.mentions import MentionFlag, Mentions, ParserContext
from latexspark.text.tokens import TokenKind

_FLAG_PRIORS = {
    MentionFlag.AMBIGUOUS_UNIT: -1.5,
    MentionFlag.SHARED_UNIT: 0.0,
    MentionFlag.IN_IDENTIFIER: -1.0,
    MentionFlag.FRACTION: 0.0,
    MentionFlag.NUMBER_WORD: 0.0,
    MentionFlag.DIMENSION: 0.0,
    MentionFlag.PACK_SIZE: 0.0,
    MentionFlag.MULTIPLIED: 0.0,
    MentionFlag.SLASH_SEPARATED: 0.0,
    MentionFlag.DASH_SEPARATED: 0.0,
    MentionFlag.RANGE: -2.0,
    MentionFlag.ALTERNATIVE: -1.0,
}

DENSE_FEATURE_PRIORS = {
    "bias": 1.0,
    "implicit_unit": -2.5,
    "alias_unit": 0.0,
    "pack_size_for_count": 3.0,
    "in_title": 0.5,
    "first_mention": 0.0,
    "largest_value": 0.0,
    "smallest_value": 0.0,
    "rival_value_count": -0.5,
    "repetition_count": -0.7,
    "in_code": -2.5,
    "after_proper_noun": -0.7,
    "has_decimals": 0.5,
    "axis_follows": 1.0,
    "exact_frequency": 0.5,
    "narrow_frequency": 1.0,
    "wide_frequency": 2.0,
    "decades_out_of_range": -3.0,
    "name_adjacent": 2.0,
    "name_nearby": 0.5,
    "rival_name_adjacent": -2.0,
    "after_limit_word": -2.0,
    "after_purpose_word": -1.0,
} | {f"flag_{flag.name}": prior for flag, prior in _FLAG_PRIORS.items()}
"""The prior mean of each weight, which matters with few labels. Stored weights are in this order."""

_DENSE_COLUMNS = {name: column for column, name in enumerate(DENSE_FEATURE_PRIORS)}
_FLAG_NAMES = [f"flag_{flag.name}" for flag in _FLAG_PRIORS]
_FLAG_BITS = np.array(list(_FLAG_PRIORS), np.int32)[:, None]
_BIN_RADII, _REFERENCE_FREQUENCIES = np.array([[0], [8], [24]]), np.array([[0.01], [0.02], [0.02]])
_MAX_DECADES_OUT_OF_RANGE = 2
# At full scale it replaces the context features, and values that the catalog has never had are missed.
_EXACT_FREQUENCY_SCALE = 0.4


@dataclass(frozen=True, kw_only=True)
class Features(ColumnarTable):
    dense_features: FloatArray  # shape (candidate_count, len(DENSE_FEATURE_PRIORS))
    hashed_features: HashArray  # shape (candidate_count, column_count); 0 for an absent feature

    @property
    def context_hashes(self) -> HashArray:
        return self.hashed_features[:, :CONTEXT_COLUMN_COUNT]

    @property
    def ownership_score(self) -> FloatArray:
        """Whether the value is the product's own: 1 next to the attribute's whole name, negative after "for"."""
        name, purpose = (self.dense_features[:, _DENSE_COLUMNS[key]] for key in ("name_adjacent", "after_purpose_word"))
        return name**2 - purpose / 2


class FeatureExtractor:
    def __init__(self, attributes: Sequence[Attribute]) -> None:
        self._is_count = compute_count_mask(attributes)
        self._name_matcher = AttributeNameMatcher(attributes)

    def extract_features(
        self,
        batch: ProductBatch,
        candidates: Candidates,
        histogram: ValueHistogram,
        own_number: FloatArray | None = None,
    ) -> Features:
        """In training, `own_number` is the value of each candidate's cell, which must not count as a known value."""
        is_used = np.zeros(len(batch.mentions), bool)
        is_used[candidates.mention_index] = True
        mentions, context = batch.mentions[is_used], batch.parser_context
        row = is_used.cumsum()[candidates.mention_index] - 1
        left = build_token_context(context, mentions.first_token, LEFT)
        right = build_token_context(context, mentions.last_token, RIGHT)

        has_flags = mentions.flags[row].astype(np.int32) & _FLAG_BITS != 0
        dense = dict(zip(_FLAG_NAMES, has_flags, strict=True))
        dense["after_limit_word"] = (left.near_roles & TokenRole.LIMIT.value != 0)[row]
        dense["after_purpose_word"] = (left.clause_roles & TokenRole.FOR.value != 0)[row]
        dense["pack_size_for_count"] = dense["flag_PACK_SIZE"] & self._is_count[candidates.attribute_index]
        is_bare = ~candidates.has_unit
        for name, feature in _compute_bare_number_features(context, mentions).items():
            dense[name] = feature[row] & is_bare
        dense |= _compute_rank_features(batch, candidates)
        dense |= _compute_frequency_features(candidates, histogram, own_number)
        dense |= self._name_matcher.compute_features(context, candidates, mentions, row, left, right)
        return Features(
            dense_features=np.array([dense[name] for name in DENSE_FEATURE_PRIORS], np.float32).T,
            hashed_features=hash_features(batch, candidates, mentions, row, left, right),
        )


def _compute_rank_features(batch: ProductBatch, candidates: Candidates) -> dict[str, np.ndarray]:
    """Compare each candidate with the others of its cell."""
    cells, values = candidates.cell_groups, candidates.value_groups
    number, has_unit, cell_index = candidates.number, candidates.has_unit, cells.group_index
    value_has_unit = (values.sum_values(has_unit) > 0)[values.group_index]
    starts_value = np.arange(len(number)) == values.start_index[values.group_index]
    value_count = cells.sum_values(starts_value & value_has_unit)[cell_index]
    order = candidates.mention_index + len(batch.mentions) * ~has_unit
    return {
        "bias": np.ones(len(number)),
        "implicit_unit": ~has_unit,
        "alias_unit": candidates.unit_source == UnitSource.ALIAS,
        "in_title": candidates.text_index == np.searchsorted(batch.text_product_index, candidates.product_index),
        "first_mention": order == cells.min_values(order)[cell_index],
        "largest_value": (value_count > 1)
        & (number == cells.max_values(np.where(has_unit, number, -np.inf))[cell_index]),
        "smallest_value": (value_count > 1)
        & (number == cells.min_values(np.where(has_unit, number, np.inf))[cell_index]),
        "rival_value_count": np.log1p(value_count - value_has_unit),
        "repetition_count": np.log(values.sum_values(np.ones(len(number))))[values.group_index],
    }


def _compute_frequency_features(
    candidates: Candidates, histogram: ValueHistogram, own_number: FloatArray | None
) -> dict[str, np.ndarray]:
    """Compare each candidate with the catalog's known values."""
    number, attribute_index = candidates.number, candidates.attribute_index
    frequency = histogram.compute_frequencies(attribute_index, number, _BIN_RADII, own_number)
    # This is about -1 for an unseen value, and rises to 0 at 8 times the reference frequency.
    exact, narrow, wide = np.log(np.minimum(frequency / _REFERENCE_FREQUENCIES, 8) + 0.25) / np.log(32) - 0.6
    nearest_plausible = number.clip(*histogram.plausible_range.take(attribute_index, axis=1))
    ratio = np.abs(number).clip(MIN_MAGNITUDE) / np.abs(nearest_plausible).clip(MIN_MAGNITUDE)
    return {
        "decades_out_of_range": np.minimum(np.abs(np.log10(ratio)), _MAX_DECADES_OUT_OF_RANGE),
        "exact_frequency": _EXACT_FREQUENCY_SCALE * exact,
        "narrow_frequency": narrow,
        "wide_frequency": wide,
    }


def _compute_bare_number_features(context: ParserContext, mentions: Mentions) -> dict[str, np.ndarray]:
    """Return what makes a number without a unit more or less likely to be a measurement."""
    tokens, previous_token, next_token = context.tokens, mentions.first_token - 1, mentions.first_token + 1
    is_size = mentions.has_flag(MentionFlag.DIMENSION | MentionFlag.PACK_SIZE | MentionFlag.FRACTION)
    connector = TokenRole.DASH | TokenRole.SLASH | TokenRole.COLON
    continues_code = context.has_role(previous_token, connector | TokenRole.DOT) & tokens.is_adjacent[previous_token]
    continues_code &= tokens.is_adjacent[mentions.first_token]
    starts_code = tokens.kind[next_token + context.has_role(next_token, connector)] <= TokenKind.NUMERAL
    starts_code &= tokens.is_adjacent[next_token]
    follows_word = tokens.kind[previous_token] == TokenKind.WORD
    return {
        "in_code": ~is_size & (continues_code | starts_code),
        "after_proper_noun": ~is_size & follows_word & tokens.is_uppercase(tokens.start[previous_token]),
        "has_decimals": mentions.value % 1 > 0,
        "axis_follows": context.has_role(mentions.unit_token, TokenRole.AXIS),
    }
