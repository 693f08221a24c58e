"""Renders the statistics of a run and its model as one self-contained HTML page."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import resources

import numpy as np
from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from latexspark.attributes.attribute import TEXT_ORIGIN, Alias
from latexspark.attributes.base import Confusion
from latexspark.attributes.metrics import HeldOutResults, MatchCounts, count_matches
from latexspark.attributes.model import Model
from latexspark.attributes.schema import CellStatus, RejectionReason
from latexspark.attributes.verification import Verification
from latexspark.config import JobConfig
from latexspark.evaluation.correction_sheet import read_judgments
from latexspark.evaluation.precision import (
    MeasuredPrecision,
    ProportionEstimate,
    estimate_proportion,
    measure_precision,
)
from latexspark.report.charts import render_histogram, render_precision_curve
from latexspark.report.distribution import compute_number_distribution, compute_text_distribution, count_parsed_values
from latexspark.report.examples import Example, format_value
from latexspark.report.statistics import (
    CATALOG,
    CONFLICTS,
    FILLS,
    LOWEST_CONFIDENCE_FILLS,
    RANDOM_FILLS,
    ReportStatistics,
)

_WORST_CATEGORY_COUNT = 5
_MIN_CATEGORY_CELL_COUNT = 5
_UNLIKE_REASONS = (RejectionReason.OUT_OF_DISTRIBUTION, RejectionReason.OTHER_CATEGORY)


@dataclass(frozen=True)
class Quality:
    precision: ProportionEstimate
    recall: ProportionEstimate


@dataclass(frozen=True, kw_only=True)
class AttributeSection:
    name: str
    unit: str | None
    verification: Verification
    applicable_count: int  # products that have the cell, or are like those that do
    known_count: int
    fill_count: int
    unlike_count: int  # values for the empty cells of other products
    conflict_count: int
    rejection_counts: list[tuple[str, int]]  # of the values for empty cells, by reason
    held_out: Quality
    worst_categories: list[tuple[str | None, Quality]]
    measured: MeasuredPrecision | None
    aliases: list[Alias]
    synonyms: list[Alias]
    confusions: list[Confusion]
    precision_curve: Markup | None
    histogram: Markup | None
    random_fills: list[Example]
    lowest_confidence_fills: list[Example]
    conflicts: list[Example]


def render_report(
    statistics: ReportStatistics,
    model: Model,
    config: JobConfig,
    attribute_names: Collection[str],
) -> str:
    measured = measure_precision(read_judgments(config))
    metadata, held_out_results, attribute_types = model.metadata, model.held_out_results, model.attribute_types
    verifications = model.verify_attributes(config)
    rejection_counts = defaultdict(list)
    for (name, group), counts in sorted(statistics.value_counts.items(), key=lambda item: -item[1].total):
        if group not in (CATALOG, *CellStatus):
            rejection_counts[name].append((group, counts.total))

    def build_section(attribute_index: int) -> AttributeSection:
        name, attribute_config, _ = metadata.attributes[attribute_index]
        threshold = verifications[name].threshold
        results = held_out_results[held_out_results.attribute_index == attribute_index]
        known, fills = statistics.get_value_counts(name, CATALOG), statistics.get_value_counts(name, FILLS)
        distribution = (
            compute_number_distribution(known, fills, attribute_types, attribute_index, config.catalog.language)
            if attribute_config.is_numeric
            else compute_text_distribution(
                *(count_parsed_values(each, attribute_types, attribute_index) for each in (known, fills))
            )
        )
        estimated_count = statistics.applicable_fractions.get(name, 1) * statistics.product_count
        return AttributeSection(
            name=name,
            unit=attribute_config.unit,
            verification=verifications[name],
            applicable_count=max(round(estimated_count), known.total + fills.total, 1),
            unlike_count=sum(statistics.get_value_counts(name, reason).total for reason in _UNLIKE_REASONS),
            known_count=known.total,
            fill_count=fills.total,
            conflict_count=statistics.get_value_counts(name, CONFLICTS).total,
            rejection_counts=rejection_counts[name],
            held_out=_estimate_quality(count_matches(results, threshold)),
            worst_categories=_find_worst_categories(results, metadata.categories, threshold),
            measured=measured.get(name),
            aliases=[alias for alias in metadata.aliases if alias.attribute == name and alias.factor],
            synonyms=[alias for alias in metadata.aliases if alias.attribute == name and alias.origin == TEXT_ORIGIN],
            confusions=model.list_confusions(attribute_index),
            precision_curve=render_precision_curve(results, threshold),
            histogram=render_histogram(distribution),
            random_fills=statistics.examples.get((name, RANDOM_FILLS), []),
            lowest_confidence_fills=statistics.examples.get((name, LOWEST_CONFIDENCE_FILLS), []),
            conflicts=statistics.examples.get((name, CONFLICTS), []),
        )

    trained_indices = {attribute.name: index for index, attribute in enumerate(metadata.attributes)}
    template = _create_environment().get_template("page.html")
    return template.render(
        statistics=statistics,
        metadata=metadata,
        catalog=config.catalog.table or str(config.catalog.source).rstrip("/").rpartition("/")[2],
        sections=[build_section(index) for name, index in trained_indices.items() if name in attribute_names],
        skip_reasons={
            name: metadata.skip_reasons.get(name, "the model was not trained on it")
            for name in attribute_names
            if name not in trained_indices
        },
        now=datetime.now(UTC),
    )


def _estimate_quality(counts: MatchCounts) -> Quality:
    return Quality(
        precision=estimate_proportion(counts.true_positive_count, counts.predicted_count),
        recall=estimate_proportion(counts.true_positive_count, counts.expected_count),
    )


def _find_worst_categories(
    results: HeldOutResults, categories: Sequence[str | None], threshold: float
) -> list[tuple[str | None, Quality]]:
    if len(categories) < 2:
        return []
    category_indices, cell_counts = np.unique(results.category_index, return_counts=True)
    counts = {
        categories[index]: count_matches(results[results.category_index == index], threshold)
        for index in category_indices[cell_counts >= _MIN_CATEGORY_CELL_COUNT]
    }
    names = sorted((name for name in counts if counts[name] != MatchCounts()), key=lambda name: counts[name].f1)
    return [(name, _estimate_quality(counts[name])) for name in names[:_WORST_CATEGORY_COUNT]]


def _create_environment() -> Environment:
    files = resources.files("latexspark.report")
    loader = FunctionLoader(lambda name: files.joinpath(name).read_text("utf-8"))
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"format_value": format_value, "integer": "{:,}".format, "percent": "{:.1%}".format}
    return environment
