"""`latexspark demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from latexspark.cli.app import app
from latexspark.cli.printing import print_summary, print_table


@app.command(epilog="Example: latexspark demo -o demo-out")
def demo(
    output: Annotated[
        Path, Option("--output", "-o", metavar="OUT", help="A directory for everything that it writes.")
    ] = Path("demo-out"),
) -> None:
    """Run the main job on a synthetic catalog, and show some filled values beside their evidence."""
    from latexspark.catalog.synthetic import write_demo_catalog
    from latexspark.spark.run.context import start_run
    from latexspark.spark.stages.backfill import run_backfill
    from latexspark.storage.lease import hold_lease

    with hold_lease(str(output.resolve())):
        config_path = write_demo_catalog(output / "sample")
    with start_run(config_path, output) as run:
        print_summary(run, run_backfill(run))
        fills = run.output.read_table("extractions").where("accepted and status = 'missing'").orderBy("id", "attribute")
        rows = (
            (
                row.id,
                row.attribute,
                row.text_value or f"{row.value:.4g} {row.unit}",
                row.evidence,
                f"{row.confidence:.2f}",
            )
            for row in fills.take(10)
        )
        print_table(
            "Some of the values for empty cells", ["id", "attribute", "value", "evidence", "confidence"], rows, left=4
        )
