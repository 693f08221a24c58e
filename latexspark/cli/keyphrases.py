"""`latexspark keyphrases`."""

from typing import TYPE_CHECKING

from latexspark.cli.app import app
from latexspark.cli.options import AcceptShift, with_run

if TYPE_CHECKING:
    from latexspark.spark.run.context import RunContext


@app.command()
@with_run
def keyphrases(run: "RunContext", accept_shift: AcceptShift = False) -> None:
    """Rank each row's keyphrases. Writes OUT/keyphrases."""
    from latexspark.spark.stages.keyphrases import run_keyphrases

    run_keyphrases(run)
