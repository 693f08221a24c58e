"""Mines how a catalog spells its values: the separators of its cells, and then each type's own aliases."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa

from latexspark.attributes.attribute import ANY_LANGUAGE, SEPARATOR_ORIGIN, Alias, Attribute
from latexspark.attributes.base import MiningBatch
from latexspark.attributes.cells import read_corrections, read_raw_cells
from latexspark.attributes.corrections import apply_corrections
from latexspark.attributes.multiple_values import infer_separator
from latexspark.attributes.registry import AttributeTypes
from latexspark.catalog.batch import ProductBatch, split_product_batches

SampleReader = Callable[[], Sequence[pa.RecordBatch]]


def mine_value_aliases(read_sample: SampleReader, attributes: Sequence[Attribute]) -> list[Alias]:
    """`read_sample` is called only if an attribute needs it."""
    aliases = mine_separators(read_sample, attributes)
    attribute_types = AttributeTypes(attributes, aliases)
    return aliases + [
        alias
        for each in attribute_types
        for alias in each.mine_value_aliases(_read_values(read_sample, attribute_types))
    ]


def _iterate_batches(read_sample: SampleReader) -> Iterator[ProductBatch]:
    for products in read_sample():
        yield from split_product_batches(products)


def mine_separators(read_sample: SampleReader, attributes: Sequence[Attribute]) -> list[Alias]:
    attributes = [each for each in attributes if each.config.multiple and not each.config.separator]
    cell_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for batch in _iterate_batches(read_sample) if attributes else ():
        cells = read_raw_cells(batch, attributes)
        for attribute_index, text in zip(cells.attribute_index.tolist(), cells.text, strict=True):
            cell_counts[attributes[attribute_index].name][text or ""] += 1
    aliases = []
    for name, counts in cell_counts.items():
        separator = infer_separator(counts)
        support = sum(count for text, count in counts.items() if separator in text)
        aliases.append(Alias(name, ANY_LANGUAGE, separator, SEPARATOR_ORIGIN, support, counts.total(), None))
    return aliases


def _read_values(read_sample: SampleReader, types: AttributeTypes) -> Iterator[MiningBatch]:
    for batch in _iterate_batches(read_sample):
        cells, corrections = read_raw_cells(batch, types.attributes), read_corrections(batch, types)
        values, is_corrected = apply_corrections(
            types.parse_values(cells, batch.locale), corrections, types.match_values
        )
        is_usable = values.is_valid & ~types.check_constraints(values).astype(bool)
        yield MiningBatch(batch, cells, values[is_usable & (is_corrected | batch.is_trusted[values.product_index])])
