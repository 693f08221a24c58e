"""Distant supervision: labels each span of a product's text that states the value of one of its cells."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from latexspark.arrays.arrow import concatenate_results
from latexspark.attributes.attribute import Alias, Attribute
from latexspark.attributes.cells import read_cell_values, read_corrections
from latexspark.attributes.corrections import Corrections, apply_corrections
from latexspark.attributes.labels import Labels, LabelSource, SpanLabels, Spans, build_annotations
from latexspark.attributes.registry import AttributeTypes
from latexspark.attributes.schema import ANNOTATIONS
from latexspark.attributes.scope import CategoryRules
from latexspark.attributes.values import Values, get_columns
from latexspark.catalog.batch import ProductBatch, split_product_batches


class Annotator:
    """Maps a batch of products to rows of the `annotations` table."""

    def __init__(self, attributes: Sequence[Attribute], aliases: Sequence[Alias]) -> None:
        self._attribute_types = AttributeTypes(attributes, aliases)
        self._category_rules = CategoryRules(attributes)

    def __call__(self, products: pa.RecordBatch) -> pa.Table:
        return concatenate_results(map(self._annotate_batch, split_product_batches(products)), ANNOTATIONS)

    def _annotate_batch(self, batch: ProductBatch) -> pa.Table:
        types = self._attribute_types
        corrections = read_corrections(batch, types)
        values, is_corrected = apply_corrections(read_cell_values(batch, types), corrections, types.match_values)
        category_mask = self._category_rules.compute_mask(batch.category_hash)
        is_usable = values.is_valid & ~types.check_constraints(values).astype(bool)
        is_usable &= category_mask[values.product_index, values.attribute_index]
        source = np.select(
            [~is_usable, is_corrected, ~batch.is_trusted[values.product_index]],
            [LabelSource.UNREADABLE_CELL, LabelSource.CORRECTION, LabelSource.UNTRUSTED_CELL],
            LabelSource.CELL,
        )
        labels = Labels(**vars(values), source=source, span_count=np.zeros(len(values), np.int64))

        label_parts: list[Labels] = []
        span_parts = []
        for attribute_type, rows in types.split_rows(labels.attribute_index):
            own_labels, spans = attribute_type.label_spans(batch, labels[rows], corrections, category_mask)
            span_parts.append(replace(spans, label_index=spans.label_index + sum(map(len, label_parts))))
            label_parts.append(own_labels)
        label_parts.append(_convert_marks(corrections))
        span_labels = SpanLabels(Labels.concatenate_tables(label_parts), Spans.concatenate_tables(span_parts))
        return build_annotations(batch, types.attributes, span_labels)


def _convert_marks(corrections: Corrections) -> Labels:
    """Return the corrections that say more than the right value of their own cell."""
    marks = corrections[~corrections.is_right | corrections.applies_to_group]
    source = np.select(
        [marks.is_right, marks.applies_to_group],
        [LabelSource.GROUP_RIGHT, LabelSource.GROUP_WRONG],
        LabelSource.MARKED_WRONG,
    )
    return Labels(**get_columns(marks, Values), source=source, span_count=np.zeros(len(marks), np.int64))
