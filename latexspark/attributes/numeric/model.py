"""The attribute type of quantities and counts."""

from collections.abc import Sequence

import numpy as np
from babel import Locale

from latexspark.arrays.types import BoolArray
from latexspark.attributes.attribute import Alias, Attribute
from latexspark.attributes.base import AttributeType, FitResult, StoredParameters
from latexspark.attributes.corrections import Corrections
from latexspark.attributes.dataset import TrainingDataset
from latexspark.attributes.labels import Labels, SpanLabels
from latexspark.attributes.numeric.cells import parse_numeric_cells
from latexspark.attributes.numeric.conversion import get_numeric_configs
from latexspark.attributes.numeric.formatting import format_numeric_values
from latexspark.attributes.numeric.inference import CandidateGenerator, predict_numeric_values, rank_numeric_candidates
from latexspark.attributes.numeric.labelling import label_numeric_spans, match_numeric_values
from latexspark.attributes.numeric.parameters import (
    NumericParameters,
    deserialize_numeric_parameters,
    serialize_numeric_parameters,
)
from latexspark.attributes.numeric.training import fit_numeric_parameters
from latexspark.attributes.schema import RejectionReason
from latexspark.attributes.values import (
    RELATIVE_TOLERANCE,
    CellFormats,
    FormattedCells,
    Predictions,
    RankedCandidates,
    RawCells,
    ReasonArray,
    Values,
    create_null_array,
)
from latexspark.catalog.batch import ProductBatch
from latexspark.config.attributes import CountConfig, QuantityConfig


class NumericType(AttributeType[NumericParameters]):
    name = "numeric"
    config_classes = (QuantityConfig, CountConfig)

    def __init__(self, attributes: Sequence[Attribute], aliases: Sequence[Alias] = ()) -> None:
        super().__init__(attributes, aliases)
        self._generator = CandidateGenerator(attributes, aliases)
        self.converters = self._generator.converters
        self._min, self._max = np.full(len(attributes), -np.inf), np.full(len(attributes), np.inf)
        self._allowed_numbers = {}
        for index, config in get_numeric_configs(attributes).items():
            self._min[index] = -np.inf if config.min is None else config.min
            self._max[index] = np.inf if config.max is None else config.max
            if config.allowed is not None:
                self._allowed_numbers[index] = np.array([float(value) for value in config.allowed])

    def parse_values(self, cells: RawCells, locale: Locale) -> Values:
        return parse_numeric_cells(cells, self.converters, locale)

    def format_values(self, values: Values, cell_formats: CellFormats, locale: Locale) -> FormattedCells:
        return format_numeric_values(values, cell_formats, self.converters, locale)

    def match_values(self, actual: Values, expected: Values) -> BoolArray:
        return match_numeric_values(actual, expected)

    def check_constraints(self, values: Values) -> ReasonArray:
        reasons = create_null_array(len(values))
        for attribute_index, allowed_numbers in self._allowed_numbers.items():
            rows = np.flatnonzero(values.attribute_index == attribute_index)
            is_allowed = np.isclose(values.number[rows, None], allowed_numbers, rtol=RELATIVE_TOLERANCE, atol=0).any(1)
            reasons[rows[~is_allowed]] = RejectionReason.NOT_ALLOWED.value
        reasons[values.number < self._min[values.attribute_index]] = RejectionReason.BELOW_MIN.value
        reasons[values.number > self._max[values.attribute_index]] = RejectionReason.ABOVE_MAX.value
        return reasons

    def label_spans(
        self, batch: ProductBatch, labels: Labels, corrections: Corrections, category_mask: BoolArray
    ) -> SpanLabels:
        return label_numeric_spans(batch, labels, corrections, category_mask, self.converters, self.check_constraints)

    def fit_parameters(self, dataset: TrainingDataset) -> FitResult[NumericParameters]:
        return fit_numeric_parameters(dataset, self._generator, self.own_mask)

    def predict_values(
        self, parameters: NumericParameters, batch: ProductBatch, attribute_mask: BoolArray, selected_mask: BoolArray
    ) -> Predictions:
        # Attributes compete for a mention, so skipping unselected ones would change the values of the others.
        scored = self._generator.score_candidates(batch, attribute_mask, parameters.histogram, parameters.scorer)
        return predict_numeric_values(parameters, batch, scored)

    def rank_candidates(
        self, parameters: NumericParameters, batch: ProductBatch, attribute_mask: BoolArray
    ) -> RankedCandidates:
        scored = self._generator.score_candidates(batch, attribute_mask, parameters.histogram, parameters.scorer)
        return rank_numeric_candidates(parameters, batch, scored)

    def uses_tagger(self, parameters: NumericParameters) -> bool:
        return bool(parameters.calibration.tagger_enabled_mask.any())

    def serialize_parameters(self, parameters: NumericParameters) -> StoredParameters:
        return serialize_numeric_parameters(parameters)

    def deserialize_parameters(self, stored: StoredParameters) -> NumericParameters:
        return deserialize_numeric_parameters(stored)
