"""Prints results on standard output."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from latexspark.redaction import redact_secrets

if TYPE_CHECKING:
    from latexspark.attributes.metrics import MatchCounts
    from latexspark.spark.run.context import RunContext
    from latexspark.spark.run.run_log import RunMetrics

_REDIRECTED_WIDTH = 160


def print_line(*parts: str) -> None:
    """Print `parts` without the credentials of any URI in them."""
    print(redact_secrets(" ".join(parts)))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """The first `left` columns are left-aligned text, and the rest are numbers. No cell is parsed as markup."""
    table = Table(box=box.SIMPLE_HEAD, title=Text(title), title_justify="left", title_style="bold")
    for index, name in enumerate(header):
        table.add_column(name, justify="left" if index < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(f"{cell:,}" if isinstance(cell, int) else str(cell)) for cell in row))
    console = Console()
    console.width = console.width if console.is_terminal else _REDIRECTED_WIDTH
    console.print(table)


def print_scores(title: str, scores: Mapping[str, "MatchCounts"]) -> None:
    if len(scores) > 1:
        first, *rest = scores.values()
        scores = {**scores, "(all)": sum(rest, first)}
    rows = (
        (
            name,
            *_format_precision_and_recall(score),
            _format_percent(score.f1, score.expected_count),
            score.expected_count,
        )
        for name, score in scores.items()
    )
    print_table(title, ["attribute", "precision", "recall", "F1", "stated"], rows)


def print_summary(run: "RunContext", metrics: "RunMetrics") -> None:
    rows = (
        (name, *metrics.status_counts[name].values(), *_format_precision_and_recall(score))
        for name, score in metrics.scores.items()
    )
    header = ["attribute", "can fill", "unsure", "agree", "conflict", "held-out\nprecision", "held-out\nrecall"]
    print_table(f"Model {metrics.model_id}", header, rows)
    for name, reason in metrics.skipped_attributes.items():
        print_line(f"Skipped {name}: {reason}.")
    for name, advice in metrics.unverified_attributes.items():
        print_line(
            f"Unverified {name}: too little shows that its values are right. Run `latexspark sample` and {advice}."
        )
    if rejects := metrics.reject_counts:
        print_line("Set aside in `rejects`:", ", ".join(f"{count:,} {reason}" for reason, count in rejects.items()))
    print_line(f"Values are in {run.output.describe_table('extractions')}. The catalog is unchanged.")


def _format_precision_and_recall(score: "MatchCounts") -> tuple[str, str]:
    return _format_percent(score.precision, score.predicted_count), _format_percent(score.recall, score.expected_count)


def _format_percent(fraction: float, denominator: int) -> str:
    return f"{100 * fraction:.1f}" if denominator else "-"
