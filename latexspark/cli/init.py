"""`latexspark init`."""

from typing import Annotated

from typer import Argument, Option

from latexspark.cli.app import app
from latexspark.cli.printing import print_line
from latexspark.errors import InputError
from latexspark.progress import log
from latexspark.redaction import redact_secrets


@app.command(epilog="Example: latexspark init products.csv > config.yaml")
def init(
    source: Annotated[
        str, Argument(metavar="SOURCE", help="A file, directory, pattern or Spark URI.", show_default=False)
    ],
    table: Annotated[bool, Option("--table", help="SOURCE is the name of a table.")] = False,
    language: Annotated[str | None, Option(help="The text's language or locale. By default it is detected.")] = None,
    sample: Annotated[int, Option(metavar="N", min=100, max=200_000, help="Products to look at.")] = 10_000,
    file_format: Annotated[str | None, Option("--format", help="delta, parquet, csv, tsv or jsonl.")] = None,
    encoding: Annotated[str, Option(help="Of a CSV file.")] = "utf-8",
    delimiter: Annotated[str | None, Option(help="Of a CSV file, if not a comma, semicolon, tab or bar.")] = None,
    header_row: Annotated[int, Option(metavar="N", min=1, help="The line of a CSV file's header.")] = 1,
) -> None:
    """Look at a sample of a catalog, and print a config for it."""
    from pydantic import ValidationError

    from latexspark.catalog.file_formats import check_source_exists
    from latexspark.config.catalog import SourceConfig
    from latexspark.profiling.config_generator import generate_config
    from latexspark.spark.runtime.session import open_spark_session
    from latexspark.spark.stages.init import profile_source
    from latexspark.text.locales import require_locale

    options = {"format": file_format, "encoding": encoding, "delimiter": delimiter, "header_row": header_row}
    try:
        origin = SourceConfig.model_validate({"table" if table else "source": source, **options})
    except ValidationError as error:
        detail = error.errors()[0]
        raise InputError(f"--{detail['loc'][0]}: {detail['msg'].removeprefix('Value error, ')}.") from None
    if language:
        require_locale(language)
    if origin.source:
        check_source_exists(origin.source)
    with open_spark_session() as spark:
        print_line(generate_config(profile_source(spark, origin, sample, language)).removesuffix("\n"))
    if redact_secrets(source) != source:
        log.warning("The credentials in `source` are masked. Move them to Spark's settings, or type them back in.")
