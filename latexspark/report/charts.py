"""Renders charts as inline SVG. They contain no script, and are styled by the page's style sheet."""

import re
from typing import Any

import numpy as np
import pygal
from markupsafe import Markup

from latexspark.attributes.metrics import HeldOutResults, count_matches
from latexspark.report.distribution import Distribution

_THRESHOLDS = np.linspace(0.1, 0.9, 9)
_QUANTILES = np.linspace(0, 0.95, 20)
_MIN_PREDICTED_COUNT = 10  # the precision of fewer values is noise
_MAX_HORIZONTAL_LABEL_LENGTH = 72  # of all labels together


def render_precision_curve(results: HeldOutResults, threshold: float) -> Markup | None:
    """Plot precision against the fraction of held-out cells that get a value, as the threshold varies."""
    current = count_matches(results, threshold)
    # Confidences concentrate near 1, so evenly spaced thresholds would omit most of the curve.
    quantiles = np.quantile(np.append(results.confidence[results.confidence > _THRESHOLDS[0]], 1), _QUANTILES)
    all_counts = [count_matches(results, confidence) for confidence in sorted({*_THRESHOLDS, *quantiles, threshold})]
    points = [
        (counts.predicted_count / len(results), counts.precision)
        for counts in all_counts
        if counts.predicted_count >= _MIN_PREDICTED_COUNT or (counts.predicted_count and counts == current)
    ]
    if not points:
        return None
    min_precision = min(precision for _, precision in points)
    tick_percent = next(percent for percent in (2, 5, 10, 25) if min_precision >= 1 - 4 * percent / 100)
    ticks = [1 - tick_percent * index / 100 for index in range(5)]
    chart = pygal.XY(_build_config(range=(ticks[-1], 1), xrange=(0, 1), x_value_formatter="{:.0%}".format))
    chart.x_labels, chart.y_labels = [0, 0.25, 0.5, 0.75, 1], ticks
    chart.add("", list(dict.fromkeys(points)), show_dots=False)
    current_points = [(current.predicted_count / len(results), current.precision)] if current.predicted_count else []
    chart.add("", current_points, stroke=False, dots_size=5)
    return _render_svg(chart)


def render_histogram(distribution: Distribution) -> Markup | None:
    if not distribution.labels:
        return None
    is_rotated = max(map(len, distribution.labels)) * len(distribution.labels) > _MAX_HORIZONTAL_LABEL_LENGTH
    chart = pygal.Bar(
        _build_config(max_scale=5, min_scale=2, x_label_rotation=25 * is_rotated, margin_right=16 + 24 * is_rotated)
    )
    chart.x_labels = distribution.labels
    chart.add("", list(map(float, distribution.catalog_fractions)))
    chart.add("", list(map(float, distribution.fill_fractions)))
    return _render_svg(chart)


def _build_config(**overrides: Any) -> pygal.Config:
    layout = {"width": 480, "height": 210, "margin": 8, "margin_right": 16, "show_legend": False, "truncate_label": -1}
    no_assets = {"css": [], "js": [], "disable_xml_declaration": True}
    return pygal.Config(value_formatter="{:.0%}".format, **layout | no_assets | overrides)


def _render_svg(chart: pygal.graph.graph.Graph) -> Markup:
    # pygal has escaped every label. The removed elements serve only its tooltips.
    unused_elements = r"<defs\b.*?</defs>|<desc\b[^>]*/>|<desc\b.*?</desc>|<title>.*?</title>|<!--.*?-->"
    svg = re.sub(unused_elements, "", chart.render(), flags=re.S)
    return Markup(re.sub(r'(d="[^"]*"|translate\([^)]*\))', _truncate_coordinates, svg))


def _truncate_coordinates(path: re.Match[str]) -> str:
    return re.sub(r"(\.\d)\d+", r"\1", path[0])
