"""The Arrow schema in which products reach the models, whatever the schema of the catalog.

A product batch has the columns of `PRODUCT` and, in Spark, a `key` struct of the id columns. The field names are
stored in output tables and must not change.
"""

import hashlib
from collections.abc import Iterable

import pyarrow as pa

TEXT = pa.struct(
    [
        ("field", pa.string()),  # as the config names it
        ("item", pa.int32()),  # the index in an array field; else null
        ("text", pa.string()),  # raw, and never null or empty
        ("shared", pa.bool_()),  # a sibling under the same `parent` has the same text in this field
    ]
)

CELL = pa.struct(
    [
        ("attribute", pa.string()),
        ("text", pa.string()),  # from a string column; else null
        ("number", pa.float64()),  # from a numeric column; else null
        ("unit", pa.string()),  # from the unit column, if there is one
    ]
)

CORRECTION = pa.struct(
    [
        ("attribute", pa.string()),
        ("value", pa.float64()),  # in the configured unit; null for non-numeric attributes
        ("text_value", pa.string()),
        ("right", pa.bool_()),  # whether a person judged this value correct
        ("group", pa.bool_()),  # whether the judgment also applies to values with the same context
    ]
)

PRODUCT = pa.schema(
    [
        ("texts", pa.list_(TEXT)),  # in the order of `catalog.text`
        ("language", pa.string()),  # never null
        ("category", pa.string()),
        ("family", pa.string()),  # the `parent` column
        ("trusted", pa.bool_()),  # whether the row satisfies `label_where`; never null
        ("cells", pa.list_(CELL)),  # only those that are not null, blank or a placeholder
        ("corrections", pa.list_(CORRECTION)),  # never null
    ]
)

TEXT_SEPARATOR = "\x1f"


def compute_text_hash(texts: Iterable[str]) -> str:
    """Return the `text_hash` of a product's raw `texts`. It is MD5, so that Spark SQL can compute it too."""
    return hashlib.md5(TEXT_SEPARATOR.join(texts).encode(), usedforsecurity=False).hexdigest()
