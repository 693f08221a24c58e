"""A Delta catalog that tests edit between runs. Output tables are read back without Spark."""

import json
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from deltalake import DeltaTable, write_deltalake

import latexspark
from latexspark.catalog.synthetic import CONFIG, generate_products
from latexspark.spark.run.context import start_run
from latexspark.spark.stages.extract import find_current_model, write_extractions


def generate_rows(count, seed):
    products = generate_products(count, seed)[0].assign(language="en", category="kitchen", parent=None)
    return json.loads(products.to_json(orient="records"))


class EditableCatalog:
    def __init__(self, spark, directory, model_directory, count=120):
        self.spark, self.directory, self.output_directory = spark, directory, directory / "out"
        self.products = generate_rows(count, seed=1)
        self.config = yaml.safe_load(CONFIG) | {"model": model_directory and str(model_directory)}
        columns = {"language_column": "language", "category": "category", "parent": "parent"}
        self.config["catalog"] |= {"source": "products", **columns}

    def save_files(self, config_name="config.yaml", table_name="products"):
        """Write `products` and `config`, and return the config's path."""
        table = pa.Table.from_pylist(self.products, pa.schema(dict.fromkeys(self.products[0], pa.string())))
        write_deltalake(self.directory / table_name, table, mode="overwrite")
        (self.directory / config_name).write_text(yaml.safe_dump(self.config, sort_keys=False))
        return self.directory / config_name

    def run_backfill(self, **options):
        """Return the run's row in `runs`."""
        latexspark.backfill(self.spark, self.save_files(), self.output_directory, **options)
        return self.read_last_run()

    def read_last_run(self):
        return max(self.read_rows("runs"), key=lambda run: run["started"])

    def read_rows(self, table, output_directory=None):
        files = DeltaTable((output_directory or self.output_directory) / table).file_uris()
        return [row for file in files for row in pq.read_table(file).to_pylist()]

    def read_results(self, output_directory=None):
        tables = ("extractions", "rejects")
        return Counter((table, *row.values()) for table in tables for row in self.read_rows(table, output_directory))

    def compute_full_results(self):
        with start_run(self.save_files(), self.directory / "full", spark=self.spark) as run:
            write_extractions(run, find_current_model(run))
        return self.read_results(self.directory / "full")

    def read_versions(self):
        tables = (log.parent for log in self.output_directory.glob("*/_delta_log"))
        return {table.name: DeltaTable(table).version() for table in tables if table.name != "runs"}
