"""The candidates of each cell, which are its mentions and the classifier's best classes, and their features."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from latexspark.arrays.hashing import pack_index_pairs
from latexspark.arrays.ragged import RowGroups, group_rows
from latexspark.arrays.types import BoolArray, FloatArray, IntArray
from latexspark.attributes.categorical import kernels
from latexspark.attributes.categorical.classes import ClassTable
from latexspark.attributes.categorical.classifier import NO_EVIDENCE_SCORE, LinearWeights
from latexspark.attributes.categorical.mentions import ClassMentions
from latexspark.attributes.values import CellRows
from latexspark.text.cue_lexicon import ContextCue

_TOP_CLASS_COUNT = 5
_MAX_SCORE_GAP = 0.7  # below the cell's best score; a class that is further down is a candidate only if mentioned
_MIN_MULTIPLE_SCORE = -0.8
_MIN_NEGATION_SCORE = 0.8
_OVERLAP_WEIGHT = 0.5  # of `name_overlap`, when the best classes are selected
_MAX_SCORE_MATRIX_SIZE = 1 << 22


class Prior(NamedTuple):
    mean: float
    standard_deviation: float


FEATURE_PRIORS = {
    # Of the class.
    "score": Prior(1.5, 1.5),
    "score_gap": Prior(1.0, 1.5),
    "lead": Prior(0.5, 1),  # over the second class of the cell
    "positive_score": Prior(0, 1),
    "is_best_score": Prior(0, 0.5),
    "name_overlap": Prior(1, 1),
    "rarity": Prior(0, 1),
    "is_denied": Prior(-8, 1.5),
    # Of a class that has no mention.
    "is_inferred": Prior(-0.5, 1),
    "inferred_score": Prior(1, 1),
    "has_rival_mention": Prior(-1, 1),
    "has_rival_in_title": Prior(-0.5, 1),
    # Of a mention.
    "is_mention": Prior(3, 1),
    "mention_rarity": Prior(0.5, 1),
    "is_in_title": Prior(1, 1),
    "is_first": Prior(0.5, 1),
    "is_first_in_title": Prior(0, 1),
    "is_only_class": Prior(0.5, 1),
    "log_repeat_count": Prior(-0.5, 0.5),
    "is_nested": Prior(-4, 1.5),
    "is_mined": Prior(-0.5, 1),
    "is_near_name": Prior(1, 1),
    "is_excluded": Prior(-2, 1),
    "is_other_product": Prior(-1.5, 1),
    "is_minor_component": Prior(-0.5, 1),
}
"""The weight of each feature before any label is seen. The order is that of the stored weights."""

_CUE_FEATURES = {
    "is_excluded": ContextCue.EXCLUSION | ContextCue.DISTANT_NEGATION,
    "is_other_product": ContextCue.COMPATIBILITY | ContextCue.COMPARISON,
    "is_minor_component": ContextCue.MINOR_COMPONENT,
}


@dataclass(frozen=True, kw_only=True, eq=False)
class ClassScorer:
    """Scores every class on a product's whole text."""

    classes: ClassTable
    weights: LinearWeights  # a column for each class
    name_weights: LinearWeights  # the share of each term in each class's name
    class_counts: IntArray  # shape (class_count,); of the cells in training
    is_known: BoolArray  # shape (class_count,); False for a class that only held-out cells have


@dataclass(frozen=True, kw_only=True)
class Candidates(CellRows):
    """Ordered by product and class. A class has a row for each of its mentions, or else one row."""

    class_index: IntArray
    mention_index: IntArray  # -1 if the class has no mention
    score: FloatArray
    features: FloatArray  # shape (row_count, len(FEATURE_PRIORS))

    @cached_property
    def value_groups(self) -> RowGroups:
        return group_rows(self.product_index, self.class_index)

    def group_rivals(self, multiple_mask: BoolArray) -> RowGroups:
        """Return the groups of rows that exclude each other: a cell, or one class of a `multiple` cell."""
        return group_rows(self.cell_key, self.class_index * multiple_mask[self.attribute_index])


def build_candidates(
    scorer: ClassScorer,
    documents: sparse.csr_matrix,
    mentions: ClassMentions,
    attribute_mask: BoolArray,
    multiple_mask: BoolArray,
) -> Candidates:
    """Return the candidates of the cells in `attribute_mask`, of shape (product_count, attribute_count)."""
    product_index = np.flatnonzero(attribute_mask.any(1))
    is_usable = attribute_mask[mentions.product_index, mentions.attribute_index] & scorer.is_known[mentions.class_index]
    chunk_count = len(product_index) * len(scorer.classes) // _MAX_SCORE_MATRIX_SIZE + 1
    parts = []
    for products in np.array_split(product_index, chunk_count):
        mention_index = np.flatnonzero(is_usable & np.isin(mentions.product_index, products))
        chunk = documents if len(products) == documents.shape[0] else documents[products]
        parts.append(
            _build_chunk(scorer, chunk, products, mentions, mention_index, attribute_mask[products], multiple_mask)
        )
    return parts[0] if len(parts) == 1 else Candidates.concatenate_tables(parts)


def _build_chunk(
    scorer: ClassScorer,
    documents: sparse.csr_matrix,
    products: IntArray,
    mentions: ClassMentions,
    mention_index: IntArray,
    attribute_mask: BoolArray,
    multiple_mask: BoolArray,
) -> Candidates:
    """`documents` and `attribute_mask` have a row for each of `products`, whose mentions are `mention_index`."""
    scores = scorer.weights.compute_scores(documents, NO_EVIDENCE_SCORE)
    is_present = sparse.csr_matrix((np.ones_like(documents.data), documents.indices, documents.indptr), documents.shape)
    overlaps = scorer.name_weights.compute_scores(is_present, 0.0)
    mention_row = np.searchsorted(products, mentions.product_index[mention_index])
    mention_class, is_blocked = mentions.class_index[mention_index], mentions.is_blocked[mention_index]
    is_mentioned, is_denied = np.zeros((2, *scores.shape), bool)
    is_mentioned[mention_row[~is_blocked], mention_class[~is_blocked]] = True
    denied_class = mentions.denied_class_index[mention_index]
    is_denied[mention_row[denied_class >= 0], denied_class[denied_class >= 0]] = True
    # The classifier takes "not waterproof" for "waterproof", unless the catalog has examples of it.
    negations = tuple(index[(denied_class >= 0) & ~is_blocked] for index in (mention_row, mention_class))
    scores[negations] = np.maximum(scores[negations], _MIN_NEGATION_SCORE)

    top_row, top_class, runner_up_score = _find_top_classes(
        scorer, scores + _OVERLAP_WEIGHT * overlaps, attribute_mask, multiple_mask
    )
    is_inferred = ~is_mentioned[top_row, top_class]
    row = np.concatenate([mention_row[~is_blocked], top_row[is_inferred]])
    class_index = np.concatenate([mention_class[~is_blocked], top_class[is_inferred]])
    mention_index = np.concatenate([mention_index[~is_blocked], np.full(is_inferred.sum(), -1)])
    order = np.argsort(pack_index_pairs(row, class_index), kind="stable")
    row, class_index, mention_index = row[order], class_index[order], mention_index[order]

    attribute_index, score = scorer.classes.attribute_index[class_index], scores[row, class_index]
    cells, values = group_rows(row, attribute_index), group_rows(row, class_index)
    best_score = cells.max_values(score)[cells.group_index]
    rarity = 1 / np.sqrt(1 + scorer.class_counts[class_index])
    features = {
        "score": score,
        "score_gap": score - best_score,
        "lead": (score - runner_up_score[row, attribute_index]).clip(0),
        "positive_score": score.clip(0),
        "is_best_score": score == best_score,
        "name_overlap": overlaps[row, class_index] * (mention_index < 0),
        "rarity": rarity,
        "is_denied": is_denied[row, class_index] & (mention_index < 0),
        "inferred_score": score * (mention_index < 0),
        "mention_rarity": rarity * (mention_index >= 0),
        **_describe_mentions(mentions, mention_index, cells, values),
    }
    return Candidates(
        product_index=products[row],
        attribute_index=attribute_index,
        class_index=class_index,
        mention_index=mention_index,
        score=score,
        features=np.array([features[name] for name in FEATURE_PRIORS], np.float32).T,
    )


def _find_top_classes(
    scorer: ClassScorer, scores: FloatArray, attribute_mask: BoolArray, multiple_mask: BoolArray
) -> tuple[IntArray, IntArray, FloatArray]:
    """Return the row and the class of the best `scores` of each cell in `attribute_mask`, and its second score."""
    row, attribute_index = np.nonzero(attribute_mask)
    shape = (len(row), _TOP_CLASS_COUNT)
    top_class, top_score = np.full(shape, -1), np.full(shape, NO_EVIDENCE_SCORE, np.float32)
    ranges = np.column_stack([row, *scorer.classes.find_ranges(attribute_index)])
    kernels.find_top_columns(scores, ranges, top_class, top_score)
    min_score = np.where(multiple_mask[attribute_index], _MIN_MULTIPLE_SCORE, top_score[:, 0] - _MAX_SCORE_GAP)
    cell_index, rank = np.nonzero((top_class >= 0) & (top_score >= min_score[:, None]) & scorer.is_known[top_class])
    runner_up_score = np.zeros(attribute_mask.shape, np.float32)
    runner_up_score[row, attribute_index] = top_score[:, 1]
    return row[cell_index], top_class[cell_index, rank], runner_up_score


def _describe_mentions(
    mentions: ClassMentions, mention_index: IntArray, cells: RowGroups, values: RowGroups
) -> dict[str, np.ndarray]:
    """Return the features that compare each row's mention, if any, with the other mentions of its cell."""
    is_mention = mention_index >= 0

    def get_column(column: np.ndarray) -> np.ndarray:
        return np.append(column, np.zeros(1, column.dtype))[mention_index]

    def sum_by_cell(mask: BoolArray) -> FloatArray:
        return cells.sum_values(mask)[cells.group_index]

    is_nested, is_in_title, cues = map(get_column, (mentions.is_nested, mentions.is_in_title, mentions.cues))
    is_outer = is_mention & ~is_nested
    position = np.where(is_outer, mention_index, len(mentions))
    is_first = is_outer & (position == cells.min_values(position)[cells.group_index])
    outer_count = sum_by_cell(is_outer)
    repeat_count = values.sum_values(is_outer)[values.group_index]
    is_rival = (repeat_count == 0) | (values.sum_values(is_in_title & is_outer)[values.group_index] == 0)
    return {
        "is_inferred": ~is_mention,
        "has_rival_mention": ~is_mention & (outer_count > 0),
        "has_rival_in_title": is_rival & (sum_by_cell(is_in_title & is_outer) > 0),
        "is_mention": is_mention,
        "is_in_title": is_in_title,
        "is_first": is_first,
        "is_first_in_title": is_first & is_in_title,
        "is_only_class": is_outer & (repeat_count == outer_count),
        "log_repeat_count": np.log(repeat_count.clip(1)),
        "is_nested": is_nested,
        "is_mined": get_column(mentions.is_mined),
        "is_near_name": get_column(mentions.is_near_name),
        **{name: cues & cue.value != 0 for name, cue in _CUE_FEATURES.items()},
    }
