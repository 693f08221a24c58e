"""The parameters of text attributes and their stored form. Every literal key is part of the model format."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from latexspark.arrays.types import BoolArray
from latexspark.attributes.base import StoredParameters
from latexspark.attributes.calibration import Calibration
from latexspark.attributes.scope import Scope
from latexspark.attributes.text.candidates import CandidateFinder
from latexspark.attributes.text.known_values import KnownValues, Phrases
from latexspark.attributes.text.proposer import Proposer
from latexspark.attributes.text.scorer import SpanScorer
from latexspark.attributes.text.span_model import SpanModel
from latexspark.attributes.text.tagger_inputs import Lexicon
from latexspark.attributes.text.tagger_model import TaggerModel
from latexspark.attributes.text.vocabulary import CodeTable, Vocabulary
from latexspark.tagger.architecture import deserialize_architecture, serialize_architecture
from latexspark.tagger.model import Tagger

_TAGGER_KEYS = ("tagger", "second_tagger")  # only format 1 has the second

Parts = Mapping[str, Mapping[str, np.ndarray]]


@dataclass(frozen=True, kw_only=True)
class TextParameters:
    span_model: SpanModel | None  # None in format 1
    tagger_model: TaggerModel | None  # only with a pretrained encoder, and in format 1
    # Shape (attribute_count,)
    varies_by_variant: BoolArray
    omits_separators: BoolArray  # its cells have `AB1200` where the text has `AB-12-00`


def serialize_text_parameters(parameters: TextParameters) -> StoredParameters:
    parts = {
        "variants": {"varies": parameters.varies_by_variant},
        "identifiers": {"omits_separators": parameters.omits_separators},
    }
    architectures = {}
    if parameters.span_model:
        parts |= _serialize_span_model(parameters.span_model)
    if model := parameters.tagger_model:
        lexicon = model.lexicon
        parts["lexicon"] = {"phrases": lexicon.phrase_hashes, "keys": lexicon.pair_hashes, "counts": lexicon.counts}
        parts["calibration"] = {"weights": model.calibration.weights}
        for key, tagger in zip(_TAGGER_KEYS, model.taggers, strict=False):
            parts[key], architectures[key] = dict(tagger.arrays), serialize_architecture(tagger.architecture)
    return StoredParameters({"taggers": architectures}, parts)


def deserialize_text_parameters(stored: StoredParameters) -> TextParameters:
    parts, varies_by_variant = stored.parts, stored.parts["variants"]["varies"]
    return TextParameters(
        span_model=_deserialize_span_model(parts) if "proposer" in parts else None,
        tagger_model=_deserialize_tagger_model(stored) if stored.metadata["taggers"] else None,
        varies_by_variant=varies_by_variant,
        omits_separators=parts.get("identifiers", {}).get("omits_separators", np.zeros_like(varies_by_variant)),
    )


def _serialize_span_model(model: SpanModel) -> dict[str, dict[str, np.ndarray]]:
    proposer, phrases, scorer = model.finder.proposer, model.finder.known_values.phrases, model.scorer
    return {
        "words": {"hashes": model.vocabulary.words.hashes, "codes": model.vocabulary.words.codes},
        "pairs": {"hashes": model.vocabulary.pairs.hashes, "codes": model.vocabulary.pairs.codes},
        "proposer": {"weights": proposer.weights, "length_weights": proposer.length_weights},
        "multiple": {"mask": model.finder.multiple_mask},
        "known_values": {
            "phrases": phrases.phrase_hash,
            "first_tokens": phrases.first_token_hash,
            "attributes": phrases.attribute_index,
            "cell_counts": phrases.cell_count,
        },
        "scorer": {"features": scorer.feature_hashes, "hashed": scorer.hashed_weights, "dense": scorer.dense_weights},
        "scope": {"categories": model.scope.category_hashes, "applies": model.scope.mask},
    }


def _deserialize_span_model(parts: Parts) -> SpanModel:
    proposer, known, scorer, scope = (parts[name] for name in ("proposer", "known_values", "scorer", "scope"))
    words, pairs = (CodeTable(hashes=parts[name]["hashes"], codes=parts[name]["codes"]) for name in ("words", "pairs"))
    phrases = Phrases(
        phrase_hash=known["phrases"],
        first_token_hash=known["first_tokens"],
        value_hash=known["phrases"],
        attribute_index=known["attributes"],
        cell_count=known["cell_counts"],
    )
    return SpanModel(
        vocabulary=Vocabulary(words=words, pairs=pairs),
        finder=CandidateFinder(
            proposer=Proposer(weights=proposer["weights"], length_weights=proposer["length_weights"]),
            known_values=KnownValues(phrases),
            multiple_mask=parts["multiple"]["mask"],
        ),
        scorer=SpanScorer(
            feature_hashes=scorer["features"], hashed_weights=scorer["hashed"], dense_weights=scorer["dense"]
        ),
        scope=Scope(category_hashes=scope["categories"], mask=scope["applies"]),
    )


def _deserialize_tagger_model(stored: StoredParameters) -> TaggerModel:
    parts, architectures, lexicon = stored.parts, stored.metadata["taggers"], stored.parts["lexicon"]
    return TaggerModel(
        lexicon=Lexicon(phrase_hashes=lexicon["phrases"], pair_hashes=lexicon["keys"], counts=lexicon["counts"]),
        taggers=[
            Tagger(architecture=deserialize_architecture(architectures[key]), arrays=parts[key])
            for key in _TAGGER_KEYS
            if key in architectures
        ],
        calibration=Calibration(parts["calibration"]["weights"]),
    )
