"""The learning stages, independent of the engine: mine aliases, annotate, train.

Spark and `train_extractor` differ only in how they carry batches to these functions.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from latexspark.arrays.arrow import build_lists, flatten_lists
from latexspark.attributes.annotation import Annotator
from latexspark.attributes.attribute import Alias, Attribute, resolve_attributes
from latexspark.attributes.cells import read_cell_values, read_corrections
from latexspark.attributes.corrections import apply_corrections
from latexspark.attributes.numeric.alias_counts import (
    CONTEXT_COUNTS,
    MATCH_COUNTS,
    count_alias_matches,
    count_word_contexts,
)
from latexspark.attributes.numeric.aliases import (
    WordVectors,
    compute_context_vectors,
    find_refuted_aliases,
    list_candidate_words,
    select_aliases,
)
from latexspark.attributes.numeric.conversion import ConverterCache, get_numeric_configs
from latexspark.attributes.registry import AttributeTypes
from latexspark.attributes.schema import ANNOTATIONS
from latexspark.attributes.serialization import SerializedModel, serialize_model
from latexspark.attributes.training import train_model
from latexspark.attributes.value_mining import mine_value_aliases
from latexspark.catalog.batch import ProductBatch, split_product_batches
from latexspark.config import JobConfig, TrainingConfig
from latexspark.errors import InputError, did_you_mean
from latexspark.tagger.word_vectors import read_word_vectors
from latexspark.text.locales import require_locale
from latexspark.text.tokens import hash_phrases
from latexspark.text.units import get_unit_lexicon

_MAX_CONTEXT_PRODUCT_COUNT = 20_000  # a word's neighbours are clear from this many, whatever the catalog's size


@dataclass(frozen=True)
class Counter:
    """Maps products to rows of `schema`, whose last column is a count to be summed by the other columns."""

    count_batch: Callable[[ProductBatch], pa.Table]
    schema: pa.Schema

    def __call__(self, products: pa.RecordBatch) -> pa.Table:
        return pa.concat_tables([self.schema.empty_table(), *map(self.count_batch, split_product_batches(products))])


class MiningSource(Protocol):
    """The products that aliases are mined from."""

    def count_matches(self, counter: Counter) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the summed counts of a sample that may favour products with values, and of a uniform sample."""

    def count_contexts(self, counter: Counter, sampling_divisor: int) -> pd.DataFrame:
        """Return the summed counts of about one product in `sampling_divisor`."""

    def read_corrected_products(self) -> Iterable[pa.RecordBatch]:
        """Return the products that have a value marked wrong."""

    def read_sample(self, max_product_count: int) -> Iterable[pa.RecordBatch]:
        """Return a deterministic sample of about `max_product_count` products, which may favour those with cells."""


@dataclass(frozen=True)
class InMemorySource:
    products: pa.RecordBatch

    def count_matches(self, counter: Counter) -> tuple[pd.DataFrame, pd.DataFrame]:
        counts = counter(self.products).to_pandas()
        return counts, counts

    def count_contexts(self, counter: Counter, sampling_divisor: int) -> pd.DataFrame:
        return counter(self.products.take(np.arange(0, len(self.products), sampling_divisor))).to_pandas()

    def read_corrected_products(self) -> Iterable[pa.RecordBatch]:
        return [self.products.filter(pc.greater(pc.list_value_length(self.products["corrections"]), 0))]

    def read_sample(self, max_product_count: int) -> Iterable[pa.RecordBatch]:
        return [self.products.take(np.arange(0, len(self.products), len(self.products) // max_product_count + 1))]


def learn_model(products: pa.RecordBatch, config: JobConfig) -> SerializedModel:
    """Run all learning stages on `products`, in this process."""
    attributes = resolve_learned_attributes(config, config.attributes, partial(_search_products, products))
    aliases = mine_aliases(InMemorySource(products), attributes, config.training)
    return fit_model(Annotator(attributes, aliases)(products), attributes, aliases, config)


def resolve_learned_attributes(
    config: JobConfig, names: Iterable[str], is_unit_used: Callable[[str], bool]
) -> list[Attribute]:
    """Return the attributes `names`. A unit that is neither built in nor used by the catalog is a typing error.

    `is_unit_used` returns whether a unit, with an optional plural `s`, follows a number in a text or a cell.
    """
    attributes = resolve_attributes({name: config.attributes[name] for name in names}, config.catalog.language)
    if not attributes:
        raise InputError("The config has no `attributes:` to fill.")
    for index, numeric_config in get_numeric_configs(attributes).items():
        unit = str(numeric_config.unit)
        if (
            attributes[index].has_custom_unit
            and not numeric_config.aliases
            and not is_unit_used(unit.removesuffix("s") or unit)
        ):
            hint = did_you_mean(
                unit, get_unit_lexicon(require_locale(config.catalog.language)).surface_form[:-1].tolist()
            )
            raise InputError(
                f"attributes.{attributes[index].name}.unit: '{unit}' is not a known unit, and follows no number in the "
                f"catalog. {hint if hint.endswith('?') else ''} If it is right, list its spellings under `aliases`."
            )
    return attributes


def mine_aliases(source: MiningSource, attributes: Sequence[Attribute], config: TrainingConfig) -> list[Alias]:
    """Return the spellings of the units and values of `attributes`, ordered by attribute, language and spelling."""
    read_sample = cache(lambda: list(source.read_sample(config.max_products)))
    return sort_aliases([*_mine_unit_aliases(source, attributes, config), *mine_value_aliases(read_sample, attributes)])


def _mine_unit_aliases(source: MiningSource, attributes: Sequence[Attribute], config: TrainingConfig) -> list[Alias]:
    attributes = [attributes[index] for index in get_numeric_configs(attributes)]
    if not attributes:
        return []
    attribute_types = AttributeTypes(attributes)
    match_counter = Counter(partial(_count_matches, attribute_types, ConverterCache(attributes)), MATCH_COUNTS)
    matches, uniform_matches = source.count_matches(match_counter)

    words = list_candidate_words(matches, attributes)
    word_counts = uniform_matches[uniform_matches["attribute"].isna()].groupby(["language", "alias"])["count"].sum()
    sampling_divisor = int(word_counts.to_numpy().max(initial=0)) // _MAX_CONTEXT_PRODUCT_COUNT + 1
    contexts = source.count_contexts(
        Counter(partial(count_word_contexts, words=words), CONTEXT_COUNTS), sampling_divisor
    )
    if config.word_vectors:
        vectors = _load_vectors(config.word_vectors, words, matches["language"].unique())
    else:
        vectors = compute_context_vectors(contexts)
    aliases = select_aliases(attributes, matches, uniform_matches, contexts, vectors)

    refuted: set[Alias] = set()
    if any(alias.exclusive for alias in aliases):
        converters = ConverterCache(attributes, aliases)
        for products in source.read_corrected_products():
            for batch in split_product_batches(products):
                refuted.update(find_refuted_aliases(batch, read_corrections(batch, attribute_types), converters))
    return [alias._replace(exclusive=False) if alias in refuted else alias for alias in aliases]


def sort_aliases(aliases: Iterable[Alias]) -> list[Alias]:
    return sorted(
        aliases,
        key=lambda alias: (alias.attribute, alias.language, alias.alias, alias.built_in, alias.text_value or ""),
    )


def fit_model(
    annotations: pa.Table, attributes: Sequence[Attribute], aliases: Sequence[Alias], config: JobConfig
) -> SerializedModel:
    """Train on `annotations`. The result does not depend on their order, and so not on the engine."""
    if not len(annotations):
        raise InputError("There are no annotations to learn from. Run `annotate` on these products first.")
    (rows,) = annotations.select(ANNOTATIONS.names).combine_chunks().to_batches()
    contents = {
        "texts": _join_entries(rows["texts"], ["text"]),
        "labels": _join_entries(rows["labels"], ["attribute", "origin", "value", "text_value"]),
        **{name: rows[name] for name in ("language", "category", "family")},
    }
    order = pc.sort_indices(pa.table(contents), [(name, "ascending") for name in contents])
    names = {attribute.name for attribute in attributes}
    own_aliases = [alias for alias in aliases if alias.attribute in names]
    return serialize_model(train_model(rows.take(order), attributes, own_aliases, config))


def _count_matches(attribute_types: AttributeTypes, converters: ConverterCache, batch: ProductBatch) -> pa.Table:
    cells, corrections = read_cell_values(batch, attribute_types), read_corrections(batch, attribute_types)
    cells, is_corrected = apply_corrections(cells, corrections, attribute_types.match_values)
    return count_alias_matches(batch, cells[is_corrected | batch.is_trusted[cells.product_index]], converters)


def _load_vectors(location: str, words: Sequence[str], languages: Iterable[str]) -> WordVectors:
    word_hashes = hash_phrases(words)
    vectors = dict(zip(*read_word_vectors(location, word_hashes), strict=True))
    return {
        (language, word): vectors[word_hash]
        for language in languages
        for word, word_hash in zip(words, word_hashes, strict=True)
        if word_hash in vectors
    }


def _join_entries(lists: pa.Array, field_names: Sequence[str]) -> pa.Array:
    """Return one string for each row of `lists`, made of the fields `field_names` of its entries."""
    row_index, entries = flatten_lists(lists)
    fields = (entries.field(name).cast(pa.string()).fill_null("") for name in field_names)
    return pc.binary_join(build_lists(row_index, len(lists), pc.binary_join_element_wise(*fields, " ")), "\n")


def _search_products(products: pa.RecordBatch, unit: str) -> bool:
    cells = products["cells"].flatten()
    unit_cells = pc.binary_join_element_wise("1", cells.field("unit"), "")
    strings = pa.concat_arrays([products["texts"].flatten().field("text"), cells.field("text"), unit_cells])
    pattern = rf"\d[\pZ\t-]*\Q{unit}\Es?(\PL|$)"
    return bool(pc.any(pc.match_substring_regex(strings, pattern, ignore_case=True)).as_py())
