"""The attribute type of open sets, such as brands, whose values are spans of the text."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from babel import Locale

from latexspark.arrays.types import BoolArray, FloatArray
from latexspark.attributes.attribute import Alias, Attribute
from latexspark.attributes.base import AttributeType, FitResult, StoredParameters
from latexspark.attributes.corrections import Corrections
from latexspark.attributes.dataset import TrainingDataset
from latexspark.attributes.labels import Labels, SpanLabels
from latexspark.attributes.schema import RejectionReason
from latexspark.attributes.text.cells import AllowedValues, compact_identifier, format_text_values, parse_text_cells
from latexspark.attributes.text.labelling import find_label_spans
from latexspark.attributes.text.parameters import TextParameters, deserialize_text_parameters, serialize_text_parameters
from latexspark.attributes.text.selection import ScoredSpans, mix_spans, rank_values
from latexspark.attributes.text.tagger_model import TaggerModel
from latexspark.attributes.text.training import fit_text_parameters
from latexspark.attributes.values import (
    CellFormats,
    FormattedCells,
    Predictions,
    RankedCandidates,
    RawCells,
    ReasonArray,
    Values,
    create_null_array,
    create_reason_array,
)
from latexspark.catalog.batch import ProductBatch
from latexspark.config.attributes import TextConfig
from latexspark.text.terms import hash_spellings

_MIN_LISTED_PROBABILITY = 0.05


class TextType(AttributeType[TextParameters]):
    name = "text"
    config_classes = (TextConfig,)

    def __init__(self, attributes: Sequence[Attribute], aliases: Sequence[Alias] = ()) -> None:
        super().__init__(attributes, aliases)
        self._multiple_mask = np.array([attribute.config.multiple for attribute in attributes], bool)
        self._allowed_values = AllowedValues(
            {
                index: attribute.config.allowed
                for index, attribute in enumerate(attributes)
                if self.own_mask[index] and attribute.config.allowed is not None
            }
        )

    def parse_values(self, cells: RawCells, locale: Locale) -> Values:
        return parse_text_cells(cells, self._allowed_values)

    def format_values(self, values: Values, cell_formats: CellFormats, locale: Locale) -> FormattedCells:
        return format_text_values(values, cell_formats, self.attributes)

    def match_values(self, actual: Values, expected: Values) -> BoolArray:
        """Letter case, accents, spacing and hyphens between words are ignored."""
        return hash_spellings(actual.text) == hash_spellings(expected.text)

    def check_constraints(self, values: Values) -> ReasonArray:
        return create_reason_array(self._allowed_values.find_violations(values), RejectionReason.NOT_ALLOWED)

    def label_spans(
        self, batch: ProductBatch, labels: Labels, corrections: Corrections, category_mask: BoolArray
    ) -> SpanLabels:
        return SpanLabels(labels, find_label_spans(batch, labels, self._allowed_values))

    def fit_parameters(self, dataset: TrainingDataset) -> FitResult[TextParameters]:
        return fit_text_parameters(dataset, self._allowed_values, self.own_mask, self._multiple_mask)

    def predict_values(
        self, parameters: TextParameters, batch: ProductBatch, attribute_mask: BoolArray, selected_mask: BoolArray
    ) -> Predictions:
        spans = self._score_spans(parameters, batch, attribute_mask, selected_mask)
        span_index, probability, is_selected = rank_values(spans, self._multiple_mask)
        is_selected &= probability >= _MIN_LISTED_PROBABILITY
        return self._build_predictions(parameters, batch, spans[span_index[is_selected]], probability[is_selected])

    def rank_candidates(
        self, parameters: TextParameters, batch: ProductBatch, attribute_mask: BoolArray
    ) -> RankedCandidates:
        """Return the most probable mention of each value."""
        spans = self._score_spans(parameters, batch, attribute_mask, self.own_mask)
        values = rank_values(spans, self._multiple_mask)
        is_listed = values.probability >= _MIN_LISTED_PROBABILITY
        span_index, probability, is_selected = (column[is_listed] for column in values)
        spans = spans[span_index]
        return RankedCandidates(
            **vars(self._build_predictions(parameters, batch, spans, np.where(is_selected, probability, np.nan))),
            is_best=is_selected,
            scorer_probability=spans.probability,
            tagger_probability=probability,
        )

    def _score_spans(
        self, parameters: TextParameters, batch: ProductBatch, attribute_mask: BoolArray, selected_mask: BoolArray
    ) -> ScoredSpans:
        span_model, tagger_model = parameters.span_model, parameters.tagger_model
        if not span_model:
            return cast(TaggerModel, tagger_model).score_spans(batch, attribute_mask & selected_mask)
        spans = span_model.score_spans(batch, attribute_mask, self._allowed_values.phrases)
        if not tagger_model:
            return spans
        tagged_mask = attribute_mask & selected_mask & ~self._multiple_mask
        is_tagged = tagged_mask[spans.product_index, spans.attribute_index]
        return mix_spans(spans, is_tagged, tagger_model.score_spans(batch, tagged_mask), self._allowed_values.phrases)

    def _build_predictions(
        self, parameters: TextParameters, batch: ProductBatch, spans: ScoredSpans, probability: FloatArray
    ) -> Predictions:
        tokens, attribute_index, row_count = batch.tokens, spans.attribute_index, len(spans)
        start, end = tokens.start[spans.first_token], tokens.end[spans.last_token]
        text = np.array([" ".join(form.split()) for form in tokens.get_surface_forms(start, end)], object)
        rows = np.flatnonzero(parameters.omits_separators[attribute_index])
        text[rows] = [compact_identifier(identifier) for identifier in text[rows]]
        text_index = tokens.find_text_indices(spans.first_token)
        is_shared = batch.is_shared[text_index] & parameters.varies_by_variant[attribute_index]
        return Predictions(
            product_index=spans.product_index,
            attribute_index=attribute_index,
            number=np.full(row_count, np.nan),
            resolution=np.zeros(row_count),
            text=self._allowed_values.resolve_synonyms(attribute_index, text),
            is_valid=np.ones(row_count, bool),
            mention_probability=probability,
            applicability_probability=np.ones(row_count),
            rejection_reason=create_reason_array(is_shared, RejectionReason.SHARED_BY_VARIANTS),
            is_inferred=np.zeros(row_count, bool),
            text_index=text_index,
            start=start,
            end=end,
            evidence_words=create_null_array(row_count),
        )

    def uses_tagger(self, parameters: TextParameters) -> bool:
        return parameters.tagger_model is not None

    def serialize_parameters(self, parameters: TextParameters) -> StoredParameters:
        return serialize_text_parameters(parameters)

    def deserialize_parameters(self, stored: StoredParameters) -> TextParameters:
        return deserialize_text_parameters(stored)
