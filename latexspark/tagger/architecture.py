"""The hyperparameters that determine the shapes of a tagger's weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

BILSTM = "bilstm"

# The keys and their defaults are part of the model format and of the model id, and must not change.
_STORED_DEFAULTS: dict[str, Any] = {"encoder": BILSTM, "width": 32, "words": 0, "pretrained": [0, 0], "clue_rows": 0}


@dataclass(frozen=True, kw_only=True)
class Architecture:
    encoder: str = BILSTM  # or the name of a Hugging Face model
    head_count: int
    # For each emission feature, its initial weight for the tags O, B and I.
    emission_feature_priors: Sequence[tuple[float, float, float]]
    hidden_size: int = 32
    vocabulary_size: int = 0
    pretrained_shape: tuple[int, int] = (0, 0)  # word count and vector size
    sparse_bucket_count: int = 0


def serialize_architecture(architecture: Architecture) -> dict[str, Any]:
    """Return the JSON object for `architecture`. Keys that have their stored default are omitted."""
    stored = {
        "encoder": architecture.encoder,
        "heads": architecture.head_count,
        "hint_weights": [list(map(float, prior)) for prior in architecture.emission_feature_priors],
        "width": architecture.hidden_size,
        "words": architecture.vocabulary_size,
        "pretrained": list(architecture.pretrained_shape),
        "clue_rows": architecture.sparse_bucket_count,
    }
    return {key: value for key, value in stored.items() if value != _STORED_DEFAULTS.get(key)}


def deserialize_architecture(stored: Mapping[str, Any]) -> Architecture:
    """Return the architecture that `serialize_architecture` stored."""
    stored = {**_STORED_DEFAULTS, **stored}
    return Architecture(
        encoder=stored["encoder"],
        head_count=stored["heads"],
        emission_feature_priors=[tuple(prior) for prior in stored["hint_weights"]],
        hidden_size=stored["width"],
        vocabulary_size=stored["words"],
        pretrained_shape=tuple(stored["pretrained"]),
        sparse_bucket_count=stored["clue_rows"],
    )
