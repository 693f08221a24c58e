"""Says in words what the context of a value holds against it."""

from latexspark.attributes.context_model import CUES, MISSING_NAME_COLUMN
from latexspark.attributes.model import Model
from latexspark.attributes.values import Predictions
from latexspark.catalog.batch import ProductBatch
from latexspark.text.cue_lexicon import ContextCue

_MAX_DESCRIBED_PROBABILITY = 0.8
_CUE_DESCRIPTIONS = {
    ContextCue.NEGATION: "it is negated",
    ContextCue.EXCLUSION: "it is of something that is not included",
    ContextCue.COMPATIBILITY: "it is of something that the product fits or works with",
    ContextCue.LOAD: "it is what the product holds",
    ContextCue.COMPARISON: "it is part of a comparison",
    ContextCue.REFERENCE_AMOUNT: "it is a reference or nutrition amount",
    ContextCue.SHIPPING: "it is about shipping",
    ContextCue.MINOR_COMPONENT: "it is a minor component",
    ContextCue.PART_NUMBER: "it is inside a part number",
    ContextCue.MODEL_NAME: "it is inside a model name",
    ContextCue.LIMIT: "it is a limit, which the catalog's cells do not confirm",
    ContextCue.PURPOSE: "it is what the product is for",
    ContextCue.DISTANT_NEGATION: "it follows a negation",
}


def describe_context(model: Model, batch: ProductBatch, prediction: Predictions) -> str | None:
    """Return the evidence against the one row of `prediction`, or None if its context has none."""
    if not model.safeguards or prediction.start[0] < 0:
        return None
    scores = model.safeguards.context_model.compute_scores(model.context_reader.read_features(batch, prediction))
    evidence = [
        *((scores.cue_probability[0, column], _CUE_DESCRIPTIONS[cue]) for column, cue in enumerate(CUES)),
        (scores.cue_probability[0, MISSING_NAME_COLUMN], "the attribute's name, which true values have, is missing"),
        (scores.word_probability[0], "its wording is common where the cell is empty, and no cell confirms it"),
        (scores.mark_probability[0], "a value with the same wording was marked wrong"),
    ]
    # A cue says more than the statistics of its words, so the first that is strong enough is named.
    descriptions = (description for probability, description in evidence if probability < _MAX_DESCRIBED_PROBABILITY)
    return None if scores.is_group_right[0] else next(descriptions, None)
