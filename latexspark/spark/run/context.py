"""The immutable context that every stage receives."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pyspark.sql import SparkSession

from latexspark.catalog.file_formats import check_source_exists
from latexspark.config import AttributeConfig, JobConfig, load_config
from latexspark.evaluation.correction_sheet import Judgment, read_judgments
from latexspark.redaction import redact_exceptions, register_secrets
from latexspark.spark.catalog.reader import Catalog, Selection, read_catalog
from latexspark.spark.catalog.sources import allow_pinned_versions
from latexspark.spark.output.tables import OutputDirectory, check_output
from latexspark.spark.runtime.errors import reraise_input_errors
from latexspark.spark.runtime.session import open_spark_session


@dataclass(frozen=True)
class RunContext:
    spark: SparkSession
    config: JobConfig
    output: OutputDirectory
    selection: Selection
    config_path: str | None = None
    corrections: Sequence[Judgment] = ()  # the rows of `config.corrections`, read once
    full: bool = False  # recompute results that are up to date
    accept_worse: bool = False  # use a new model despite a regression
    accept_shift: bool = False  # continue despite a large change of the input

    @cached_property
    def catalog(self) -> Catalog:
        return read_catalog(self.spark, self.config, self.selection, self.corrections)

    @property
    def attributes(self) -> dict[str, AttributeConfig]:
        return self.selection.filter_attributes(self.config.attributes)


@contextmanager
def start_run(
    config_path: str | Path,
    output: str | Path,
    selection: Selection | None = None,
    spark: SparkSession | None = None,
    *,
    full: bool = False,
    accept_worse: bool = False,
    accept_shift: bool = False,
) -> Iterator[RunContext]:
    """Validate everything that needs no JVM, then yield a run in `spark` or in a new session."""
    register_secrets(str(output))
    with redact_exceptions():
        config = load_config(config_path)
        selection = selection or Selection()
        selection.filter_attributes(config.attributes)
        sources = [origin.source for origin in (config.catalog, config.catalog.values) if origin and origin.source]
        check_output(output, sources)
        if spark is None:  # the caller's session may see files that this process does not
            for source in sources:
                check_source_exists(source)
        with (
            nullcontext(spark) if spark else open_spark_session() as session,
            reraise_input_errors(),
            allow_pinned_versions(session),
        ):
            tables = OutputDirectory(session, output, sources, config.output_schema)
            tables.check_reachable()
            yield RunContext(
                session,
                config,
                tables,
                selection,
                config_path=str(Path(config_path).resolve()),
                corrections=tuple(read_judgments(config)),  # a URI is read through the session's connectors
                full=full,
                accept_worse=accept_worse,
                accept_shift=accept_shift,
            )
