"""Distant labels, and their conversion to and from rows of the `annotations` table."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from latexspark.arrays.arrow import build_lists, convert_to_numpy, flatten_lists
from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.types import BoolArray, HashArray, IntArray
from latexspark.attributes.attribute import Attribute, build_name_array, find_attribute_indices
from latexspark.attributes.schema import ANNOTATED_PRODUCT_COLUMNS, LABEL, SPAN
from latexspark.attributes.values import Values
from latexspark.catalog.batch import ProductBatch, hash_strings


class LabelSource(IntEnum):
    CELL = 0  # the catalog's value
    EXCLUSIVE_ALIAS = 1  # no cell, but a number with an exclusive alias
    CORRECTION = 2  # a person gave the value
    # The rest are masked like a missing cell, but show that the product has, or may have, the attribute.
    UNTRUSTED_CELL = 3
    UNREADABLE_CELL = 4
    # These are marks and not labels: only `read_marks` returns them.
    MARKED_WRONG = 5
    GROUP_WRONG = 6  # so is every value with the same context
    GROUP_RIGHT = 7


STORED_LABEL_SOURCES = {
    LabelSource.CELL: "cell",
    LabelSource.EXCLUSIVE_ALIAS: "exclusive",
    LabelSource.CORRECTION: "correction",
    LabelSource.UNTRUSTED_CELL: "untrusted",
    LabelSource.UNREADABLE_CELL: "unreadable",
    LabelSource.MARKED_WRONG: "marked_wrong",
    LabelSource.GROUP_WRONG: "group_wrong",
    LabelSource.GROUP_RIGHT: "group_right",
}
"""The values of `annotations.labels.origin`, which must not change."""

CORRECTION_ORIGINS = [
    name
    for source, name in STORED_LABEL_SOURCES.items()
    if source == LabelSource.CORRECTION or source >= LabelSource.MARKED_WRONG
]
"""The origins that come from a person."""

_SOURCE_NAMES = pa.array([STORED_LABEL_SOURCES[source] for source in LabelSource])


@dataclass(frozen=True, kw_only=True)
class Labels(Values):
    """`resolution` is not stored, so it is 0 in labels that are read from annotations."""

    source: IntArray  # a `LabelSource`
    span_count: IntArray

    @property
    def is_trainable(self) -> BoolArray:
        return self.source <= LabelSource.CORRECTION


@dataclass(frozen=True, kw_only=True)
class Spans(ColumnarTable):
    label_index: IntArray
    text_index: IntArray
    start: IntArray  # offsets in the raw text
    end: IntArray


class SpanLabels(NamedTuple):
    labels: Labels
    spans: Spans


def build_annotations(batch: ProductBatch, attributes: Sequence[Attribute], span_labels: SpanLabels) -> pa.Table:
    """Return `row` and the columns of `ANNOTATIONS` for each product of `batch`."""
    labels, spans = span_labels
    texts = batch.texts.take(spans.text_index)
    span_columns = [texts.field("field"), texts.field("item"), spans.start.astype(np.int32), spans.end.astype(np.int32)]
    label_columns = [
        build_name_array(attributes).take(labels.attribute_index),
        _SOURCE_NAMES.take(labels.source),
        pa.array(labels.number, pa.float64(), from_pandas=True),
        pa.array(labels.text, pa.string()),
        build_lists(spans.label_index, len(labels), pa.StructArray.from_arrays(span_columns, fields=list(SPAN))),
    ]
    label_entries = pa.StructArray.from_arrays(label_columns, fields=list(LABEL))
    product_columns = {name: batch.products[name] for name in ANNOTATED_PRODUCT_COLUMNS}
    label_lists = build_lists(labels.product_index, len(batch), label_entries)
    return pa.table({"row": batch.row_index, **product_columns, "labels": label_lists})


def read_labels(annotations: pa.RecordBatch, attributes: Sequence[Attribute]) -> Labels:
    return _flatten_labels(annotations, attributes)[0]


def read_marks(annotations: pa.RecordBatch, attributes: Sequence[Attribute]) -> Labels:
    """Return the values that were marked wrong, or marked for their whole group, ordered by cell."""
    return _flatten_labels(annotations, attributes, is_mark=True)[0].sort_by_cell()


def read_span_labels(batch: ProductBatch, attributes: Sequence[Attribute]) -> SpanLabels:
    """Return the labels and spans of `batch`, whose products are annotations."""
    labels, span_lists = _flatten_labels(batch.products, attributes)
    label_index, entries = flatten_lists(span_lists)
    texts = HashIndex(_hash_text_locations(batch.text_product_index, batch.texts))
    spans = Spans(
        label_index=label_index,
        text_index=texts.find_indices(_hash_text_locations(labels.product_index[label_index], entries)),
        start=entries.field("start").to_numpy(),
        end=entries.field("end").to_numpy(),
    )
    return SpanLabels(labels, spans)


def _flatten_labels(
    annotations: pa.RecordBatch, attributes: Sequence[Attribute], *, is_mark: bool = False
) -> tuple[Labels, pa.Array]:
    """Return the labels of `attributes`, and the list of spans of each."""
    product_index, entries = flatten_lists(annotations["labels"])
    attribute_index = find_attribute_indices(entries.field("attribute"), attributes)
    source = pc.index_in(entries.field("origin"), _SOURCE_NAMES).to_numpy()
    rows = np.flatnonzero((attribute_index >= 0) & ((source >= LabelSource.MARKED_WRONG) == is_mark))
    entries, source = entries.take(rows), source[rows]
    labels = Labels(
        product_index=product_index[rows],
        attribute_index=attribute_index[rows],
        number=convert_to_numpy(entries.field("value")),
        resolution=np.zeros(len(rows)),
        text=convert_to_numpy(entries.field("text_value")),
        is_valid=source != LabelSource.UNREADABLE_CELL,
        source=source,
        span_count=pc.list_value_length(entries.field("spans")).to_numpy(),
    )
    return labels, entries.field("spans")


def _hash_text_locations(product_index: IntArray, entries: pa.StructArray) -> HashArray:
    """Return a hash of the product, `field` and `item` of each of `entries`."""
    field_hash, item = hash_strings(entries.field("field")), entries.field("item").fill_null(0).to_numpy()
    return combine_hashes(combine_hashes(field_hash, item), product_index)
