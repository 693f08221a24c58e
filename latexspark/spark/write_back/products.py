"""The products that cells belong to: their ids as the catalog has them now, and their texts."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from latexspark.catalog.column_names import fold_name
from latexspark.errors import InputError
from latexspark.spark.catalog.column_paths import has_column, resolve_scalar_path
from latexspark.spark.catalog.product_columns import build_text_hash_column
from latexspark.spark.catalog.reader import select_product_rows
from latexspark.spark.run.change_journal import hash_texts
from latexspark.spark.runtime.sql import escape_regex, quote_identifier
from latexspark.spark.write_back.cell_tables import CellTable

# Tags, entities, punctuation, and the words that exporters write for a missing value.
_BLANK_TEXT_PARTS = (r"<[^>]*+>", r"&#?\w++;", r"[^\p{L}\p{N}]", "null", "none", "nan", "n/a")


def join_products(rows: DataFrame, cell_table: CellTable) -> DataFrame:
    """Keep the `rows` of the valid products that the run selects, and add what a plan needs of their texts."""
    catalog = cell_table.run.config.catalog
    product_rows = select_product_rows(cell_table.product_source, catalog, cell_table.run.selection)
    layout = product_rows.product_columns
    products = product_rows.selected_rows.select(
        layout.key.alias("key"), layout.language.alias("language"), layout.texts.alias("texts")
    )
    placeholders = "|".join(escape_regex(placeholder.strip()) for placeholder in catalog.placeholders)
    blank_pattern = rf"(?iu)\A(?:(?:{'|'.join(_BLANK_TEXT_PARTS)})*+|\s*(?:{placeholders})\s*)\z"
    non_blank_texts = F.filter("texts", lambda entry: ~entry["text"].rlike(blank_pattern))
    summaries = products.select(
        "key",
        "language",
        build_text_hash_column().alias("text_hash"),
        hash_texts(F.col("texts")).alias("journal_text_hash"),
        F.array_distinct(non_blank_texts["field"]).alias("non_blank_fields"),
    )
    return rows.join(summaries, "key")


def read_output_table(cell_table: CellTable, name: str) -> DataFrame:
    return convert_key(cell_table.run.output.read(name), cell_table, name)


def convert_key(rows: DataFrame, cell_table: CellTable, table_name: str) -> DataFrame:
    """Give `key` the names and types of the catalog's id columns, which may have been renamed or retyped."""
    schema, id_names = cell_table.product_source.frame.schema, cell_table.run.config.catalog.id
    stored_names = rows.select("key.*").columns
    by_folded_name = {fold_name(name): name for name in stored_names}
    renamed_from = (name for name in stored_names if not has_column(schema, name))
    source_names = [by_folded_name.get(fold_name(name)) or next(renamed_from, "") for name in id_names]
    if sorted(source_names) != sorted(stored_names):
        raise InputError(
            f"The `{table_name}` table has the id {', '.join(stored_names)}, and the config says "
            f"{', '.join(id_names)}. Give `catalog.id` as it was when the table was written."
        )

    def convert_id(name: str, source_name: str) -> Column:
        type_sql = resolve_scalar_path(schema, name, "catalog.id").type.simpleString()
        return F.expr(f"try_cast({quote_identifier('key', source_name)} AS {type_sql})").alias(name)

    return rows.withColumn("key", F.struct(*map(convert_id, id_names, source_names)))
