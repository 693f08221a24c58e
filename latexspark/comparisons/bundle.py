"""The stored form of a detector. Every literal key here is part of the format and must not change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from latexspark.comparisons.dependency_detector import DependencyDetector
from latexspark.comparisons.linear import Classifier
from latexspark.comparisons.records import Comparison
from latexspark.storage.model_store import Manifest, ModelFormat, compute_model_id, pack_parts, unpack_parts
from latexspark.storage.paths import join_location
from latexspark.tagger.architecture import deserialize_architecture, serialize_architecture
from latexspark.tagger.model import Tagger


class Detector(Protocol):
    @property
    def language(self) -> str: ...

    def detect(self, texts: Sequence[str]) -> list[list[Comparison]]:
        """For each sentence."""


def _compute_id(manifest: Manifest, weights: bytes) -> str:
    return compute_model_id(weights, manifest["language"], manifest["pipeline"], manifest["tagger"])


FORMAT = ModelFormat(
    "detector.json", 1, lambda manifest, weights: _compute_id(manifest, weights) == manifest["model_id"]
)


@dataclass(frozen=True)
class DetectorBundle:
    """A detector as it is stored. This is also how it is sent to executors."""

    manifest: Manifest
    weights: bytes

    @property
    def model_id(self) -> str:
        return self.manifest["model_id"]

    @property
    def language(self) -> str:
        return self.manifest["language"]

    def deserialize(self) -> Detector:
        parts = unpack_parts(self.weights)
        if pipeline := self.manifest["pipeline"]:
            keys = ("predicates", "arguments", "roles", "labels")
            return DependencyDetector(pipeline, *(_deserialize_classifier(parts[key]) for key in keys))
        from latexspark.comparisons.tagger_detector import TaggerDetector  # imports torch

        tagger = Tagger(architecture=deserialize_architecture(self.manifest["tagger"]), arrays=parts["tagger"])
        return TaggerDetector(self.language, tagger, _deserialize_classifier(parts["links"]))

    def save(self, models_directory: str) -> str:
        """Write the detector into its own directory under `models_directory`, and return that."""
        return FORMAT.save_model(join_location(models_directory, self.model_id), self.manifest, self.weights)

    @classmethod
    def load(cls, model_directory: str) -> Self:
        return cls(*FORMAT.load_model(model_directory))


def serialize_detector(detector: Any, input_digest: str | None = None) -> DetectorBundle:
    """`input_digest` identifies what a job trained `detector` on."""
    content: Manifest = {"inputs": input_digest, "language": detector.language, "pipeline": None, "tagger": None}
    if isinstance(detector, DependencyDetector):
        content["pipeline"] = detector.pipeline
        parts = {
            "predicates": _serialize_classifier(detector.predicates),
            "arguments": _serialize_classifier(detector.arguments),
            "roles": _serialize_classifier(detector.roles),
            "labels": _serialize_classifier(detector.labels),
        }
    else:
        content["tagger"] = serialize_architecture(detector.tagger.architecture)
        parts = {"tagger": detector.tagger.arrays, "links": _serialize_classifier(detector.links)}
    weights = pack_parts(parts)
    return DetectorBundle(FORMAT.create_manifest({"model_id": _compute_id(content, weights), **content}), weights)


def _serialize_classifier(classifier: Classifier) -> dict[str, np.ndarray]:
    return {"keys": classifier.keys, "weights": classifier.weights, "bias": classifier.bias}


def _deserialize_classifier(arrays: Mapping[str, np.ndarray]) -> Classifier:
    return Classifier(arrays["keys"], arrays["weights"], arrays["bias"])
