"""The interface that each attribute type implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from babel import Locale

from latexspark.arrays.types import BoolArray, FloatArray
from latexspark.attributes.attribute import Alias, Attribute
from latexspark.attributes.corrections import Corrections
from latexspark.attributes.dataset import TrainingDataset
from latexspark.attributes.labels import Labels, SpanLabels
from latexspark.attributes.metrics import HeldOutResults
from latexspark.attributes.values import (
    CellFormats,
    FormattedCells,
    Predictions,
    RankedCandidates,
    RawCells,
    ReasonArray,
    Values,
)
from latexspark.catalog.batch import ProductBatch
from latexspark.config.attributes import BaseAttributeConfig
from latexspark.text.cue_lexicon import NO_CUE, ContextCue

MIN_STATED_VALUE_COUNT = 5

ParametersT = TypeVar("ParametersT")


class StoredParameters(NamedTuple):
    metadata: Mapping[str, Any]  # JSON, in the manifest
    parts: Mapping[str, Mapping[str, np.ndarray]]  # named groups of named arrays, in the weights file


class MiningBatch(NamedTuple):
    batch: ProductBatch
    cells: RawCells
    values: Values  # of the valid cells that may train, after corrections


class Confusion(NamedTuple):
    expected: str
    predicted: str
    cell_count: int


class FitResult(NamedTuple, Generic[ParametersT]):
    parameters: ParametersT
    held_out_results: HeldOutResults


class AttributeType(ABC, Generic[ParametersT]):
    """Parsing, labelling, training and inference for all attributes of one type.

    `attributes` lists those of every type, so an attribute index means the same everywhere. The methods receive only
    rows and masks of the attributes in `own_mask`. An instance is built from the current config and its parameters
    come from the model, so a changed rule applies without training again.
    """

    name: ClassVar[str]  # key in the model manifest
    config_classes: ClassVar[tuple[type[BaseAttributeConfig], ...]]
    interpreted_cues: ClassVar[ContextCue] = NO_CUE  # those that change the value, and so are no evidence against it

    def __init__(self, attributes: Sequence[Attribute], aliases: Sequence[Alias] = ()) -> None:
        self.attributes = attributes
        self.aliases = aliases
        self.own_mask = np.array([isinstance(attribute.config, self.config_classes) for attribute in attributes], bool)

    @abstractmethod
    def parse_values(self, cells: RawCells, locale: Locale) -> Values:
        """Parse `cells` into canonical values, in order. A cell that cannot be parsed gives one invalid row."""

    @abstractmethod
    def format_values(self, values: Values, cell_formats: CellFormats, locale: Locale) -> FormattedCells:
        """Return cell contents that `parse_values` maps back to `values`."""

    @abstractmethod
    def match_values(self, actual: Values, expected: Values) -> BoolArray:
        """Return, for each row, whether `actual` equals `expected` within their resolutions."""

    @abstractmethod
    def check_constraints(self, values: Values) -> ReasonArray:
        """Return the `RejectionReason` of each row that violates the attribute's config, or None."""

    def mine_value_aliases(self, batches: Iterable[MiningBatch]) -> list[Alias]:
        """Return the spellings of values in a sample of the catalog, which is read only if `batches` is iterated."""
        return []

    @abstractmethod
    def label_spans(
        self, batch: ProductBatch, labels: Labels, corrections: Corrections, category_mask: BoolArray
    ) -> SpanLabels:
        """Return `labels`, followed by any that need no cell, and the spans of `batch` that state them.

        `category_mask`, of shape (product_count, attribute_count), is False where the config excludes the category.
        """

    def find_skip_reasons(self, labels: Labels) -> dict[str, str]:
        """Return, by name, why each attribute cannot be learned from the trainable `labels`, which may be empty."""
        known_counts, stated_counts = (
            np.bincount(labels.attribute_index[mask], minlength=len(self.attributes))
            for mask in (labels.is_trainable, labels.span_count > 0)
        )
        return {
            self.attributes[index].name: f"the text states {stated_counts[index]} of its {known_counts[index]} usable "
            f"values; {MIN_STATED_VALUE_COUNT} are needed"
            for index in np.flatnonzero(self.own_mask & (stated_counts < MIN_STATED_VALUE_COUNT)).tolist()
        }

    @abstractmethod
    def fit_parameters(self, dataset: TrainingDataset) -> FitResult[ParametersT]:
        """Return the parameters and their held-out results. No attribute of `dataset` has a skip reason."""

    @abstractmethod
    def predict_values(
        self, parameters: ParametersT, batch: ProductBatch, attribute_mask: BoolArray, selected_mask: BoolArray
    ) -> Predictions:
        """Return predictions for at least the attributes in `selected_mask`, of shape (attribute_count,).

        `attribute_mask`, of shape (product_count, attribute_count), limits where an attribute is searched for.
        """

    def rank_candidates(
        self, parameters: ParametersT, batch: ProductBatch, attribute_mask: BoolArray
    ) -> RankedCandidates:
        """Return the predictions together with the lower-ranked candidates. By default there are none of those."""
        predictions = self.predict_values(parameters, batch, attribute_mask, self.own_mask)
        no_score: FloatArray = np.full(len(predictions), np.nan)
        return RankedCandidates(
            **vars(predictions),
            is_best=np.ones(len(predictions), bool),
            scorer_probability=no_score,
            tagger_probability=predictions.mention_probability,
        )

    def list_confusions(self, parameters: ParametersT, attribute_index: int) -> list[Confusion]:
        """Return the most frequent held-out errors, for a type that has classes."""
        return []

    @abstractmethod
    def uses_tagger(self, parameters: ParametersT) -> bool:
        """Return whether `predict_values` may import torch."""

    @abstractmethod
    def serialize_parameters(self, parameters: ParametersT) -> StoredParameters:
        """Return JSON metadata and named arrays, under literal keys."""

    @abstractmethod
    def deserialize_parameters(self, stored: StoredParameters) -> ParametersT:
        """Return the parameters that `serialize_parameters` stored."""
