"""Fits the classifier, and then the ranker on the scores of classifiers that did not see each product."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from latexspark.arrays.hashing import pack_index_pairs
from latexspark.arrays.types import BoolArray, FloatArray, IntArray
from latexspark.attributes.base import FitResult
from latexspark.attributes.categorical.applicability import fit_fill_rate_model
from latexspark.attributes.categorical.candidates import Candidates, ClassScorer, build_candidates
from latexspark.attributes.categorical.classes import ClassTable
from latexspark.attributes.categorical.classifier import NO_EVIDENCE_SCORE, LinearWeights, fit_class_weights
from latexspark.attributes.categorical.documents import NgramVocabulary, build_vocabulary, hash_ngrams
from latexspark.attributes.categorical.inference import (
    ClassProbabilities,
    compute_class_probabilities,
)
from latexspark.attributes.categorical.mentions import ClassMentions, MentionFinder
from latexspark.attributes.categorical.parameters import ClosedSetParameters, InferenceThresholds
from latexspark.attributes.categorical.ranker import PRIOR_MEANS, Ranker, RankerProblem
from latexspark.attributes.dataset import FOLD_COUNT, TrainingDataset
from latexspark.attributes.labels import Labels
from latexspark.attributes.metrics import HeldOutResults
from latexspark.text.terms import build_phrase_terms

_MAX_RANKER_CELL_COUNT = 4_000  # for each attribute
_MIN_ODDS_RATIO = 1.5  # of an inferred class, against its base rate
_MIN_UNSTATED_CELL_COUNT = 5  # with fewer, nothing shows what the cell holds when the text is silent
_MAX_CONFUSION_COUNT, _MIN_CONFUSION_PROBABILITY = 8, 0.5
_MIN_EVIDENCE = 0.4  # what the text must add to the score of a class that it does not mention
_LOW_EVIDENCE_QUANTILE, _LOW_EVIDENCE_FACTOR = 0.05, 0.7


class ClosedSetProblem(NamedTuple):
    dataset: TrainingDataset
    labels: Labels  # the trainable labels of the type's attributes
    classes: ClassTable
    main_phrases: Sequence[str]  # what a text calls each class, which for a boolean is not "true"; may be empty
    is_declared: BoolArray  # shape (class_count,); the class exists without any cell
    infer_mask: BoolArray  # shape (attribute_count,); the config's `infer`
    get_mention_finder: Callable[[str], MentionFinder]  # by language
    pools_unstated_cells: bool  # the unstated cells of one class let all classes of its attribute be inferred


class _Corpus(NamedTuple):
    vocabulary: NgramVocabulary
    documents: sparse.csr_matrix  # a row for each product of the dataset
    mentions: ClassMentions  # in the cells that have a label
    language: str  # the most frequent


def fit_closed_set(problem: ClosedSetProblem) -> FitResult[ClosedSetParameters]:
    dataset, labels, classes = problem.dataset, problem.labels, problem.classes
    product_count, class_index = len(dataset.annotations), classes.find_classes(labels.attribute_index, labels.text)
    multiple_mask = np.array([attribute.config.multiple for attribute in dataset.attributes], bool)
    label_mask = np.zeros((product_count, len(dataset.attributes)), bool)
    label_mask[labels.product_index, labels.attribute_index] = True
    targets = sparse.csr_matrix(
        (np.ones(len(labels), bool), (labels.product_index, class_index)), (product_count, len(classes))
    )
    corpus = _read_corpus(problem, label_mask)
    name_weights = LinearWeights(_build_name_weights(problem.main_phrases, corpus))

    def fit_scorer(product_mask: BoolArray) -> ClassScorer:
        class_counts = np.bincount(class_index[product_mask[labels.product_index]], minlength=len(classes))
        return ClassScorer(
            classes=classes,
            weights=LinearWeights(
                _fit_all_weights(corpus.documents, targets, classes, label_mask & product_mask[:, None])
            ),
            name_weights=name_weights,
            class_counts=class_counts,
            is_known=(class_counts > 0) | problem.is_declared,
        )

    parts = [
        build_candidates(
            fit_scorer(~mask), corpus.documents, corpus.mentions, label_mask & mask[:, None], multiple_mask
        )
        for mask in (dataset.fold_index == fold for fold in range(FOLD_COUNT))
        if mask.any()
    ]
    candidates = Candidates.concatenate_tables(parts).sort_by_cell()
    label_keys = pack_index_pairs(labels.product_index, class_index)
    is_correct = np.isin(pack_index_pairs(candidates.product_index, candidates.class_index), label_keys)
    ranker, logits = _fit_ranker(candidates, corpus.mentions, is_correct, dataset.fold_index, multiple_mask)
    thresholds = _compute_thresholds(problem, class_index, label_mask.sum(0), candidates[is_correct])
    held_out = compute_class_probabilities(candidates, logits, candidates.group_rivals(multiple_mask), thresholds)
    held_out = held_out[
        held_out.is_best & ((held_out.mention_index >= 0) | problem.infer_mask[held_out.attribute_index])
    ]

    parameters = ClosedSetParameters(
        vocabulary=corpus.vocabulary,
        scorer=fit_scorer(np.ones(product_count, bool)),
        ranker=ranker,
        thresholds=thresholds,
        applicability=fit_fill_rate_model(corpus.documents, dataset.filled_cells, label_mask),
        varies_by_variant=dataset.varies_by_variant,
        confusions=_count_confusions(labels, class_index, held_out),
    )
    return FitResult(parameters, _build_held_out_results(problem, class_index, held_out, multiple_mask))


def _read_corpus(problem: ClosedSetProblem, label_mask: BoolArray) -> _Corpus:
    ngrams, row_indices, mention_parts, language_counts = [], [], [], Counter[str]()
    for batch in problem.dataset.iterate_batches():
        ngrams.append(hash_ngrams(batch))
        row_indices.append(batch.row_index)
        language_counts[batch.locale.language] += len(batch)
        mentions = problem.get_mention_finder(batch.locale.language).find_mentions(batch, label_mask[batch.row_index])
        mention_parts.append(replace(mentions, product_index=batch.row_index[mentions.product_index]))
    vocabulary = build_vocabulary(ngrams)
    documents = sparse.vstack([vocabulary.build_documents(each).matrix for each in ngrams], "csr")
    return _Corpus(
        vocabulary,
        documents[np.argsort(np.concatenate(row_indices))],
        ClassMentions.concatenate_tables(mention_parts),
        language_counts.most_common(1)[0][0],
    )


def _build_name_weights(phrases: Sequence[str], corpus: _Corpus) -> sparse.csr_matrix:
    """Return each term's share of each class's name, by IDF: "Rioja" is most of "Rioja And Navarra"."""
    vocabulary, names = (
        corpus.vocabulary,
        list(map(np.unique, build_phrase_terms(phrases, corpus.language))),
    )
    class_index = np.repeat(np.arange(len(names)), [len(terms) for terms in names])
    feature_index = 2 * vocabulary.ngrams.find_indices(np.concatenate(names))
    class_index, feature_index = class_index[feature_index >= 0], feature_index[feature_index >= 0]
    weights = vocabulary.idf_weights[feature_index] ** 2
    shares = weights / np.bincount(class_index, weights, len(names)).clip(1)[class_index]
    return sparse.csr_matrix(
        (shares.astype(np.float32), (feature_index, class_index)), (len(vocabulary.idf_weights), len(names))
    )


def _fit_all_weights(
    documents: sparse.csr_matrix, targets: sparse.csr_matrix, classes: ClassTable, label_mask: BoolArray
) -> sparse.csr_matrix:
    attribute_index, blocks = np.unique(classes.attribute_index), []
    for index, start, end in zip(attribute_index, *classes.find_ranges(attribute_index), strict=True):
        rows = np.flatnonzero(label_mask[:, index])
        blocks.append(fit_class_weights(documents[rows], targets[rows, start:end]))
    return sparse.hstack(blocks, "csc").tocsr()


def _fit_ranker(
    candidates: Candidates,
    mentions: ClassMentions,
    is_correct: BoolArray,
    fold_index: IntArray,
    multiple_mask: BoolArray,
) -> tuple[Ranker, FloatArray]:
    """Return the ranker, and each candidate's logit from a ranker that was fitted without its fold."""
    feature_weights, logits = np.tile(PRIOR_MEANS, (len(multiple_mask), 1)), np.zeros(len(candidates))
    context_hashes, context_weights = [np.zeros(0, np.uint64)], []
    for attribute_index in np.unique(candidates.attribute_index):
        rows = np.flatnonzero(candidates.attribute_index == attribute_index)
        own = candidates[rows]
        problem = RankerProblem(own, mentions, is_correct[rows], own.group_rivals(multiple_mask))
        products, cell_index = np.unique(own.product_index, return_inverse=True)
        is_sampled = np.random.default_rng(0).permutation(len(products))[cell_index] < _MAX_RANKER_CELL_COUNT
        for fold in range(FOLD_COUNT):
            is_held_out = fold_index[own.product_index] == fold
            coefficients = problem.fit_coefficients(is_sampled & ~is_held_out)
            logits[rows[is_held_out]] = problem.compute_logits(coefficients, is_held_out)
        feature_weights[attribute_index], weights = problem.compute_weights(problem.fit_coefficients(is_sampled))
        context_hashes.append(problem.context_hashes)
        context_weights.append(weights)
    ranker = Ranker(
        feature_weights=feature_weights.astype(np.float32),
        context_hashes=np.concatenate(context_hashes),
        context_weights=np.concatenate([*context_weights, np.zeros(1)]).astype(np.float32),
    )
    return ranker, logits


def _compute_thresholds(
    problem: ClosedSetProblem, class_index: IntArray, cell_counts: IntArray, correct: Candidates
) -> InferenceThresholds:
    """`correct` are the held-out candidates that match their cell.

    Where the text always gives strong evidence, the ranker never sees weak evidence fail, so it must not count.
    """
    attribute_index, class_count = problem.classes.attribute_index, len(problem.classes)
    base_rate = np.bincount(class_index, minlength=class_count) / cell_counts[attribute_index]
    unstated_counts = np.bincount(class_index, problem.labels.span_count == 0, class_count)
    if problem.pools_unstated_cells:
        unstated_counts = np.bincount(attribute_index, unstated_counts)[attribute_index]
    probability = _MIN_ODDS_RATIO * base_rate / (_MIN_ODDS_RATIO * base_rate + 1 - base_rate)
    can_infer = (unstated_counts >= _MIN_UNSTATED_CELL_COUNT) & (base_rate < 1)
    evidence = pd.Series(correct.score - NO_EVIDENCE_SCORE)[correct.mention_index < 0]
    low_evidence = evidence.groupby(correct.attribute_index[correct.mention_index < 0]).quantile(_LOW_EVIDENCE_QUANTILE)
    min_evidence = np.fmax(_LOW_EVIDENCE_FACTOR * low_evidence.reindex(attribute_index).to_numpy(), _MIN_EVIDENCE)
    return InferenceThresholds(NO_EVIDENCE_SCORE + min_evidence, np.where(can_infer, probability, np.inf))


def _count_confusions(labels: Labels, class_index: IntArray, predictions: ClassProbabilities) -> IntArray:
    """Return `ClosedSetParameters.confusions`: in each cell, a class that was missed and one predicted in its place."""
    predictions = predictions[predictions.probability >= _MIN_CONFUSION_PROBABILITY]
    expected = pd.DataFrame({"cell": labels.cell_key, "attribute": labels.attribute_index, "class": class_index})
    predicted = pd.DataFrame({"cell": predictions.cell_key, "class": predictions.class_index})
    rows = expected.merge(predicted, "outer", indicator="side")
    pairs = rows[rows["side"] == "left_only"].merge(rows[rows["side"] == "right_only"], on="cell")
    counts = pairs.groupby(["attribute_x", "class_x", "class_y"]).size().sort_values(ascending=False, kind="stable")
    return counts.groupby("attribute_x").head(_MAX_CONFUSION_COUNT).reset_index().to_numpy(np.int64)[:, 1:]


def _build_held_out_results(
    problem: ClosedSetProblem, class_index: IntArray, predictions: ClassProbabilities, multiple_mask: BoolArray
) -> HeldOutResults:
    """Return a row for each label, and one for each other value that is predicted for a `multiple` cell."""
    labels = problem.labels

    def compute_keys(rows: Labels | ClassProbabilities, row_class: IntArray) -> IntArray:
        group = np.where(multiple_mask[rows.attribute_index], len(multiple_mask) + row_class, rows.attribute_index)
        return pack_index_pairs(rows.product_index, group)

    label_keys, prediction_keys = compute_keys(labels, class_index), compute_keys(predictions, predictions.class_index)
    _, label_index, prediction_index = np.intersect1d(label_keys, prediction_keys, return_indices=True)
    confidence, is_correct = np.zeros(len(labels)), np.zeros(len(labels), bool)
    confidence[label_index] = predictions.probability[prediction_index]
    is_correct[label_index] = predictions.class_index[prediction_index] == class_index[label_index]
    extra = predictions[~np.isin(prediction_keys, label_keys)]
    return HeldOutResults(
        category_index=problem.dataset.categories.indices.to_numpy()[
            np.append(labels.product_index, extra.product_index)
        ],
        attribute_index=np.append(labels.attribute_index, extra.attribute_index),
        is_stated=np.pad(problem.infer_mask[labels.attribute_index] | (labels.span_count > 0), (0, len(extra))),
        confidence=np.append(confidence, extra.probability),
        is_correct=np.pad(is_correct, (0, len(extra))),
    )
