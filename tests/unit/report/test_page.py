"""The report, rendered without Spark and opened in a real browser."""

import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from latexspark.attributes.attribute import Alias
from latexspark.attributes.metrics import HeldOutResults
from latexspark.report.examples import Example, Excerpt
from latexspark.report.page import render_report
from latexspark.report.statistics import (
    CATALOG,
    CONFLICTS,
    FILLS,
    LOWEST_CONFIDENCE_FILLS,
    RANDOM_FILLS,
    ReportStatistics,
)
from tests.support.report_statistics import build_value_counts

MARKUP = "<img src=x onerror=alert(1)></svg></table><script>document.title='ran'</script>"
EXAMPLE = Example([MARKUP], MARKUP, 2.0, 0.9, "description", Excerpt(MARKUP, "2 kg", MARKUP), MARKUP)
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")


def render_page(extractor, attribute_count):
    """Repeat the model's attributes up to `attribute_count`, with HTML in every string that a user controls."""
    model = extractor.serialized_model.deserialize()
    statistics, attributes, result_parts = ReportStatistics(product_count=100), [], []
    for index in range(attribute_count):
        source_index, name = (index + 1) % len(model.metadata.attributes), f"<i>{index}"
        attributes.append(model.metadata.attributes[source_index]._replace(name=name))
        results = model.held_out_results[model.held_out_results.attribute_index == source_index]
        result_parts.append(replace(results, attribute_index=np.full(len(results), index)))
        values = (2.0, 3.0) if attributes[-1].config.is_numeric else ("<svg onload>", "red")
        for group in (CATALOG, FILLS, CONFLICTS, "low_confidence"):
            statistics.value_counts[name, group] = build_value_counts(*zip(values, (30, 10), strict=True))
        for group in (RANDOM_FILLS, LOWEST_CONFIDENCE_FILLS, CONFLICTS):
            statistics.examples[name, group] = [EXAMPLE]
    names = [attribute.name for attribute in attributes]
    aliases = [Alias(names[0], "en", MARKUP, "dw", 5, 6, 1.0)]
    metadata = replace(model.metadata, attributes=attributes, aliases=aliases, categories=[MARKUP, None])
    held_out_results = HeldOutResults.concatenate_tables(result_parts)
    model = replace(model, metadata=metadata, held_out_results=held_out_results)
    return render_report(statistics, model, extractor.config, [*names, "unlearned"])


def assert_complete_and_escaped(html, attribute_count):
    assert (html.count("<section"), html.count("<svg"), html.count("<mark>2 kg</mark>")) == (
        attribute_count,
        2 * attribute_count,
        3 * attribute_count,
    )
    assert html.count("40% → <b>80%</b>") == 2 * attribute_count
    for part in (
        "Weakest categories",
        "Aliases found",
        "threshold 0.6",
        "Not filled",
        "&lt;svg onload&gt;",
        "&lt;i&gt;0",
    ):
        assert part in html
    assert not re.search(r"<(img|script|link|iframe)\b|url\(|href=\"(?!#)", html)


def test_page_has_every_section_and_escapes_user_text(extractor):
    assert_complete_and_escaped(render_page(extractor, 4), 4)


@pytest.mark.skipif(not BROWSER, reason="needs chromium on PATH: apt install chromium")
@pytest.mark.parametrize("attribute_count", [3, 50])
def test_browser_shows_every_section_and_escapes_user_text(extractor, tmp_path, attribute_count):
    (tmp_path / "report.html").write_text(render_page(extractor, attribute_count), "utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync dump-dom" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [BROWSER, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run([*command, (tmp_path / "report.html").as_uri()], capture_output=True, check=True, timeout=180)
    assert_complete_and_escaped(dom.stdout.decode(), attribute_count)
