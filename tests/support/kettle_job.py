"""A Delta catalog of kettles, read by a frozen model, for the tests that run `backfill` and `apply` together."""

import shutil
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

import latexspark
from latexspark.spark.catalog.reader import Selection
from latexspark.spark.run.context import start_run
from latexspark.spark.stages.extract import find_current_model, write_extractions
from tests.support.fabricated_job import WriteBackJob

MODEL_DIRECTORY = Path(__file__).parents[1] / "data/format_1/quantity_model"
COLUMN_TYPES = {
    "id": pa.int32(),
    "title": pa.string(),
    "description": pa.string(),
    "weight": pa.float32(),
    "power": pa.int32(),
}
ATTRIBUTES = ("weight", "power")
UNINFORMATIVE_DESCRIPTION = "A fine kettle"


def get_stated_values(variant):
    return {"weight": round(1.1 + variant % 5 / 10, 1), "power": 2000 + 50 * (variant % 16)}


def describe_kettle(values):
    return f"Rated {values['power']} watts. Weighs {values['weight']} kg"


class KettleJob(WriteBackJob):
    def __init__(self, spark, directory):
        config = {
            "catalog": {"source": "the catalog", "id": "id", "text": ["title", "description"]},
            "attributes": {"weight": {"unit": "kg"}, "power": {"unit": "W"}},
            "model": str(MODEL_DIRECTORY),
        }
        super().__init__(spark, directory, config)

    def create_catalog(self, empty_count, filled_count):
        """The first `empty_count` products have empty cells, and the others have the values that their texts state."""
        products = []
        for index in range(empty_count + filled_count):
            values = get_stated_values(index)
            product = {"id": index, "title": "Corvo Rapid Kettle K20, 1.7L", "description": describe_kettle(values)}
            products.append(product | (values if index >= empty_count else {}))
        write_deltalake(self.catalog_path, pa.Table.from_pylist(products, pa.schema(COLUMN_TYPES)))

    def copy_to(self, directory):
        shutil.copytree(self.catalog_path.parent, directory, dirs_exist_ok=True)
        return KettleJob(self.spark, directory)

    def overwrite_catalog(self, products, **column_types):
        """Load `products`, keeping the type of each column that is not in `column_types`."""
        fields = pa.schema(DeltaTable(self.catalog_path).schema().to_arrow())
        table = pa.Table.from_pylist(list(products), fields)
        table = table.cast(pa.schema({field.name: field.type for field in fields} | column_types))
        write_deltalake(self.catalog_path, table, mode="overwrite", schema_mode="overwrite")

    def backfill(self, **options):
        latexspark.backfill(self.spark, self.save_config(), self.output_directory, **options)

    def extract(self, **selection):
        """Run the only stage of `backfill` that `apply` depends on, which takes half the time."""
        with start_run(self.save_config(), self.output_directory, Selection(**selection), self.spark) as run:
            write_extractions(run, find_current_model(run))

    def read_cells(self):
        """Return the non-empty cells, as numbers whatever their columns' types."""
        return {
            (product_id, name): round(float(row[name]), 4)
            for product_id, row in self.read_products().items()
            for name in ATTRIBUTES
            if row[name] is not None
        }
