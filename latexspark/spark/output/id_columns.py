"""A product's id is one `key` struct in a frame, and the catalog's id columns in a table."""

import re

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from latexspark.spark.runtime.sql import get_column

_ID_METADATA_KEY = "latexspark.id"  # marks an id column, and holds its name in the catalog
# Delta allows these in a name only with column mapping, which some readers do not support.
_UNSAFE_NAME_CHARACTERS = re.compile(r"[ ,;{}()\n\t=]")


def expand_key(frame: DataFrame) -> DataFrame:
    """Replace `key` by the id columns. A name that Delta rejects, or that is in use, is changed minimally."""
    if "key" not in frame.columns:
        return frame
    other_names = [name for name in frame.columns if name != "key"]
    used_names, id_columns = {name.lower() for name in other_names}, []
    for catalog_name in frame.select("key.*").columns:
        name = _UNSAFE_NAME_CHARACTERS.sub("_", catalog_name)
        while name.lower() in used_names:
            name = f"id_{name}"
        used_names.add(name.lower())
        id_columns.append(F.col("key")[catalog_name].alias(name, metadata={_ID_METADATA_KEY: catalog_name}))
    return frame.select(*id_columns, *map(get_column, other_names))


def fold_key(table: DataFrame) -> DataFrame:
    """Replace the id columns that `expand_key` made by `key`."""
    names = {
        field.name: field.metadata[_ID_METADATA_KEY] for field in table.schema if _ID_METADATA_KEY in field.metadata
    }
    if not names:
        return table
    key = F.struct(*(get_column(name).alias(catalog_name, metadata={}) for name, catalog_name in names.items()))
    return table.select(key.alias("key"), *(get_column(name) for name in table.columns if name not in names))


def describe_id_columns(frame: DataFrame) -> str:
    """Return the name and type of each field of `key`."""
    return ", ".join(map(" ".join, frame.select("key.*").dtypes)) if "key" in frame.columns else "none"
