"""The learned parameters of numeric attributes, and their stored form."""

from dataclasses import dataclass

from latexspark.arrays.types import BoolArray, IntArray
from latexspark.attributes.base import StoredParameters
from latexspark.attributes.calibration import Calibration
from latexspark.attributes.numeric.applicability import Applicability, IdfVocabulary
from latexspark.attributes.numeric.scorer import Scorer
from latexspark.attributes.numeric.value_histogram import ValueHistogram
from latexspark.tagger.architecture import deserialize_architecture, serialize_architecture
from latexspark.tagger.model import Tagger


@dataclass(frozen=True, kw_only=True)
class NumericParameters:
    histogram: ValueHistogram
    scorer: Scorer
    tagger: Tagger | None  # None unless the calibration enables it for an attribute
    calibration: Calibration
    vocabulary: IdfVocabulary
    applicability: Applicability
    varies_by_variant: BoolArray  # shape (attribute_count,)
    strong_cue_bits: IntArray  # shape (attribute_count,); the `ContextCue`s that demote a candidate


def serialize_numeric_parameters(parameters: NumericParameters) -> StoredParameters:
    """The keys are part of the model format and must not change."""
    histogram, scorer, tagger = parameters.histogram, parameters.scorer, parameters.tagger
    vocabulary, applicability = parameters.vocabulary, parameters.applicability
    parts = {
        "profile": {"counts": histogram.counts, "usual": histogram.plausible_range},
        "scorer": {
            "keys": scorer.feature_hashes,
            "key_weights": scorer.hashed_weights,
            "cue_weights": scorer.dense_weights,
        },
        "tagger": dict(tagger.arrays) if tagger else {},
        "calibration": {"weights": parameters.calibration.weights},
        "vocabulary": {"keys": vocabulary.token_hashes, "rarity": vocabulary.idf_weights},
        "applicability": {
            "keys": applicability.feature_hashes,
            "table": applicability.statistics,
            "typical": applicability.median_scores,
        },
        "variants": {"varies": parameters.varies_by_variant},
        "cues": {"strong": parameters.strong_cue_bits},
    }
    architectures = {"tagger": serialize_architecture(tagger.architecture)} if tagger else {}
    return StoredParameters({"taggers": architectures}, parts)


def deserialize_numeric_parameters(stored: StoredParameters) -> NumericParameters:
    parts, architecture = stored.parts, stored.metadata["taggers"].get("tagger")
    histogram, scorer, vocabulary, applicability = (
        parts[name] for name in ("profile", "scorer", "vocabulary", "applicability")
    )
    return NumericParameters(
        histogram=ValueHistogram(counts=histogram["counts"], plausible_range=histogram["usual"]),
        scorer=Scorer(
            feature_hashes=scorer["keys"], hashed_weights=scorer["key_weights"], dense_weights=scorer["cue_weights"]
        ),
        tagger=architecture and Tagger(architecture=deserialize_architecture(architecture), arrays=parts["tagger"]),
        calibration=Calibration(parts["calibration"]["weights"]),
        vocabulary=IdfVocabulary(token_hashes=vocabulary["keys"], idf_weights=vocabulary["rarity"]),
        applicability=Applicability(
            feature_hashes=applicability["keys"],
            statistics=applicability["table"],
            median_scores=applicability["typical"],
        ),
        varies_by_variant=parts["variants"]["varies"],
        strong_cue_bits=parts["cues"]["strong"],
    )
