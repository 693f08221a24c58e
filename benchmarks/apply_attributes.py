"""The time of `apply` and `undo` by the number of attribute columns: python -m benchmarks.apply_attributes [N ...]

Each of 200 products has an accepted value for a tenth of its attributes, so that every column is written. The
extractions are fabricated. A first, untimed run warms up the JVM.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import yaml
from deltalake import write_deltalake
from pyspark.sql import SparkSession

import latexspark
from latexspark.attributes.extraction import EXTRACTIONS
from latexspark.catalog.schema import compute_text_hash
from latexspark.spark.runtime.session import open_spark_session

ATTRIBUTE_COUNTS = (20, 200, 2_000, 5_000)
PRODUCT_COUNT = 200
FILL_INTERVAL = 10


def write_job(directory: Path, attribute_count: int) -> int:
    """Write the config, the catalog and the extractions, and return the number of cells to fill."""
    names = [f"attribute_{index}" for index in range(attribute_count)]
    config = {"catalog": {"source": "catalog", "id": "id", "text": "title"}}
    (directory / "config.yaml").write_text(
        yaml.safe_dump(config | {"attributes": {name: {"unit": "kg"} for name in names}})
    )
    products = {"id": range(PRODUCT_COUNT), "title": ["text"] * PRODUCT_COUNT}
    write_deltalake(
        directory / "catalog", pa.table(products | dict.fromkeys(names, pa.nulls(PRODUCT_COUNT, pa.float64())))
    )
    shared_columns = {"unit": "kg", "confidence": 0.9, "accepted": True, "text_hash": compute_text_hash(["text"])}
    rows = [
        {"id": product_id, "attribute": name, "value": 1 + product_id / 8, **shared_columns}
        for product_id in range(PRODUCT_COUNT)
        for name in names[product_id % FILL_INTERVAL :: FILL_INTERVAL]
    ]
    schema = EXTRACTIONS.insert(0, pa.field("id", pa.int64(), metadata={"latexspark.id": "id"}))
    write_deltalake(directory / "out/extractions", pa.Table.from_pylist(rows, schema))
    return len(rows)


def measure_commands(spark: SparkSession, attribute_count: int) -> str:
    with TemporaryDirectory() as name:
        directory = Path(name)
        cell_count, seconds = write_job(directory, attribute_count), []
        for command in (latexspark.apply, latexspark.undo):
            start_time = time.perf_counter()
            plan = command(spark, directory / "config.yaml", directory / "out")
            seconds.append(time.perf_counter() - start_time)
            assert plan.where("skipped IS NULL").count() == cell_count
    return f"{attribute_count:,} attributes, {cell_count:,} cells: apply {seconds[0]:.1f} s, undo {seconds[1]:.1f} s"


def main() -> None:
    with open_spark_session() as spark:
        measure_commands(spark, ATTRIBUTE_COUNTS[0])
        for attribute_count in map(int, sys.argv[1:] or ATTRIBUTE_COUNTS):
            print(measure_commands(spark, attribute_count), flush=True)


if __name__ == "__main__":
    main()
