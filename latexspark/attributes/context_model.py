"""Estimates from the words around a value whether it is the product's own, or a look-alike.

Held-out cells cannot show this, since a look-alike's cell is empty. Each cue and each neighbouring word therefore has
a prior, which the catalog updates: the context of true values is confirmed by a cell about as often as any other, and
that of look-alikes almost never.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.types import BoolArray, FloatArray, HashArray, IntArray
from latexspark.attributes.attribute import Attribute
from latexspark.attributes.values import Predictions
from latexspark.catalog.batch import ProductBatch
from latexspark.text.cue_lexicon import ContextCue
from latexspark.text.span_context import NEIGHBOR_COUNT, hash_word_prefixes, read_span_context
from latexspark.text.tokens import tokenize_texts

CUES = list(ContextCue)
MISSING_NAME_COLUMN = len(CUES)
"""The column after those of `CUES`: true values are next to the attribute's name, and this one is not."""

# Prior log-odds that a value is the product's own.
_STRONG_CUE_LOGIT, _MODERATE_CUE_LOGIT, _WEAK_CUE_LOGIT, _WORD_LOGIT = -3.0, -1.0, 5.0, 7.0
_CUE_LOGITS = dict.fromkeys([ContextCue.PART_NUMBER, ContextCue.MODEL_NAME], _MODERATE_CUE_LOGIT)
_CUE_LOGITS |= dict.fromkeys([ContextCue.LIMIT, ContextCue.PURPOSE, ContextCue.DISTANT_NEGATION], _WEAK_CUE_LOGIT)
# How often a cell confirms a value, relative to the attribute's usual rate.
_OWN_CONFIRMATION_RATE, _LOOKALIKE_CONFIRMATION_RATE = 0.6, 0.02
_MIN_CUSTOMARY_NAME_FRACTION, _MIN_CUSTOMARY_NAME_COUNT = 0.9, 10
_NOVELTY_RATE_SCALE = 0.02  # at this rate of new wording, no word lowers a probability below 0.5
_MAX_NAME_WORD_COUNT = 4
_CUE_BITS = np.array([cue.value for cue in CUES])


@dataclass(frozen=True, kw_only=True)
class ContextFeatures(ColumnarTable):
    """One row for each value that has a span."""

    attribute_index: IntArray
    cues: IntArray  # `ContextCue` bits
    neighbor_hashes: HashArray  # see `SpanContext`
    # Whether the span and its neighbours have these words of the attribute's name.
    has_first_name_word: BoolArray
    has_any_name_word: BoolArray
    has_whole_name: BoolArray

    @property
    def word_hashes(self) -> HashArray:
        """Shape (row_count, 2 * NEIGHBOR_COUNT): each neighbour, combined with its side and the attribute."""
        salt = 2 * self.attribute_index[:, None] + np.arange(2 * NEIGHBOR_COUNT) // NEIGHBOR_COUNT
        return combine_hashes(self.neighbor_hashes, salt) * (self.neighbor_hashes != 0)

    @property
    def group_hash(self) -> HashArray:
        """The same for the values of an attribute that have the same nearest word on each side."""
        pair_hash = combine_hashes(self.neighbor_hashes[:, 0], self.neighbor_hashes[:, NEIGHBOR_COUNT])
        return combine_hashes(pair_hash, self.attribute_index)


class ContextReader:
    """`interpreted_cues` has, for each attribute, the bits of the cues that its type interprets by itself."""

    def __init__(self, attributes: Sequence[Attribute], interpreted_cues: IntArray) -> None:
        self._interpreted_cues = interpreted_cues
        names = [attribute.name_words[:_MAX_NAME_WORD_COUNT] or ["_"] for attribute in attributes]
        # A short name repeats its last word, so that all have the same length.
        tokens = tokenize_texts([name[min(i, len(name) - 1)] for name in names for i in range(_MAX_NAME_WORD_COUNT)])
        self._name_hashes = hash_word_prefixes(tokens, tokens.text_start).reshape(-1, _MAX_NAME_WORD_COUNT)

    def read_features(self, batch: ProductBatch, predictions: Predictions) -> ContextFeatures:
        context = read_span_context(batch.tokens, batch.locale.language, predictions.start, predictions.end)
        attribute_index = predictions.attribute_index
        name_hashes = self._name_hashes[attribute_index].T
        word_hashes = [*context.neighbor_hashes.T, *context.edge_hashes.T]
        has_name_word = np.any([name_hashes == word_hash for word_hash in word_hashes], axis=0)
        return ContextFeatures(
            attribute_index=attribute_index,
            cues=context.cues & ~self._interpreted_cues[attribute_index],
            neighbor_hashes=context.neighbor_hashes,
            has_first_name_word=has_name_word[0],
            has_any_name_word=has_name_word.any(0),
            has_whole_name=has_name_word.all(0),
        )


class ContextScores(NamedTuple):
    """Each is a probability that the value is the product's own."""

    cue_probability: FloatArray  # shape (row_count, len(CUES) + 1); 1 for an absent cue
    word_probability: FloatArray
    mark_probability: FloatArray  # from the marks on its group
    is_group_right: BoolArray

    @property
    def probability(self) -> FloatArray:
        probability = np.minimum(self.cue_probability.min(1), self.word_probability) * self.mark_probability
        return np.where(self.is_group_right, 1, probability)


@dataclass(frozen=True, kw_only=True)
class ContextModel:
    cue_probabilities: FloatArray  # shape (attribute_count, len(CUES) + 1)
    is_name_customary: BoolArray  # shape (attribute_count,); true values are next to the name's first word
    word_hashes: HashArray
    word_probabilities: FloatArray  # shape (len(word_hashes) + 1,); the last entry is 1, for other words
    group_hashes: HashArray  # of the groups that have a mark
    group_probabilities: FloatArray  # shape (len(group_hashes) + 1,); 0 for a group that is marked wrong as a whole
    is_group_right: BoolArray  # shape (len(group_hashes) + 1,)

    @cached_property
    def _words(self) -> HashIndex:
        return HashIndex(self.word_hashes)

    @cached_property
    def _groups(self) -> HashIndex:
        return HashIndex(self.group_hashes)

    def compute_scores(self, features: ContextFeatures) -> ContextScores:
        attribute_index, is_customary = features.attribute_index, self.is_name_customary[features.attribute_index]
        word_probability = self.word_probabilities[self._words.find_indices(features.word_hashes)].min(1)
        group_index = self._groups.find_indices(features.group_hash)
        return ContextScores(
            np.where(_build_cue_matrix(features, is_customary), self.cue_probabilities[attribute_index], 1),
            # A supplier who fills no cell has wording of its own, but still names the attribute.
            np.where(_detect_names(features, is_customary), 1, word_probability),
            self.group_probabilities[group_index],
            self.is_group_right[group_index],
        )


@dataclass(frozen=True, kw_only=True)
class ContextTargets(ColumnarTable):
    is_confirmed: BoolArray  # by its cell, or by a mark
    is_marked_wrong: BoolArray
    is_group_mark: BoolArray  # the mark applies to all of its group


def compute_prior_cue_logits(attributes: Sequence[Attribute]) -> FloatArray:
    """Return the log-odds that a value with a cue is the product's own, with shape (attribute_count, len(CUES) + 1)."""
    cue_logits = [_CUE_LOGITS.get(cue, _STRONG_CUE_LOGIT) for cue in CUES]
    logits = np.tile([*cue_logits, _WEAK_CUE_LOGIT], (len(attributes), 1))
    families = np.array([attribute.unit.family if attribute.unit else "" for attribute in attributes], str)
    # "Holds 2 l" is a jug's own capacity.
    logits[~np.isin(families, ["mass", "length"]), CUES.index(ContextCue.LOAD)] = _WEAK_CUE_LOGIT
    # Only the name says what a count or a percentage is of.
    is_count = np.array([attribute.config.is_numeric and not attribute.unit for attribute in attributes], bool)
    logits[is_count | (families == "share"), MISSING_NAME_COLUMN] = _STRONG_CUE_LOGIT
    is_multiple = np.array([attribute.config.multiple for attribute in attributes], bool)
    logits[is_multiple, CUES.index(ContextCue.MINOR_COMPONENT)] = _WEAK_CUE_LOGIT
    return logits


def compute_strong_cue_bits(attributes: Sequence[Attribute]) -> IntArray:
    """Return, for each attribute, the `ContextCue` bits that reject a value unless the catalog confirms them."""
    return (compute_prior_cue_logits(attributes)[:, : len(CUES)] <= _STRONG_CUE_LOGIT) @ _CUE_BITS


def fit_context_model(
    features: ContextFeatures, targets: ContextTargets, attributes: Sequence[Attribute]
) -> ContextModel:
    """`features` are those of the values that would be accepted without this model."""
    attribute_index, is_confirmed = features.attribute_index, targets.is_confirmed

    def count_by_attribute(mask: BoolArray) -> FloatArray:
        return np.bincount(attribute_index, mask, len(attributes))

    confirmed_count = count_by_attribute(is_confirmed)
    named_count = count_by_attribute(is_confirmed & features.has_first_name_word)
    is_name_customary = named_count >= (_MIN_CUSTOMARY_NAME_FRACTION * confirmed_count).clip(_MIN_CUSTOMARY_NAME_COUNT)
    cue_matrix = _build_cue_matrix(features, is_name_customary[attribute_index])
    cue_logits = compute_prior_cue_logits(attributes)

    is_plain = ~(cue_matrix & (cue_logits[attribute_index] < 0)).any(1)
    confirmation_rate = count_by_attribute(is_plain & is_confirmed) / count_by_attribute(is_plain).clip(1)
    log_likelihood_ratio = is_confirmed * np.log(_OWN_CONFIRMATION_RATE / _LOOKALIKE_CONFIRMATION_RATE)
    log_likelihood_ratio -= confirmation_rate[attribute_index] * (_OWN_CONFIRMATION_RATE - _LOOKALIKE_CONFIRMATION_RATE)
    np.add.at(cue_logits, attribute_index, cue_matrix * log_likelihood_ratio[:, None])
    word_hashes, word_probabilities = _fit_words(features, is_confirmed, log_likelihood_ratio, len(attributes))

    group_hashes, group_index = np.unique(features.group_hash, return_inverse=True)
    right_count, wrong_count, group_right_count, group_wrong_count = (
        np.bincount(group_index, mask & scope, len(group_hashes))
        for scope in (True, targets.is_group_mark)
        for mask in (is_confirmed, targets.is_marked_wrong)
    )
    group_probabilities = (right_count + 1) / (right_count + 1 + wrong_count) * (group_wrong_count == 0)
    has_mark = wrong_count + group_right_count > 0
    return ContextModel(
        cue_probabilities=expit(cue_logits).astype(np.float32),
        is_name_customary=is_name_customary,
        word_hashes=word_hashes,
        word_probabilities=np.append(word_probabilities, 1).astype(np.float32),
        group_hashes=group_hashes[has_mark],
        group_probabilities=np.append(group_probabilities[has_mark], 1).astype(np.float32),
        is_group_right=np.append(((group_right_count > 0) & (group_wrong_count == 0))[has_mark], False),
    )


def _fit_words(
    features: ContextFeatures, is_confirmed: BoolArray, log_likelihood_ratio: FloatArray, attribute_count: int
) -> tuple[HashArray, FloatArray]:
    """Return the neighbouring words that are evidence against a value, and the probability that each leaves it."""
    row, column = np.nonzero(features.neighbor_hashes)
    word_hashes, first_index, word_index = np.unique(
        features.word_hashes[row, column], return_index=True, return_inverse=True
    )
    logits = _WORD_LOGIT + np.bincount(word_index, log_likelihood_ratio[row], len(word_hashes))
    # Where true values often have a neighbour that no other has, their wording is too varied to expect any one word.
    is_novel_word = is_confirmed[row] & (np.bincount(word_index, is_confirmed[row], len(word_hashes))[word_index] == 1)
    novel_count, confirmed_count = (
        np.bincount(features.attribute_index, mask, attribute_count)
        for mask in (np.bincount(row, is_novel_word, len(features)) > 0, is_confirmed)
    )
    min_probability = novel_count / (novel_count + _NOVELTY_RATE_SCALE * confirmed_count.clip(1))
    probabilities = np.maximum(expit(logits), min_probability[features.attribute_index[row[first_index]]])
    return word_hashes[logits < _WEAK_CUE_LOGIT], probabilities[logits < _WEAK_CUE_LOGIT]


def _detect_names(features: ContextFeatures, is_name_customary: BoolArray) -> BoolArray:
    """The "ports" of "3 USB ports" does not name `hdmi_ports` where true values say "HDMI"."""
    return np.where(is_name_customary, features.has_first_name_word, features.has_any_name_word)


def _build_cue_matrix(features: ContextFeatures, is_name_customary: BoolArray) -> BoolArray:
    # "RAM 8 GB" is no model name, and "RAM-8GB" no part number.
    cues = features.cues & ~((ContextCue.MODEL_NAME | ContextCue.PART_NUMBER).value * features.has_any_name_word)
    return np.column_stack([cues[:, None] & _CUE_BITS != 0, is_name_customary & ~features.has_first_name_word])
