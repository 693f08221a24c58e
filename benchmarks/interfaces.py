"""Each stage's seconds through each interface, on four kinds of catalog: python -m benchmarks.interfaces CATALOGS"""

import argparse
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml
from deltalake import write_deltalake
from pyspark.sql import SparkSession
from threadpoolctl import threadpool_limits

from benchmarks.nightly import measure, run_in_new_process
from benchmarks.speed import measure_rate
from benchmarks.synthetic import generate_spec_sheets, generate_wide_catalog, vary_texts
from latexspark import Extractor
from latexspark.spark.runtime.session import open_spark_session


def catalogs(directory: Path, rows: int) -> Iterator[tuple[str, pd.DataFrame, dict]]:
    def draw_sample(name: str) -> tuple[pd.DataFrame, dict]:
        config = yaml.safe_load((directory / name / "config.yaml").read_text())
        products = pd.read_parquet(directory / name / "products.parquet").dropna(subset=config["catalog"]["text"])
        products = products.sample(rows, replace=True, random_state=0, ignore_index=True)
        texts = {field: vary_texts(products[field]) for field in config["catalog"]["text"]}
        return products.assign(id=range(rows), **texts), config

    laptops, config = draw_sample("laptops_en")
    yield "short titles", laptops, config
    yield "HTML descriptions", *draw_sample("electronics_en")
    yield "spec sheets", laptops.assign(title=generate_spec_sheets(laptops["title"])), config
    products, _, attributes = generate_wide_catalog(rows, 300, 3_000)
    catalog = {"id": "id", "text": "title", "category": "category"}
    yield "300 attributes", products, {"catalog": catalog, "attributes": attributes}


def run_with_spark_submit(config: Path, out: Path) -> None:
    script = Path(__file__).parents[1] / "spark-submit.sh"
    subprocess.run([script, "backfill", config, "-o", out, "--", "--master", "local[*]"], check=True, stdout=sys.stderr)


def measure_transform(spark: SparkSession, extractor: Extractor, table: Path) -> float:
    """After a warm-up on a few rows."""
    products = spark.read.format("delta").load(str(table))
    for frame in (products.where("id % 100 = 0"), products):
        started = time.perf_counter()
        extractor.transform(frame).write.format("noop").mode("overwrite").save()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogs", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--only", nargs="+", help="kinds of catalog")
    options = parser.parse_args()
    for name, products, settings in catalogs(options.catalogs, options.rows):
        if options.only and name not in options.only:
            continue
        with TemporaryDirectory() as scratch:
            table, config, out = (Path(scratch, each) for each in ("products", "config.yaml", "out"))
            for first in range(0, len(products), 12_500):
                write_deltalake(table, products[first : first + 12_500].reset_index(drop=True), mode="append")
            config.write_text(yaml.safe_dump(settings | {"catalog": settings["catalog"] | {"source": "products"}}))
            seconds = {}
            for interface, job in {"latexspark": run_in_new_process, "spark-submit.sh": run_with_spark_submit}.items():
                shutil.rmtree(out, ignore_errors=True)
                seconds[interface] = measure(job, config)
            print(f"{name}\n{pd.DataFrame(seconds).round(1)}")

            extractor = Extractor.load(*out.glob("models/*"))
            with threadpool_limits(1):
                print(
                    f"Extractor.extract, on one core: {len(products) / measure_rate(extractor.extract, products):.1f}"
                )
            with open_spark_session() as spark:
                print(f"Extractor.transform: {measure_transform(spark, extractor, table):.1f}")
            print(f"the model uses its tagger: {extractor.serialized_model.deserialize().uses_tagger}\n", flush=True)


if __name__ == "__main__":
    main()
