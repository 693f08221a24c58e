"""The compiled proposer against an enumeration of all spans."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from latexspark.attributes.text import proposer as proposer_module
from latexspark.attributes.text.proposer import Proposer, ProposerExamples, fit_proposer, list_cell_ranges
from latexspark.attributes.text.spans import list_cells
from latexspark.attributes.text.token_features import compute_token_features
from latexspark.attributes.text.vocabulary import build_vocabulary
from latexspark.catalog.batch import ProductBatch
from latexspark.text.phrase_matcher import MAX_PHRASE_TOKEN_COUNT
from tests.support.frames import build_batch, build_frame, create_config

FRAME = build_frame(["Acme red mug<br>with a lid, in a box of six or of twelve, for tea and coffee"], details="Blue")
BATCH = ProductBatch(build_batch(FRAME, create_config({}, text=["title", "details"])), np.arange(1), "en")


@pytest.fixture(scope="module")
def features():
    return compute_token_features(BATCH, build_vocabulary([BATCH]))


def enumerate_probabilities(proposer, features, attribute_index):
    """Return the probability of each (first token, token count)."""
    rows = features.hashes.astype(np.int64)
    weights = proposer.weights.astype(float)
    begin, inside, end = sum(weights[(rows + offset) % len(weights)] for offset in (0, attribute_index + 1)).sum(1).T
    odds = {
        (first, count): np.exp(
            begin[first]
            + inside[first : first + count].sum()
            + end[first + count - 1]
            + proposer.length_weights[attribute_index, count - 1]
        )
        for first in range(len(rows))
        for count in range(1, MAX_PHRASE_TOKEN_COUNT + 1)
        if not features.is_barrier[first : first + count].any()
    }
    return {span: value / (1 + sum(odds.values())) for span, value in odds.items()}


def test_proposals_are_the_most_probable_spans(features, monkeypatch):
    monkeypatch.setattr(
        proposer_module,
        "HYPERPARAMETERS",
        replace(proposer_module.HYPERPARAMETERS, min_probability=0, min_best_probability=0),
    )
    random = np.random.default_rng(0)
    weights, length_weights = (random.normal(0, 0.05, shape).astype(np.float32) for shape in ((256, 3), (2, 12)))
    proposer = Proposer(weights=weights, length_weights=length_weights)
    spans, log_partition = proposer.propose_spans(
        BATCH, features, list_cells(np.array([[False, True]])), np.zeros(2, bool)
    )
    probability = np.exp(proposer.score_spans(features, spans).sum(1) - log_partition)

    expected = enumerate_probabilities(proposer, features, 1)
    expected = dict(Counter(expected).most_common(proposer_module.HYPERPARAMETERS.max_span_count))
    actual = dict(zip(zip(spans.first_token, spans.token_count, strict=True), probability, strict=True))
    assert actual == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("is_multiple", [True, False])
@pytest.mark.parametrize("is_stated", [True, False])
def test_training_step_follows_the_gradient(features, monkeypatch, is_stated, is_multiple):
    # With a large initial square, Adagrad is gradient descent at a rate of 1e-6.
    settings = replace(
        proposer_module.HYPERPARAMETERS,
        epoch_count=1,
        shared_learning_rate=1.0,
        own_learning_rate=1.0,
        initial_gradient_square=1e12,
        word_dropout_percent=0,
        null_ratio=20.0,
    )
    monkeypatch.setattr(proposer_module, "HYPERPARAMETERS", settings)
    target = (BATCH.tokens.text_start[0] + 1, 2)
    examples = ProposerExamples(
        feature_hashes=features.hashes,
        is_barrier=features.is_barrier,
        cell_ranges=list_cell_ranges(BATCH, list_cells(np.ones((1, 1), bool))),
        span_counts=np.array([int(is_stated)]),
        spans=np.array([target]),
        fold_index=np.ones(1, np.int64),
    )
    stepped = fit_proposer(examples, held_out_fold=0, multiple_mask=np.array([is_multiple]), seed=0)
    gradient = -1e6 * stepped.weights.astype(float)

    def compute_loss(weights):
        initial_lengths = np.full((1, MAX_PHRASE_TOKEN_COUNT), settings.initial_length_weight)
        probability = enumerate_probabilities(Proposer(weights=weights, length_weights=initial_lengths), features, 0)
        total = sum(probability.values())
        if is_multiple:
            odds = np.array(list(probability.values())) / (1 - total)
            stated_odds = probability[target] / (1 - total) if is_stated else settings.null_ratio + odds
            return np.log1p(odds).sum() - np.log(stated_odds).sum()
        return -np.log(probability[target] if is_stated else total + settings.null_ratio * (1 - total))

    direction = 1e-5 * np.sign(gradient)
    expected = (compute_loss(direction) - compute_loss(-direction)) / 2
    assert (gradient * direction).sum() == pytest.approx(expected, rel=0.05)  # the smallest updates are skipped
