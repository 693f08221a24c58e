"""The Spark job's rate and memory at scale: python -m benchmarks.scale CATALOGS SCRATCH [--rows N ...]

It runs on all the machine's cores. Spark's start is left out of the times, and the workers' start is not.
"""

import argparse
import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from statistics import mean

import pandas as pd
import psutil
import yaml
from deltalake import DeltaTable, write_deltalake
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from threadpoolctl import threadpool_limits

from benchmarks.nightly import pin_model
from benchmarks.speed import measure_rate
from benchmarks.synthetic import descriptions, generate_variations, write_large_catalog
from latexspark import Extractor
from latexspark.attributes.pipeline import mine_aliases
from latexspark.attributes.serialization import load_model
from latexspark.config import load_config
from latexspark.progress import collect_stage_seconds
from latexspark.spark.run.context import RunContext, start_run
from latexspark.spark.runtime.session import open_spark_session
from latexspark.spark.stages.extract import write_extractions
from latexspark.spark.stages.mine_aliases import SparkMiningSource
from latexspark.spark.stages.training_inputs import TrainingInputs

CORES = os.cpu_count() or 1


def get_shuffled_bytes() -> int:
    (executor,) = SparkSession.active()._jvm.scala.jdk.javaapi.CollectionConverters.asJava(
        SparkSession.active().sparkContext._jsc.sc().statusStore().executorList(True)
    )
    return executor.totalShuffleWrite()


@contextmanager
def measure_resources(name: str, rows: int) -> Iterator[None]:
    """Prints the time, the shuffle, and the highest resident memory of this process, the JVM and any Python worker."""
    driver, done, peaks = psutil.Process(), threading.Event(), {"driver": 0, "JVM": 0, "worker": 0}

    def poll_memory() -> None:
        while not done.wait(1):
            with suppress(psutil.Error):
                for process in [driver, *driver.children(recursive=True)]:
                    role = "driver" if process == driver else "JVM" if "java" in process.name() else "worker"
                    peaks[role] = max(peaks[role], process.memory_info().rss)

    threading.Thread(target=poll_memory, daemon=True).start()
    shuffled, started = get_shuffled_bytes(), time.perf_counter()
    yield
    seconds = time.perf_counter() - started
    done.set()
    sizes = peaks | {"shuffle": get_shuffled_bytes() - shuffled}
    memory = ", ".join(f"{role} {size / 1e6:,.0f} MB" for role, size in sizes.items())
    print(f"{name}: {seconds:.1f} s, {rows / seconds / CORES:,.0f} products a second a core; {memory}", flush=True)


def measure_in_process_rate(directory: Path, rows: int) -> float:
    config = load_config(directory / "config.yaml")
    sample = DeltaTable(directory / "products").to_pyarrow_dataset().head(rows).to_pandas()
    with threadpool_limits(1):
        return measure_rate(Extractor(load_model(config.model), config).extract, sample)


def write_long_catalog(catalogs: Path, rows: int, directory: Path) -> Path:
    """Products whose text is 100 kB."""
    texts = generate_variations(descriptions(catalogs), 20_000)
    for first in range(0, rows, 1_000):
        titles = [" ".join(texts.sample(220, random_state=row))[:100_000] for row in range(first, first + 1_000)]
        part = pd.DataFrame({"id": range(first, first + 1_000), "title": titles}).assign(
            ram="", disk="", screen="", cpu_speed=""
        )
        write_deltalake(directory / "products", part, mode="append" if first else "overwrite")
    config = yaml.safe_load((catalogs / "laptops_en/config.yaml").read_text())
    config["catalog"]["source"] = "products"
    (directory / "config.yaml").write_text(yaml.safe_dump(config))
    return directory / "config.yaml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogs", type=Path)
    parser.add_argument("scratch", type=Path, help="a directory for the catalogs, which are kept for the next run")
    parser.add_argument("--rows", type=int, nargs="*", default=[1_000_000, 10_000_000])
    parser.add_argument("--long-rows", type=int, default=20_000, help="products with 100 kB of text each")
    parser.add_argument("--mined-rows", type=int, default=1_000_000, help="the largest catalog to time other stages on")
    parser.add_argument("--prepare", action="store_true", help="only write the catalogs and the model")
    options = parser.parse_args()
    makers = [(write_large_catalog, rows) for rows in options.rows] + [(write_long_catalog, options.long_rows)]
    jobs = {options.scratch / f"{make.__name__}-{rows}": (make, rows) for make, rows in makers if rows}
    for directory, (make, rows) in jobs.items():
        if not (directory / "config.yaml").exists():
            make(options.catalogs, rows, directory)
    first = next(iter(jobs))
    if not load_config(first / "config.yaml").model:
        pin_model(options.catalogs, first / "config.yaml")
    if options.prepare:
        return

    config = load_config(first / "config.yaml")
    model, size = load_model(config.model), min(100_000, jobs[first][1])
    print(f"The model uses its tagger: {model.deserialize().uses_tagger}")
    with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
        for count in (1, CORES):  # a virtual machine's cores may slow each other down
            each = mean(pool.map(measure_in_process_rate, [first] * count, [size] * count))
            print(f"Extractor.extract on {count} of {CORES} cores: {each:,.0f} products a second a core", flush=True)

    with open_spark_session() as spark:
        for directory, (make, rows) in jobs.items():
            with start_run(directory / "config.yaml", directory / f"out-{time.time_ns()}", spark=spark) as run:
                with measure_resources(f"extract, {directory.name}", rows), collect_stage_seconds() as stage_seconds:
                    write_extractions(run, model)
                print(f"  {stage_seconds}")
                files = [
                    file.stat().st_size for file in Path(run.output.get_location("extractions")).rglob("part-*.parquet")
                ]
                print(f"  {len(files)} files, {sum(files) / 1e6:,.0f} MB")
                if make is write_large_catalog and rows <= options.mined_rows:
                    measure_other_stages(run, Extractor(model, config), rows)


def measure_other_stages(run: RunContext, extractor: Extractor, rows: int) -> None:
    with measure_resources("Extractor.transform", rows):
        extractor.transform(run.catalog.frame).write.format("noop").mode("overwrite").save()
    whole, sampled = (measure_mining(run, sample, rows) for sample in ("all", run.config.training.sample))
    print(f"  {len(whole)} aliases; the sample lacks {sorted(whole - sampled)} and adds {sorted(sampled - whole)}")
    with measure_resources("regexp_extract_all", rows):
        words = F.regexp_extract_all("title", F.lit(r'\d(?:\.\d+)?[ -]?([a-zA-Z]+|")'))
        run.catalog.frame.select(F.explode(words)).groupBy("col").count().orderBy(F.desc("count")).take(1000)


def measure_mining(run: RunContext, sample: int | str, rows: int) -> set[tuple[str, str]]:
    training = run.config.training.model_copy(update={"sample": sample})
    inputs = TrainingInputs(replace(run, config=run.config.model_copy(update={"training": training})))
    vars(inputs.run)["catalog"] = run.catalog  # its ids are checked already
    with measure_resources(f"mining with `sample: {sample}`", rows):
        return {
            (alias.attribute, alias.alias)
            for alias in mine_aliases(SparkMiningSource(inputs), inputs.attributes, training)
            if alias.factor
        }


if __name__ == "__main__":
    main()
