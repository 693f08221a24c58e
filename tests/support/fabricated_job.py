"""A small Delta catalog with fabricated extractions, for the tests of `apply` and `undo`."""

import json

import pyarrow as pa
import yaml
from deltalake import DeltaTable, write_deltalake
from pyspark.sql import functions as F

import latexspark
from latexspark.attributes.extraction import EXTRACTIONS
from latexspark.catalog.schema import compute_text_hash
from latexspark.spark.run.context import start_run
from latexspark.spark.write_back.applied_cells import remove_applied_cells

EXTRACTIONS_TABLE_SCHEMA = EXTRACTIONS.insert(0, pa.field("id", pa.string(), metadata={"latexspark.id": "id"}))


def create_frame(spark, schema, rows):
    """As a literal, the frame needs no Python worker."""
    return spark.range(1, numPartitions=1).select(
        F.inline(F.from_json(F.lit(json.dumps(rows)), f"array<struct<{schema}>>"))
    )


def read_rows(table_path):
    """Read through delta-rs, which is fast and shares no code with the writer."""
    return DeltaTable(table_path).to_pyarrow_table(engine="datafusion").to_pylist()


def get_outcomes(plan):
    return {(row[0], row.attribute): row.skipped or row.action for row in plan.collect()}


class WriteBackJob:
    """A config, its catalog and its output directory. `config` is saved before each command."""

    def __init__(self, spark, directory, config):
        self.spark, self.config, self.output_directory = spark, config, directory / "out"
        self.catalog_path, self._config_path = directory / "the catalog", directory / "config.yaml"
        self.catalog_sql = f"delta.`{self.catalog_path}`"

    def save_config(self):
        self._config_path.write_text(yaml.safe_dump(self.config))
        return self._config_path

    def apply(self, **options):
        return get_outcomes(latexspark.apply(self.spark, self.save_config(), self.output_directory, **options))

    def undo(self, **options):
        return get_outcomes(latexspark.undo(self.spark, self.save_config(), self.output_directory, **options))

    def update_product(self, product_id, **expressions):
        DeltaTable(self.catalog_path).update(expressions, predicate=f"id = {product_id!r}")

    def read_products(self):
        return {row["id"]: row for row in read_rows(self.catalog_path)}

    def read_column(self, name):
        return {product_id: row[name] for product_id, row in self.read_products().items()}

    def read_change_log(self):
        return read_rows(self.catalog_path / "_latexspark_changes")

    def get_catalog_version(self):
        return DeltaTable(self.catalog_path).version()

    def list_training_cells(self):
        with start_run(self.save_config(), self.output_directory, spark=self.spark) as run:
            products = remove_applied_cells(run, run.catalog.products).collect()
        return {(product.key[0], cell.attribute) for product in products for cell in product.cells}


class FabricatedJob(WriteBackJob):
    def __init__(self, spark, directory, attributes, **catalog):
        catalog = {"source": "the catalog", "id": "id", "text": "title", "placeholders": ["-", "0"], **catalog}
        super().__init__(spark, directory, {"catalog": catalog, "attributes": attributes})

    def create_catalog(self, schema, rows):
        frame = create_frame(self.spark, schema, [{"title": "text", **row} for row in rows])
        frame.write.format("delta").save(str(self.catalog_path))

    def write_extractions(self, *rows):
        """Each row is an id, an attribute, a value, and any other columns. `title` is the text that was read."""

        def build_row(product_id, attribute, value, columns=()):
            columns = dict(columns)
            return {
                "id": product_id,
                "attribute": attribute,
                "text_value" if isinstance(value, str) else "value": value,
                "unit": self.config["attributes"][attribute].get("unit"),
                "confidence": 0.9,
                "accepted": "reason" not in columns,
                "field": "title",
                "evidence": f"says {value}",
                "model_id": "m1",
                "text_hash": compute_text_hash([columns.pop("title", "text")]),
                **columns,
            }

        table = pa.Table.from_pylist([build_row(*row) for row in rows], EXTRACTIONS_TABLE_SCHEMA)
        write_deltalake(self.output_directory / "extractions", table, mode="overwrite")
