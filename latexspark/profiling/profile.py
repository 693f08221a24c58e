"""Profiles a sample of a catalog. The figures come from the same labelling that `backfill` uses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from latexspark.arrays.types import BoolArray
from latexspark.attributes.annotation import Annotator
from latexspark.attributes.attribute import Attribute, resolve_attributes
from latexspark.attributes.base import MIN_STATED_VALUE_COUNT
from latexspark.attributes.cells import read_raw_cells
from latexspark.attributes.labels import Labels, read_labels
from latexspark.attributes.numeric.candidates import find_candidates
from latexspark.attributes.numeric.conversion import ConverterCache
from latexspark.attributes.numeric.value_histogram import build_value_histogram
from latexspark.attributes.value_mining import mine_separators
from latexspark.catalog.batch import split_product_batches
from latexspark.catalog.pandas_reader import build_product_batch
from latexspark.config import CatalogConfig, JobConfig
from latexspark.config.attributes import BaseAttributeConfig, BooleanConfig, TextConfig
from latexspark.config.catalog import SourceConfig
from latexspark.profiling import column_inference
from latexspark.profiling.sample import drop_empty_cells, find_placeholders
from latexspark.profiling.type_inference import infer_boolean_config, infer_word_config, measure_inferred_recall
from latexspark.profiling.unit_inference import UnitEvidence, UnitInferrer
from latexspark.text.locales import normalize_locale_name, require_locale

_MIN_STATED_TEXT_FRACTION = 0.3  # a column of words is an attribute if the text states so many of its values
_MIN_INFERRED_RECALL = 0.5  # or if a model infers so many
_MIN_UNCOVERED_UNIT_FRACTION = 0.02


class AttributeSuggestion(NamedTuple):
    name: str
    config: BaseAttributeConfig
    unit_evidence: UnitEvidence | None
    empty_fraction: float  # of the products
    stated_fraction: float  # of the readable cells
    inferred_fraction: float  # of held-out cells, that a model gets right; 0 where that was not measured
    fillable_fraction: float  # of the products; an estimate
    is_learnable: bool


@dataclass(frozen=True, kw_only=True)
class CatalogProfile:
    catalog: CatalogConfig
    product_count: int
    sample_size: int
    unique_id_fraction: float
    suggestions: list[AttributeSuggestion]  # highest `fillable_fraction` first
    unitless_columns: list[str]  # columns of numbers for which nothing shows a unit
    uncovered_units: list[tuple[str, float]]  # a unit, and the fraction of products whose text has its family


class _ColumnConfigs(NamedTuple):
    configs: dict[str, BaseAttributeConfig]
    unit_evidence: dict[str, UnitEvidence]
    unitless_columns: list[str]


def profile_catalog(
    frame: pd.DataFrame,
    source: SourceConfig,
    product_count: int,
    compute_uniqueness: column_inference.UniquenessFunction | None = None,
    language: str | None = None,
) -> CatalogProfile:
    """`frame` is from `build_sample_frame`, for a sample of a catalog that has `product_count` rows."""
    text_columns = column_inference.find_text_columns(frame)
    id_columns, unique_id_fraction = column_inference.find_id_columns(frame, text_columns, compute_uniqueness)
    category = column_inference.find_category_column(frame)
    language_column = column_inference.find_language_column(frame)
    if language is None and language_column:
        language = normalize_locale_name(str(frame[language_column].mode()[0]))
    locale = require_locale(language or column_inference.detect_language(frame[text_columns]))
    inferrer = UnitInferrer(frame[text_columns].astype("string").fillna("").agg("\n".join, axis=1), locale)
    other_columns = [name for name in frame if name not in (*id_columns, *text_columns, category, language_column)]
    configs, unit_evidence, unitless_columns = _infer_column_configs(frame, other_columns, inferrer)

    catalog = CatalogConfig(
        **dict(source),
        id=id_columns,
        text=text_columns,
        language=str(locale),
        category=category,
        language_column=language_column,
        placeholders=_list_placeholders(frame, configs),
    )
    config = JobConfig(catalog=catalog, attributes=configs)
    suggestions = [
        suggestion
        for suggestion in (_build_suggestions(frame, config, unit_evidence, product_count) if configs else [])
        if suggestion.config.is_numeric
        or suggestion.stated_fraction >= _MIN_STATED_TEXT_FRACTION
        or suggestion.inferred_fraction >= _MIN_INFERRED_RECALL
    ]
    uncovered_unit_counts = inferrer.count_uncovered_units(
        [suggestion.config.unit for suggestion in suggestions if suggestion.config.unit],
        max(int(_MIN_UNCOVERED_UNIT_FRACTION * len(frame)), 3),
    )
    placeholders = _list_placeholders(frame, {suggestion.name: suggestion.config for suggestion in suggestions})
    return CatalogProfile(
        catalog=catalog.model_copy(update={"placeholders": placeholders}),
        product_count=product_count,
        sample_size=len(frame),
        unique_id_fraction=unique_id_fraction,
        suggestions=sorted(suggestions, key=lambda suggestion: -suggestion.fillable_fraction),
        unitless_columns=unitless_columns,
        uncovered_units=[(unit, count / len(frame)) for unit, count in uncovered_unit_counts],
    )


def _infer_column_configs(frame: pd.DataFrame, names: Sequence[str], inferrer: UnitInferrer) -> _ColumnConfigs:
    result = _ColumnConfigs({}, {}, [])
    unit_columns = column_inference.find_unit_columns(names)
    for name in names:
        if name in unit_columns.values() or not len(cells := drop_empty_cells(frame[name])):
            continue
        unit_column = unit_columns.get(name)
        if boolean_config := infer_boolean_config(name, frame[name]):
            result.configs[name] = boolean_config
        elif inferred := inferrer.infer_config(
            name, cells, frame[unit_column].astype("string") if unit_column else None
        ):
            result.configs[name] = inferred.config.model_copy(update={"unit_column": unit_column})
            result.unit_evidence[name] = inferred.evidence
        elif cells.astype(str).map(lambda cell: any(map(str.isalpha, cell))).mean() > 0.5:
            result.configs[name] = TextConfig() if column_inference.has_id_name(name) else infer_word_config(cells)
        elif cells.astype(str).str.fullmatch(r"[\d.,]+").mean() > 0.5:
            result.unitless_columns.append(name)
    return result


def _list_placeholders(frame: pd.DataFrame, configs: Mapping[str, BaseAttributeConfig]) -> list[str]:
    """Placeholders apply to all columns, so one that a flag uses for false is left out."""
    flags = [config for config in configs.values() if isinstance(config, BooleanConfig)]
    placeholders = {placeholder.lower() for name in configs for placeholder in find_placeholders(frame[name])}
    return sorted(placeholders - {spelling.lower() for flag in flags for spelling in flag.false_values})


def _build_suggestions(
    frame: pd.DataFrame, config: JobConfig, unit_evidence: Mapping[str, UnitEvidence], product_count: int
) -> list[AttributeSuggestion]:
    products, _ = build_product_batch(frame, config, {})
    attributes = resolve_attributes(config.attributes, config.catalog.language)
    aliases = mine_separators(lambda: [products], attributes)
    (annotations,) = Annotator(attributes, aliases)(products).combine_chunks().to_batches()
    labels = read_labels(annotations, attributes)
    labels = labels[labels.is_trainable]
    stated_count = np.bincount(labels.attribute_index, labels.span_count > 0, len(attributes))
    stated_fraction = stated_count / np.bincount(labels.attribute_index, minlength=len(attributes)).clip(1)
    rarely_stated = [
        each for each, fraction in zip(attributes, stated_fraction, strict=True) if fraction < _MIN_STATED_TEXT_FRACTION
    ]
    recalls = measure_inferred_recall(annotations, rarely_stated, config)
    inferred_fraction = np.array([recalls.get(attribute.name, 0.0) for attribute in attributes])

    is_empty = np.ones((len(products), len(attributes)), bool)
    for batch in split_product_batches(products):
        cells = read_raw_cells(batch, attributes)
        is_empty[batch.row_index[cells.product_index], cells.attribute_index] = False
    empty_fraction = is_empty.mean(0)
    # Without a unit, any word or bare number is a candidate, so the filled fraction is the better estimate.
    candidate_fraction = np.where(
        [attribute.unit is None for attribute in attributes],
        np.minimum(empty_fraction, 1 - empty_fraction),
        (is_empty & _find_plausible_candidates(products, attributes, labels)).mean(0),
    )
    return [
        AttributeSuggestion(
            name=attribute.name,
            config=attribute.config,
            unit_evidence=unit_evidence.get(attribute.name),
            empty_fraction=empty_fraction[index],
            stated_fraction=stated_fraction[index],
            inferred_fraction=inferred_fraction[index],
            fillable_fraction=candidate_fraction[index] * max(stated_fraction[index], inferred_fraction[index]),
            is_learnable=stated_count[index] * product_count / len(frame) >= MIN_STATED_VALUE_COUNT
            or inferred_fraction[index] >= _MIN_INFERRED_RECALL,
        )
        for index, attribute in enumerate(attributes)
    ]


def _find_plausible_candidates(products: pa.RecordBatch, attributes: Sequence[Attribute], labels: Labels) -> BoolArray:
    """Return where the text has a number in the range of `labels`, with shape (product_count, attribute_count)."""
    has_candidate = np.zeros((len(products), len(attributes)), bool)
    histogram = build_value_histogram(labels[np.isfinite(labels.number)], len(attributes))
    converters = ConverterCache(attributes)
    for batch in split_product_batches(products):
        candidates = find_candidates(batch, converters)
        low, high = histogram.plausible_range[:, candidates.attribute_index]
        candidates = candidates[(low <= candidates.number) & (candidates.number <= high)]
        has_candidate[batch.row_index[candidates.product_index], candidates.attribute_index] = True
    return has_candidate
