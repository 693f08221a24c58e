"""`latexspark report` and `sample`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from latexspark.cli.app import app
from latexspark.cli.options import with_run
from latexspark.cli.printing import print_line

if TYPE_CHECKING:
    from latexspark.spark.run.context import RunContext


@app.command(epilog="Example: latexspark report config.yaml -o out")
@with_run
def report(run: "RunContext") -> None:
    """Show coverage, quality and examples for each attribute. Writes OUT/report.html."""
    from latexspark.spark.stages.report import run_report

    print_line(run_report(run))


@app.command(epilog="Example: latexspark sample config.yaml -o out --size 50 --file marked.csv")
@with_run
def sample(
    run: "RunContext",
    size: Annotated[int, Option(metavar="N", min=1, help="Fills of each attribute.")] = 50,
    file: Annotated[str | None, Option(metavar="CSV", help="A new file. By default OUT/sample-<n>.csv.")] = None,
    seed: Annotated[int, Option(metavar="N", min=0, max=2**31 - 1, help="Another seed draws other fills.")] = 0,
) -> None:
    """Draw fills at random into a CSV, to be marked right or wrong in a spreadsheet."""
    from latexspark.spark.stages.sample import write_sample

    location, row_count = write_sample(run, size, seed, file)
    print_line(f"{row_count:,} fills are in {location}.")
    print_line("Write right or wrong under `verdict`, or the true value under `correct_value`.")
    print_line("Then save it as CSV UTF-8, and name it under `corrections:` in the config.")
