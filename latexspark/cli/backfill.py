"""The main job, and its stages as separate commands."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from latexspark.cli.app import app
from latexspark.cli.options import AcceptShift, AcceptWorse, Full, with_run
from latexspark.cli.printing import print_scores, print_summary, print_table

if TYPE_CHECKING:
    from latexspark.spark.run.context import RunContext


@app.command(epilog="Example: latexspark backfill config.yaml -o out")
@with_run
def backfill(
    run: "RunContext", full: Full = False, accept_worse: AcceptWorse = False, accept_shift: AcceptShift = False
) -> None:
    """Learn from the catalog's values and find the missing ones. Never changes the catalog."""
    from latexspark.spark.stages.backfill import run_backfill

    print_summary(run, run_backfill(run))


@app.command(epilog="Example: latexspark mine-aliases config.yaml -o out --attributes weight")
@with_run
def mine_aliases(run: "RunContext", accept_shift: AcceptShift = False) -> None:
    """Find how the text writes each attribute's unit. Writes OUT/aliases."""
    from latexspark.spark.stages.backfill import run_mine_aliases

    run_mine_aliases(run)


@app.command(epilog="Example: latexspark annotate config.yaml -o out")
@with_run
def annotate(run: "RunContext", accept_shift: AcceptShift = False) -> None:
    """Mark where the text states the catalog's values. Writes OUT/annotations."""
    from latexspark.spark.stages.backfill import run_annotate

    run_annotate(run)


@app.command(epilog="Example: latexspark train config.yaml -o out")
@with_run
def train(run: "RunContext", accept_worse: AcceptWorse = False, accept_shift: AcceptShift = False) -> None:
    """Train a model on the annotations. Writes OUT/models/<model_id>."""
    from latexspark.spark.stages.backfill import run_train

    metrics = run_train(run)
    print_scores(f"Model {metrics.model_id} on held-out values", metrics.scores)


@app.command(epilog="Example: latexspark extract config.yaml -o out --where \"category = 'tents'\"")
@with_run
def extract(run: "RunContext", full: Full = False, accept_shift: AcceptShift = False) -> None:
    """Read values from the text with the pinned or newest model. Writes OUT/extractions."""
    from latexspark.spark.stages.backfill import run_extract

    print_summary(run, run_extract(run))


@app.command(epilog="Example: latexspark evaluate config.yaml -o out --answers answers.csv")
@with_run
def evaluate(
    run: "RunContext",
    answers: Annotated[str | None, Option(metavar="FILE", help="A CSV of id, attribute, answers.")] = None,
) -> None:
    """Show precision, recall and F1, on held-out catalog values and corrections, or on a file of answers."""
    from latexspark.spark.stages.evaluate import score_extractions, score_held_out
    from latexspark.spark.stages.extract import find_current_model

    if answers is None:
        print_scores("On held-out catalog values", score_held_out(run, find_current_model(run)))
        _print_measured_precision(run)
    else:
        print_scores("Against the answers", score_extractions(run, answers))


def _print_measured_precision(run: "RunContext") -> None:
    from latexspark.evaluation.precision import measure_precision

    rows = [
        (
            name,
            f"{kind} {value or '(none)'}" if kind else "(all)",
            result.model_id,
            *estimate.format_percentages(),
            estimate.sample_size,
        )
        for name, result in measure_precision(run.corrections).items()
        if name in run.attributes
        for kind, value, estimate in [("", "", result.overall), *result.slices]
    ]
    if rows:
        header = ["attribute", "slice", "model", "precision", "95% interval", "marked"]
        print_table("Measured on the marked fills", header, rows, left=3)
