import numpy as np
import pytest

from latexspark.attributes.numeric.applicability import (
    ApplicabilityFeatures,
    ApplicabilityTargets,
    build_vocabulary,
    fit_applicability,
)

DEVICE, ACCESSORY = [11, 12, 13], [21, 22, 23]


def create_features(word_hashes):
    word_hashes = np.array(word_hashes, np.uint64)
    return ApplicabilityFeatures(
        attribute_index=np.zeros(len(word_hashes), np.int64),
        word_hashes=word_hashes,
        word_weights=np.ones(word_hashes.shape),
        context_hashes=word_hashes[:, :1] + np.uint64(100),
        ownership_score=np.zeros(len(word_hashes)),
    )


def test_vocabulary_counts_a_word_once_per_product_and_drops_unique_words():
    vocabulary = build_vocabulary(np.array([[0, 5, 5, 6], [0, 5, 7, 7]], np.uint64))
    assert vocabulary.token_hashes.tolist() == [5]
    assert vocabulary.idf_weights == pytest.approx([np.log(3 / 2), 0])


def test_attribute_does_not_apply_to_products_whose_kind_is_never_filled():
    features, index = create_features([DEVICE] * 40 + [ACCESSORY] * 40), np.arange(80)
    targets = ApplicabilityTargets(is_filled=index < 30, mention_probability=np.ones(80), fold_index=index % 5)
    weights = build_vocabulary(features.word_hashes).compute_tfidf_weights(features)
    applicability, held_out_scores = fit_applicability(features, weights, targets, attribute_count=1)
    assert applicability.compute_probabilities(features, held_out_scores) == pytest.approx(
        [1] * 40 + [0] * 40, abs=0.01
    )
