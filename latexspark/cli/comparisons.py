"""`latexspark comparisons`."""

from typing import TYPE_CHECKING

from latexspark.cli.app import app
from latexspark.cli.options import AcceptShift, Full, with_run

if TYPE_CHECKING:
    from latexspark.spark.run.context import RunContext


@app.command(epilog="Example: latexspark comparisons config.yaml -o out")
@with_run
def comparisons(run: "RunContext", full: Full = False, accept_shift: AcceptShift = False) -> None:
    """Find the comparisons in reviews. Writes OUT/comparisons."""
    from latexspark.spark.stages.comparisons import run_comparisons

    run_comparisons(run)
