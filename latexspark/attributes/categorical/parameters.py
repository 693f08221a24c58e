"""The parameters of a closed-set type, and their stored form. Every literal key is part of the model format."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from latexspark.arrays.types import BoolArray, FloatArray, IntArray
from latexspark.attributes.base import StoredParameters
from latexspark.attributes.categorical.applicability import FillRateModel
from latexspark.attributes.categorical.candidates import ClassScorer
from latexspark.attributes.categorical.classes import ClassTable
from latexspark.attributes.categorical.classifier import LinearWeights
from latexspark.attributes.categorical.documents import NgramVocabulary
from latexspark.attributes.categorical.ranker import Ranker


class InferenceThresholds(NamedTuple):
    """What a class needs to be a value without a mention. Each has shape (class_count,)."""

    min_score: FloatArray
    min_probability: FloatArray  # infinite for a class that cannot be inferred


@dataclass(frozen=True, kw_only=True, eq=False)
class ClosedSetParameters:
    vocabulary: NgramVocabulary
    scorer: ClassScorer
    ranker: Ranker
    thresholds: InferenceThresholds
    applicability: FillRateModel
    varies_by_variant: BoolArray  # shape (attribute_count,)
    confusions: IntArray  # rows of an expected class, a predicted class and their held-out count, highest first


def serialize_closed_set(parameters: ClosedSetParameters) -> StoredParameters:
    vocabulary, scorer, ranker = parameters.vocabulary, parameters.scorer, parameters.ranker
    parts = {
        "vocabulary": {"hashes": vocabulary.ngram_hashes, "idf_weights": vocabulary.idf_weights},
        "classes": {
            "attribute": scorer.classes.attribute_index,
            "counts": scorer.class_counts,
            "min_inferred_score": parameters.thresholds.min_score,
            "min_inferred_probability": parameters.thresholds.min_probability,
        },
        "attributes": {
            "overall_fill_rate": parameters.applicability.overall_rate,
            "typical_fill_rate": parameters.applicability.typical_rate,
            "varies_by_variant": parameters.varies_by_variant,
        },
        "held_out": {"confusions": parameters.confusions},
        "class_weights": _serialize_weights(scorer.weights),
        "name_weights": _serialize_weights(scorer.name_weights),
        "applicability_weights": _serialize_weights(parameters.applicability.weights),
        "ranker": {
            "feature_weights": ranker.feature_weights,
            "context_hashes": ranker.context_hashes,
            "context_weights": ranker.context_weights,
        },
    }
    return StoredParameters({"classes": scorer.classes.names.tolist(), "min_norm": vocabulary.min_norm}, parts)


def deserialize_closed_set(stored: StoredParameters) -> ClosedSetParameters:
    metadata, parts = stored
    vocabulary, classes, attributes, ranker = (
        parts[name] for name in ("vocabulary", "classes", "attributes", "ranker")
    )
    return ClosedSetParameters(
        vocabulary=NgramVocabulary(
            ngram_hashes=vocabulary["hashes"], idf_weights=vocabulary["idf_weights"], min_norm=metadata["min_norm"]
        ),
        scorer=ClassScorer(
            classes=ClassTable(attribute_index=classes["attribute"], names=np.array(metadata["classes"], object)),
            weights=_deserialize_weights(parts["class_weights"]),
            name_weights=_deserialize_weights(parts["name_weights"]),
            class_counts=classes["counts"],
            is_known=np.ones(len(classes["counts"]), bool),
        ),
        ranker=Ranker(
            feature_weights=ranker["feature_weights"],
            context_hashes=ranker["context_hashes"],
            context_weights=ranker["context_weights"],
        ),
        thresholds=InferenceThresholds(classes["min_inferred_score"], classes["min_inferred_probability"]),
        applicability=FillRateModel(
            weights=_deserialize_weights(parts["applicability_weights"]),
            overall_rate=attributes["overall_fill_rate"],
            typical_rate=attributes["typical_fill_rate"],
        ),
        varies_by_variant=attributes["varies_by_variant"],
        confusions=parts["held_out"]["confusions"],
    )


def _serialize_weights(weights: LinearWeights) -> dict[str, np.ndarray]:
    matrix = weights.matrix
    return {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": np.array(matrix.shape)}


def _deserialize_weights(arrays: Mapping[str, np.ndarray]) -> LinearWeights:
    return LinearWeights(
        sparse.csr_matrix((arrays["data"], arrays["indices"], arrays["indptr"]), tuple(arrays["shape"]))
    )
