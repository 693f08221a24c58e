"""`latexspark explain`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from latexspark.cli.app import app
from latexspark.cli.options import Attributes, Config, Out, split_names
from latexspark.cli.printing import print_table
from latexspark.errors import InputError, did_you_mean

if TYPE_CHECKING:
    import pyarrow as pa

    from latexspark.config import JobConfig


@app.command(epilog='Example: latexspark explain config.yaml -o out --text "Steel kettle, 1.7L, 2.2 kW"')
def explain(
    config: Config,
    output: Out,
    key: Annotated[
        list[str] | None, Option("--id", metavar="ID", help="A product's id. Give it once for each id column.")
    ] = None,
    text: Annotated[
        list[str] | None, Option(help="A text to read, or - for standard input. Repeat it for the next text column.")
    ] = None,
    category: Annotated[str | None, Option(help="The category of the --text.")] = None,
    language: Annotated[str | None, Option(help="The language of the --text, if not the config's.")] = None,
    attributes: Attributes = None,
) -> None:
    """Show each candidate in one product or text, its scores, and why it was accepted or rejected."""
    if bool(key) == bool(text):
        raise InputError("Give either --id, for a product of the catalog, or --text.")
    if key and (category or language):
        raise InputError("--category and --language go with --text. A product has its own.")

    from latexspark.attributes.extraction import BatchExtractor
    from latexspark.attributes.serialization import find_model
    from latexspark.config import load_config
    from latexspark.report.explanation import explain_product

    job = load_config(config)
    model = find_model(job, output)
    learned_names = [attribute.name for attribute in model.metadata.attributes]
    for name in (names := split_names(attributes)) or ():
        if name not in learned_names:
            raise InputError(f"--attributes: the model has no '{name}'. {did_you_mean(name, learned_names)}")
    product = (
        _read_stored_product(config, output, job, key)
        if key
        else _build_pasted_product(job, text or [], category, language)
    )
    explanation = explain_product(BatchExtractor(model, job, names, cell_names=job.attributes if key else ()), product)
    rows = (
        (*row[:4], *("" if probability is None else f"{probability:.2f}" for probability in row[4:]))
        for row in explanation
    )
    header = ["attribute", "mention", "value", "verdict", "scorer", "tagger", "confidence"]
    print_table(f"Model {model.metadata.model_id}", header, rows, left=4)


def _read_stored_product(config: Path, output: str, job: "JobConfig", key: list[str]) -> "pa.RecordBatch":
    if len(key) != len(job.catalog.id):
        raise InputError(f"Give --id once for each of: {', '.join(job.catalog.id)}.")

    from latexspark.spark.run.context import start_run
    from latexspark.spark.stages.product_lookup import find_product

    with start_run(config, output) as run:
        return find_product(run, key)


def _build_pasted_product(
    job: "JobConfig", texts: list[str], category: str | None, language: str | None
) -> "pa.RecordBatch":
    import pyarrow as pa

    from latexspark.catalog.schema import PRODUCT
    from latexspark.text.locales import require_locale

    if len(texts) > len(job.catalog.text):
        raise InputError(f"Give --text at most once for each of: {', '.join(job.catalog.text)}.")
    field_texts = zip(job.catalog.text, (sys.stdin.read() if text == "-" else text for text in texts), strict=False)
    entries = [{"field": field, "text": text, "shared": False} for field, text in field_texts if text.strip()]
    if not entries:
        raise InputError("--text is empty.")
    locale = require_locale(language or job.catalog.language)
    product = {"texts": entries, "language": str(locale), "category": category, "trusted": True}
    return pa.RecordBatch.from_pylist([product], PRODUCT)
