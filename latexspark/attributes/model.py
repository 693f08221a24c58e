"""A trained model: its metadata, each attribute type's parameters, and its held-out results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from latexspark.arrays.types import BoolArray
from latexspark.attributes.attribute import Alias, Attribute
from latexspark.attributes.base import Confusion
from latexspark.attributes.context_model import ContextReader
from latexspark.attributes.metrics import HeldOutResults, MatchCounts, count_matches
from latexspark.attributes.registry import AttributeTypes
from latexspark.attributes.safeguards import Safeguards
from latexspark.attributes.schema import RejectionReason
from latexspark.attributes.scope import Scope
from latexspark.attributes.values import (
    INAPPLICABLE_PROBABILITY,
    Predictions,
    PredictionsT,
    RankedCandidates,
    reject_predictions,
)
from latexspark.attributes.verification import Verification, verify_default_precision, verify_precision
from latexspark.catalog.batch import ProductBatch
from latexspark.config import JobConfig

MAX_UNSCOPED_ATTRIBUTE_COUNT = 20  # up to this many, it is cheap to report values outside their categories too


@dataclass(frozen=True, kw_only=True)
class ModelMetadata:
    config: JobConfig  # as it was in training
    attributes: Sequence[Attribute]
    skip_reasons: Mapping[str, str]  # by name, for the attributes that could not be learned
    aliases: Sequence[Alias]
    languages: Sequence[str]
    categories: Sequence[str | None]  # indexed by `HeldOutResults.category_index`
    model_id: str = ""  # assigned by serialization


@dataclass(frozen=True, kw_only=True)
class Model:
    metadata: ModelMetadata
    scope: Scope
    parameters: Mapping[str, Any]  # by `AttributeType.name`
    held_out_results: HeldOutResults
    safeguards: Safeguards | None  # None in format 1

    @cached_property
    def attribute_types(self) -> AttributeTypes:
        return AttributeTypes(self.metadata.attributes, self.metadata.aliases)

    @cached_property
    def context_reader(self) -> ContextReader:
        interpreted_cues = np.sum(
            [each.own_mask * each.interpreted_cues.value for each in self.attribute_types], axis=0
        )
        return ContextReader(self.metadata.attributes, interpreted_cues)

    @property
    def uses_tagger(self) -> bool:
        return any(each.uses_tagger(self.parameters[each.name]) for each in self.attribute_types)

    def predict_values(self, batch: ProductBatch, selected_mask: BoolArray) -> Predictions:
        """Return predictions for the attributes in `selected_mask`, of shape (attribute_count,)."""
        attribute_mask = self.compute_attribute_mask(batch)
        # Attributes of a type may compete for a mention, so the type decides whether it can skip unselected ones.
        parts = [
            each.predict_values(self.parameters[each.name], batch, attribute_mask & each.own_mask, selected_mask)
            for each in self.attribute_types
            if (selected_mask & each.own_mask).any()
        ]
        return self._filter_predictions(Predictions.concatenate_tables(parts), batch, selected_mask)

    def rank_candidates(self, batch: ProductBatch, selected_mask: BoolArray) -> RankedCandidates:
        """Return the rows of `predict_values`, marked `is_best`, among all other candidates."""
        attribute_mask = self.compute_attribute_mask(batch)
        parts = [
            each.rank_candidates(self.parameters[each.name], batch, attribute_mask & each.own_mask)
            for each in self.attribute_types
        ]
        return self._filter_predictions(RankedCandidates.concatenate_tables(parts), batch, selected_mask)

    def list_confusions(self, attribute_index: int) -> list[Confusion]:
        attribute_type = next(each for each in self.attribute_types if each.own_mask[attribute_index])
        return attribute_type.list_confusions(self.parameters[attribute_type.name], attribute_index)

    def compute_attribute_mask(self, batch: ProductBatch) -> BoolArray:
        """Return where each attribute is searched for, with shape (product_count, attribute_count)."""
        is_unscoped = len(self.metadata.attributes) <= MAX_UNSCOPED_ATTRIBUTE_COUNT
        return self.scope.compute_mask(batch.category_hash) | is_unscoped

    def verify_attributes(self, config: JobConfig) -> dict[str, Verification]:
        """Return the verdict of the evidence gate on each attribute, under `config`."""
        marked_errors = [self.safeguards.marked_errors] if self.safeguards else []
        results = HeldOutResults.concatenate_tables([self.held_out_results, *marked_errors])
        results_by_name = self._split_results(results)

        def verify_attribute(attribute: Attribute) -> Verification:
            own_results, min_confidence = results_by_name[attribute.name], config.get_threshold(attribute.name)
            if (min_precision := config.get_min_precision(attribute.name)) is not None:
                return verify_precision(own_results, min_confidence, min_precision)
            if not self.safeguards:  # a format 1 model keeps its results
                return Verification(min_confidence)
            return verify_default_precision(own_results, min_confidence, is_numeric=attribute.config.is_numeric)

        return {attribute.name: verify_attribute(attribute) for attribute in self.metadata.attributes}

    def count_held_out_matches(self, config: JobConfig) -> dict[str, MatchCounts]:
        """Return each attribute's held-out counts at the thresholds that apply under `config`."""
        verifications = self.verify_attributes(config)
        return {
            name: count_matches(results, verifications[name].threshold)
            for name, results in self._split_results(self.held_out_results).items()
        }

    def _split_results(self, results: HeldOutResults) -> dict[str, HeldOutResults]:
        results, attributes = results[np.argsort(results.attribute_index, kind="stable")], self.metadata.attributes
        boundaries = np.searchsorted(results.attribute_index, np.arange(len(attributes) + 1))
        return {each.name: results[boundaries[index] : boundaries[index + 1]] for index, each in enumerate(attributes)}

    def _filter_predictions(
        self, predictions: PredictionsT, batch: ProductBatch, selected_mask: BoolArray
    ) -> PredictionsT:
        """Return the selected rows, rejecting those whose product, category or language is not covered."""
        predictions = predictions[selected_mask[predictions.attribute_index]]
        if self.safeguards:
            is_new_category = self.scope.detect_new_categories(batch.category_hash)
            predictions = self.safeguards.check_predictions(batch, predictions, self.context_reader, is_new_category)
        scope_mask = self.scope.compute_mask(batch.category_hash)
        is_in_scope = scope_mask[predictions.product_index, predictions.attribute_index]
        applicability = np.where(is_in_scope, predictions.applicability_probability, INAPPLICABLE_PROBABILITY)
        predictions = replace(predictions, applicability_probability=applicability)
        if batch.locale.language not in self.metadata.languages:
            return reject_predictions(predictions, np.ones(len(predictions), bool), RejectionReason.UNSEEN_LANGUAGE)
        return reject_predictions(predictions, ~is_in_scope, RejectionReason.OTHER_CATEGORY)
