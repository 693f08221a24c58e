"""Estimates whether a product has an attribute at all.

A masked loss never sees a product that lacks the attribute, so it takes a sleeve "for 15.6-inch laptops" for a laptop.
The catalog has the signal: similar products never have the cell filled. But all listings of one supplier may be empty
too, so no single similarity decides. Four are averaged, each relative to its median on filled products:

- the fill rate among products with the same words;
- a logistic regression of filled cells against stated but empty ones;
- the fraction of the product's words that filled products have;
- the fraction of the words around the number that they have around theirs.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.types import BoolArray, FloatArray, HashArray, IntArray
from latexspark.attributes.losses import compute_logistic_loss, fit_linear_model
from latexspark.catalog.batch import ProductBatch
from latexspark.text.tokens import TokenKind

_LEADING_TOKEN_COUNT = 32
_TEXT_WEIGHTS = np.array([[1.0], [0.7]])  # of a product's first and second text
_CATEGORY_WEIGHT = 2
_HALF_WEIGHT_POSITION = 8  # a title names the product first, and the shop last
_SIMILARITY_THRESHOLD, _SIMILARITY_TEMPERATURE = 0.4, 0.05
_MIN_STATED_PROBABILITY = 0.5
_MAX_TRAINING_ROW_COUNT = 4_000
_WORD_PRIOR_SCALE, _INTERCEPT_PRIOR_SCALE = 3, 5
_FILL_RATE_SMOOTHING = 0.01
_REGRESSION_ITERATION_COUNT = 25
_INTERCEPT_HASH = 1
_EPSILON = 1e-9
_SCORE_COUNT = 4
_FILLED_WEIGHT, _TOTAL_WEIGHT, _REGRESSION_WEIGHT, _FAMILIARITY = range(_SCORE_COUNT)  # columns of `statistics`


def hash_leading_words(batch: ProductBatch, product_index: IntArray) -> tuple[HashArray, FloatArray]:
    """Return the hashes and weights of the first words of each product's first two texts, and of its category."""
    tokens = batch.tokens
    text_index = np.searchsorted(batch.text_product_index, product_index)[:, None] + np.arange(2)
    has_text = np.append(batch.text_product_index, [-1, -1])[text_index] == product_index[:, None]
    text_start, text_end = (np.pad(edge, (0, 2))[text_index, None] for edge in (tokens.text_start, tokens.text_end))
    token_index = text_start + np.arange(_LEADING_TOKEN_COUNT)
    token_index *= has_text[:, :, None] & (token_index < text_end)
    kind, length = tokens.kind[token_index], tokens.end[token_index] - tokens.start[token_index]
    is_word = ((kind == TokenKind.WORD) & (length > 1)) | (kind == TokenKind.IDEOGRAPH)
    weights = is_word * _TEXT_WEIGHTS / (1 + (is_word.cumsum(2) - 1) / _HALF_WEIGHT_POSITION)
    category_hash, shape = batch.category_hash[product_index], (len(product_index), 2 * _LEADING_TOKEN_COUNT)
    hashes = np.column_stack([(tokens.hash_stems(token_index) * is_word).reshape(shape), category_hash])
    return hashes, np.column_stack([weights.reshape(shape), _CATEGORY_WEIGHT * (category_hash > 0)]).astype(np.float32)


@dataclass(frozen=True, kw_only=True)
class ApplicabilityFeatures(ColumnarTable):
    """One row for each predicted value."""

    attribute_index: IntArray
    word_hashes: HashArray  # from `hash_leading_words`
    word_weights: FloatArray
    context_hashes: HashArray  # of the words around the number
    ownership_score: FloatArray


@dataclass(frozen=True, kw_only=True)
class IdfVocabulary:
    token_hashes: HashArray  # shape (vocabulary_size,)
    idf_weights: FloatArray  # shape (vocabulary_size + 1,); the last entry is 0, for unknown tokens

    @cached_property
    def _tokens(self) -> HashIndex:
        return HashIndex(self.token_hashes)

    def compute_tfidf_weights(self, features: ApplicabilityFeatures) -> FloatArray:
        return _normalize_rows(
            features.word_weights * self.idf_weights[self._tokens.find_indices(features.word_hashes)]
        )


def build_vocabulary(word_hashes: HashArray) -> IdfVocabulary:
    """Return the words that occur in more than one row of `word_hashes`."""
    ordered = np.sort(word_hashes, axis=1)
    hashes, document_counts = np.unique(ordered[:, 1:][ordered[:, 1:] != ordered[:, :-1]], return_counts=True)
    idf_weights = np.log((len(word_hashes) + 1) / document_counts[document_counts > 1])
    return IdfVocabulary(
        token_hashes=hashes[document_counts > 1], idf_weights=np.pad(idf_weights, (0, 1)).astype(np.float32)
    )


@dataclass(frozen=True, kw_only=True)
class Applicability:
    feature_hashes: HashArray  # of a word, a context or `_INTERCEPT_HASH`, combined with an attribute index
    statistics: FloatArray  # shape (len(feature_hashes) + 1, _SCORE_COUNT); the last row is 0, for unknown hashes
    median_scores: FloatArray  # shape (attribute_count, _SCORE_COUNT), on filled products

    @cached_property
    def _features(self) -> HashIndex:
        return HashIndex(self.feature_hashes)

    def compute_similarity_scores(self, features: ApplicabilityFeatures, tfidf_weights: FloatArray) -> FloatArray:
        """Return the four similarities of the module's docstring, with shape (row_count, _SCORE_COUNT)."""

        def look_up_statistics(hashes: HashArray) -> FloatArray:
            rows = self._features.find_indices(combine_hashes(hashes, features.attribute_index[:, None]))
            return self.statistics.take(rows, axis=0)

        word_statistics = look_up_statistics(features.word_hashes)
        intercepts = look_up_statistics(np.full((len(features), 1), _INTERCEPT_HASH, np.uint64))[:, 0]
        sums = np.einsum("ij,ijk->ik", tfidf_weights, word_statistics) + intercepts
        context_weights = _normalize_rows(1.0 * (features.context_hashes != 0)) ** 2
        scores = [
            sums[:, _FILLED_WEIGHT] / sums[:, _TOTAL_WEIGHT].clip(_EPSILON),
            expit(sums[:, _REGRESSION_WEIGHT]),
            (tfidf_weights**2 * word_statistics[:, :, _FAMILIARITY]).sum(1),
            (context_weights * look_up_statistics(features.context_hashes)[:, :, _FAMILIARITY]).sum(1),
        ]
        return np.column_stack(scores)

    def compute_probabilities(self, features: ApplicabilityFeatures, similarity_scores: FloatArray) -> FloatArray:
        """The more explicitly the text assigns the value to the product itself, the less similarity is required."""
        medians = self.median_scores[features.attribute_index]
        similarity = np.where(medians > 0, similarity_scores / medians.clip(_EPSILON), 1).clip(0, 1).mean(1)
        threshold = _SIMILARITY_THRESHOLD * (1 - features.ownership_score / 2)
        return expit((similarity - threshold) / _SIMILARITY_TEMPERATURE)


@dataclass(frozen=True, kw_only=True)
class ApplicabilityTargets(ColumnarTable):
    is_filled: BoolArray
    mention_probability: FloatArray
    fold_index: IntArray


def fit_applicability(
    features: ApplicabilityFeatures, tfidf_weights: FloatArray, targets: ApplicabilityTargets, attribute_count: int
) -> tuple[Applicability, FloatArray]:
    """Return the model, and each row's similarity scores from a model that was fitted without its fold."""

    def fit_rows(rows: IntArray) -> Applicability:
        rows = rows[:: len(rows) // _MAX_TRAINING_ROW_COUNT + 1]
        return _fit_attribute(features[rows], tfidf_weights[rows], targets[rows])

    held_out_scores, median_scores = np.zeros((len(features), _SCORE_COUNT)), np.zeros((attribute_count, _SCORE_COUNT))
    is_typical = targets.is_filled & (targets.mention_probability > _MIN_STATED_PROBABILITY)
    models = []
    for attribute_index in np.unique(features.attribute_index):
        rows = np.flatnonzero(features.attribute_index == attribute_index)
        fold_index = targets.fold_index[rows]
        for fold in np.unique(fold_index):
            test_rows, model = rows[fold_index == fold], fit_rows(rows[fold_index != fold])
            held_out_scores[test_rows] = model.compute_similarity_scores(features[test_rows], tfidf_weights[test_rows])
        if is_typical[rows].any():
            median_scores[attribute_index] = np.median(held_out_scores[rows[is_typical[rows]]], axis=0)
        models.append(fit_rows(rows))
    applicability = Applicability(
        feature_hashes=np.concatenate([np.zeros(0, np.uint64), *(model.feature_hashes for model in models)]),
        statistics=np.vstack([*(model.statistics[:-1] for model in models), np.zeros((1, _SCORE_COUNT), np.float32)]),
        median_scores=median_scores,
    )
    return applicability, held_out_scores


def _fit_attribute(
    features: ApplicabilityFeatures, tfidf_weights: FloatArray, targets: ApplicabilityTargets
) -> Applicability:
    row_count, is_filled = len(features), targets.is_filled
    # An empty cell counts to the degree that its text states a value.
    sample_weight = np.where(is_filled, 1, targets.mention_probability)
    intercept_hashes = np.full((row_count, 1), _INTERCEPT_HASH, np.uint64)
    hashes = np.hstack([intercept_hashes, features.word_hashes * (tfidf_weights > 0), features.context_hashes])
    weights = np.hstack([np.zeros((row_count, 1)), tfidf_weights, np.zeros(features.context_hashes.shape)])
    row, slot = np.nonzero(hashes)
    column, feature_hashes = pd.factorize(combine_hashes(hashes[row, slot], features.attribute_index[row]))
    words = sparse.csr_matrix((weights[row, slot], (row, column)), (row_count, len(feature_hashes)))
    intercept = sparse.csr_matrix(((slot == 0) * 1.0, (row, column)), words.shape)

    is_context = slot > tfidf_weights.shape[1]
    is_counted = is_filled[row] & (~is_context | (targets.mention_probability[row] > _MIN_STATED_PROBABILITY))
    filled_counts = np.bincount(column, is_counted, len(feature_hashes))
    smoothed = words + intercept * (_FILL_RATE_SMOOTHING / max(sample_weight.sum(), 1))
    regression_weights = np.where(np.arange(len(feature_hashes)) == 0, _INTERCEPT_PRIOR_SCALE, _WORD_PRIOR_SCALE) * 1.0
    if row_count:
        design = _WORD_PRIOR_SCALE * words + _INTERCEPT_PRIOR_SCALE * intercept
        loss_function = partial(compute_logistic_loss, target=is_filled, weight=sample_weight)
        regression_weights *= fit_linear_model(design, 0, loss_function, _REGRESSION_ITERATION_COUNT)
    statistics = np.column_stack(
        [smoothed.T @ is_filled, smoothed.T @ sample_weight, regression_weights, filled_counts / (filled_counts + 1)]
    )
    return Applicability(
        feature_hashes=feature_hashes,
        statistics=np.pad(statistics, ((0, 1), (0, 0))).astype(np.float32),
        median_scores=np.zeros(0),
    )


def _normalize_rows(weights: FloatArray) -> FloatArray:
    return weights / np.linalg.norm(weights, axis=1, keepdims=True).clip(_EPSILON)
