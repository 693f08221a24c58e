"""The rejects table of a job that reads only text."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from latexspark.progress import log
from latexspark.spark.output.tables import select_slice
from latexspark.spark.run.context import RunContext


def write_rejects(run: RunContext, table: str, *job_rejects: DataFrame) -> dict[str, int]:
    """Write the catalog's rejected rows and `job_rejects` (key, reason, detail). Return their counts by reason."""
    rejects = run.catalog.rejects.where(F.col("attribute").isNull()).drop("attribute")
    for frame in job_rejects:
        rejects = rejects.union(frame)
    if not run.output.exists(table) and rejects.isEmpty():
        return {}
    run.output.replace_slice(table, rejects, run.catalog.keys, None)
    if counts := count_rejects(run, table):
        summary = ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
        log.warning("Skipped %s: see %s", summary, run.output.describe_table(table))
    return counts


def count_rejects(run: RunContext, table: str) -> dict[str, int]:
    """Return the row count of `table` for each reason, among the selected products."""
    rejects = select_slice(run.output.read(table), run.catalog.keys)
    return dict(sorted(map(tuple, rejects.groupBy("reason").count().collect())))
