"""Opens the files of texts that a config names beside its catalog, such as `keyphrases.examples`."""

from collections.abc import Sequence

from pyspark.sql import DataFrame

from latexspark.catalog.column_names import ColumnNotFoundError
from latexspark.config.catalog import SourceConfig
from latexspark.errors import InputError
from latexspark.spark.catalog.column_paths import resolve_path
from latexspark.spark.catalog.product_columns import ProductColumns
from latexspark.spark.catalog.sources import read_source
from latexspark.spark.output.tables import check_output
from latexspark.spark.run.context import RunContext


def read_side_file(
    run: RunContext,
    location: str,
    config_key: str,
    *,
    fallback_text: Sequence[str] = (),
    labels: tuple[str, str] | None = None,
) -> DataFrame:
    """Return the `texts` and `language` of the valid rows at `location`.

    The file has the catalog's text columns, or else those in `fallback_text`. It needs no id column.
    `labels` is the name and the config key of one more column, which is returned as `label`.
    """
    check_output(run.output.location, [location])
    catalog = run.config.catalog.model_copy(update={"id": []})
    try:
        source = read_source(run.spark, SourceConfig(source=location), id_columns=[])
        try:
            layout = ProductColumns(source.frame, catalog, is_lenient=True)
        except ColumnNotFoundError:
            if not fallback_text:
                raise
            layout = ProductColumns(source.frame, catalog.model_copy(update={"text": fallback_text}), is_lenient=True)
        columns = [layout.texts.alias("texts"), layout.language.alias("language")]
        if labels:
            columns.append(resolve_path(source.frame.schema, *labels).value.alias("label"))
    except InputError as error:
        raise InputError(f"In {config_key}, {str(error).replace('the catalog has', 'there is')}") from None
    return source.frame.where(source.parse_error.isNull() & layout.length_error.isNull()).select(columns)
