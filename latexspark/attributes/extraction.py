"""Maps a batch of products to rows of the `extractions` table."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from latexspark.arrays.arrow import concatenate_results
from latexspark.arrays.types import BoolArray, IntArray
from latexspark.attributes.attribute import Attribute, build_name_array
from latexspark.attributes.cells import read_cell_values, read_corrections
from latexspark.attributes.corrections import Corrections, find_rejection_reasons, override_predictions
from latexspark.attributes.model import Model, ModelMetadata
from latexspark.attributes.schema import EXTRACTIONS, Basis, CellStatus, RejectionReason
from latexspark.attributes.scope import CategoryRules
from latexspark.attributes.serialization import SerializedModel
from latexspark.attributes.values import (
    MIN_MENTION_PROBABILITY,
    Predictions,
    ReasonArray,
    coalesce_reasons,
    create_reason_array,
)
from latexspark.attributes.verification import EvidenceGate
from latexspark.catalog.batch import ProductBatch, split_product_batches
from latexspark.catalog.schema import compute_text_hash
from latexspark.config import JobConfig
from latexspark.errors import InputError
from latexspark.text.span_context import extract_lines

_EVIDENCE_CONTEXT_LENGTH = 40  # characters on each side
_TAGGER_MEMORY_FACTOR = 2  # torch takes half of a worker's memory
_BASES = pa.array([Basis.STATED.value, Basis.INFERRED.value, Basis.CORRECTION.value])


class BatchExtractor:
    """Thresholds and rules come from `config`, so they can change without training again.

    `selected_names` defaults to the config's attributes. `cell_names` are those whose cells the batches carry.
    """

    def __init__(
        self,
        serialized_model: SerializedModel,
        config: JobConfig,
        selected_names: Collection[str] | None = None,
        cell_names: Collection[str] = (),
    ) -> None:
        self.serialized_model, self.cell_names = serialized_model, cell_names
        self.attributes = configure_attributes(serialized_model.metadata, config)
        requested_names = config.attributes if selected_names is None else selected_names
        self.selected_mask = self.compute_name_mask(requested_names)
        if not self.selected_mask.any():
            raise InputError(
                f"The model {serialized_model.metadata.model_id} has the attributes "
                f"{', '.join(attribute.name for attribute in self.attributes)}, and none of those requested: "
                f"{', '.join(requested_names) or 'the config lists none'}. Train one that does."
            )
        self._config = config
        self._names = build_name_array(self.attributes)
        self._units = pa.array([attribute.config.unit for attribute in self.attributes], pa.string())
        self._category_rules = CategoryRules(self.attributes)

    @cached_property
    def model(self) -> Model:
        """Deserialized on first use, which on Spark is in the worker."""
        model = self.serialized_model.deserialize()
        return replace(model, metadata=replace(model.metadata, attributes=self.attributes))

    @cached_property
    def gate(self) -> EvidenceGate:
        return EvidenceGate(
            self.model.verify_attributes(self._config), self.model.context_reader, self.model.safeguards
        )

    def compute_name_mask(self, names: Collection[str]) -> BoolArray:
        """Return a mask of shape (attribute_count,) for the attributes in `names`."""
        name_set = set(names)
        return np.array([attribute.name in name_set for attribute in self.attributes], bool)

    def __call__(self, products: pa.RecordBatch) -> pa.Table:
        return self.extract_rows(products, self.cell_names)

    def extract_rows(self, products: pa.RecordBatch, cell_names: Collection[str]) -> pa.Table:
        """Return `row`, the product's index in `products`, and the columns of `EXTRACTIONS`."""
        model, has_cells_mask = self.model, self.compute_name_mask(cell_names)
        memory_factor = model.scope.compute_memory_factors(products)
        memory_factor *= _TAGGER_MEMORY_FACTOR if model.uses_tagger else 1
        tables = (
            self.build_rows(batch, model.predict_values(batch, self.selected_mask), has_cells_mask)
            for batch in split_product_batches(products, memory_factor)
        )
        rows = concatenate_results(tables, EXTRACTIONS)
        # Only batches of several languages are out of order, and sorting copies every string.
        return rows.sort_by("row") if (np.diff(rows["row"].to_numpy()) < 0).any() else rows

    def build_rows(self, batch: ProductBatch, predictions: Predictions, has_cells_mask: BoolArray) -> pa.Table:
        types = self.model.attribute_types
        corrections = read_corrections(batch, types)
        rows = np.flatnonzero(predictions.mention_probability >= MIN_MENTION_PROBABILITY)
        predictions = predictions[rows[np.argsort(predictions.product_index[rows], kind="stable")]]
        predictions, is_correction = override_predictions(
            self.gate.reject_unverified(batch, predictions),
            corrections[self.selected_mask[corrections.attribute_index]],
            types.match_values,
        )
        reasons = self._find_reasons(batch, predictions, corrections)
        columns = {
            "row": batch.row_index[predictions.product_index],
            "attribute": self._names.take(predictions.attribute_index),
            "value": pa.array(predictions.number, from_pandas=True),
            "unit": self._units.take(predictions.attribute_index),
            "text_value": pa.array(predictions.text, pa.string()),
            "confidence": predictions.confidence,
            "accepted": ~reasons.astype(bool),
            "reason": pa.array(reasons, pa.string()),
            "status": self._compare_with_cells(batch, predictions, has_cells_mask),
            **_build_span_columns(batch, predictions),
            "model_id": pa.repeat(self.serialized_model.metadata.model_id, len(predictions)),
            "text_hash": _compute_text_hashes(batch, predictions.product_index),
            "basis": _BASES.take(np.where(is_correction, 2, predictions.is_inferred)),
        }
        return pa.table(columns)

    def _find_reasons(self, batch: ProductBatch, predictions: Predictions, corrections: Corrections) -> ReasonArray:
        """Return why each prediction is rejected. A person's mark comes first, then the config, then the model."""
        types, attribute_index = self.model.attribute_types, predictions.attribute_index
        category_mask = self._category_rules.compute_mask(batch.category_hash)
        is_other_category = ~category_mask[predictions.product_index, attribute_index]
        is_below_threshold = predictions.confidence < self.gate.thresholds[attribute_index]
        return coalesce_reasons(
            find_rejection_reasons(predictions, corrections, types.match_values),
            create_reason_array(is_other_category, RejectionReason.OTHER_CATEGORY),
            types.check_constraints(predictions),
            predictions.rejection_reason,
            create_reason_array(is_below_threshold, RejectionReason.LOW_CONFIDENCE),
        )

    def _compare_with_cells(self, batch: ProductBatch, predictions: Predictions, has_cells_mask: BoolArray) -> pa.Array:
        """Return the `CellStatus` of each prediction, or null where the batch carries no cells of its attribute."""
        if not has_cells_mask.any():
            return pa.nulls(len(predictions), pa.string())
        types = self.model.attribute_types
        cells = read_cell_values(batch, types)
        rows, cell_index = cells.join_rows(predictions.cell_key)
        cells = cells[cell_index]
        # A `multiple` cell agrees with each value that it contains.
        status = np.full(len(predictions), CellStatus.MISSING.value, object)
        status[rows] = CellStatus.UNREADABLE.value
        status[rows[cells.is_valid]] = CellStatus.CONFLICTS.value
        status[rows[cells.is_valid & types.match_values(predictions[rows], cells)]] = CellStatus.AGREES.value
        return pa.array(status, pa.string(), mask=~has_cells_mask[predictions.attribute_index])


def configure_attributes(metadata: ModelMetadata, config: JobConfig) -> list[Attribute]:
    """Return the model's attributes with the settings of `config`, which must not change a type or a unit."""
    attributes = []
    for trained in metadata.attributes:
        current = config.attributes.get(trained.name, trained.config)
        if (current.type, current.unit) != (trained.config.type, trained.config.unit):
            raise InputError(
                f"The model {metadata.model_id} learned {trained.name} as "
                f"{trained.config.unit or trained.config.type}, and the config says {current.unit or current.type}. "
                "Train again."
            )
        if current.multiple != trained.config.multiple:
            raise InputError(
                f"The model {metadata.model_id} learned {trained.name} with `multiple: "
                f"{str(trained.config.multiple).lower()}`, and the config says otherwise. Train again."
            )
        attributes.append(trained._replace(config=current))
    return attributes


def _build_span_columns(batch: ProductBatch, predictions: Predictions) -> dict[str, pa.Array]:
    """Return the columns that locate each prediction, which are null for a row without a span."""
    has_span = predictions.start >= 0
    located = predictions[has_span]
    start, end = batch.tokens.map_to_raw_spans(located.text_index, located.start, located.end)
    columns = {
        "field": batch.texts.field("field").take(located.text_index),
        "item": batch.texts.field("item").take(located.text_index),
        "start": pa.array(start, pa.int32()),
        "end": pa.array(end, pa.int32()),
        "evidence": _extract_evidence(batch, located),
    }
    located_index = pa.array(np.cumsum(has_span) - 1, mask=~has_span)
    columns = {name: column.take(located_index) for name, column in columns.items()}
    return columns | {"evidence": pc.coalesce(columns["evidence"], pa.array(predictions.evidence_words, pa.string()))}


def _extract_evidence(batch: ProductBatch, predictions: Predictions) -> pa.Array:
    """Return the whole tokens around each mention, as one line of plain text."""
    tokens, text_index = batch.tokens, predictions.text_index
    first_token = np.searchsorted(tokens.start, predictions.start - _EVIDENCE_CONTEXT_LENGTH)
    end_token = np.searchsorted(tokens.end, predictions.end + _EVIDENCE_CONTEXT_LENGTH, "right")
    start = tokens.start[np.maximum(first_token, tokens.text_start[text_index])]
    end = np.maximum(tokens.end[np.minimum(end_token, tokens.text_end[text_index]) - 1], predictions.end)
    return pa.array(extract_lines(tokens, start, end), pa.string())


def _compute_text_hashes(batch: ProductBatch, product_index: IntArray) -> pa.Array:
    products, inverse_index = np.unique(product_index, return_inverse=True)
    starts, ends = (np.searchsorted(batch.text_product_index, products, side).tolist() for side in ("left", "right"))
    hashes = [compute_text_hash(batch.raw_texts[start:end]) for start, end in zip(starts, ends, strict=True)]
    return pa.array(hashes, pa.string()).take(inverse_index)
