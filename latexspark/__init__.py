"""Fill a product catalog's empty attribute cells from its own text."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `latexspark --help` waits for neither torch nor Spark.
_MODULE_NAMES = {
    "ComparisonFinder": "latexspark.comparisons.finder",
    "Extractor": "latexspark.extractor",
    "InputError": "latexspark.errors",
    "Quantity": "latexspark.text.quantities",
    "apply": "latexspark.spark.write_back.commands",
    "backfill": "latexspark.spark.stages.backfill",
    "find_keyphrases": "latexspark.keyphrases.local",
    "find_quantities": "latexspark.text.quantities",
    "parse_cell": "latexspark.attributes.cells",
    "read_catalog": "latexspark.catalog.reader",
    "train_extractor": "latexspark.extractor",
    "undo": "latexspark.spark.write_back.commands",
}
__all__ = list(_MODULE_NAMES)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_NAMES:
        raise AttributeError(f"module 'latexspark' has no attribute '{name}'")
    return getattr(import_module(_MODULE_NAMES[name]), name)
