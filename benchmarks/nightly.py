"""What a night costs beside a full run, with a pinned model: python -m benchmarks.nightly CATALOGS ROWS

Each run starts a JVM of its own, unless --warm puts them all in one that has run the job before, as on a cluster that
stays up. `run` is the time of its row in `runs`, and `command` adds starting up.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
import yaml
from deltalake import DeltaTable, QueryBuilder

from benchmarks.synthetic import write_large_catalog
from latexspark import backfill, train_extractor
from latexspark.spark.runtime.session import open_spark_session


def pin_model(catalogs: Path, config: Path) -> None:
    laptops = pd.read_parquet(catalogs / "laptops_en/products.parquet")
    model = train_extractor(laptops, config).save(config.parent / "model")
    config.write_text(yaml.safe_dump(yaml.safe_load(config.read_text()) | {"model": model}))


def run_in_new_process(config: Path, out: Path) -> None:
    subprocess.run([sys.executable, "-m", "latexspark", "backfill", config, "-o", out], check=True, stdout=sys.stderr)


def measure(job: Callable[[Path, Path], object], config: Path) -> pd.Series:
    out, started = config.parent / "out", time.perf_counter()
    job(config, out)
    command = time.perf_counter() - started
    runs = QueryBuilder().register("runs", DeltaTable(out / "runs"))
    (run,) = pa.table(runs.execute("select * from runs order by started desc limit 1").read_all()).to_pylist()
    seconds = (run["finished"] - run["started"]).total_seconds()
    return pd.Series({"products redone": run["redone"], **dict(run["seconds"]), "run": seconds, "command": command})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogs", type=Path)
    parser.add_argument("rows", type=int)
    parser.add_argument("--warm", action="store_true")
    arguments = parser.parse_args()
    with TemporaryDirectory() as directory, open_spark_session() if arguments.warm else nullcontext() as spark:
        config = write_large_catalog(arguments.catalogs, arguments.rows, Path(directory))
        pin_model(arguments.catalogs, config)
        job = partial(backfill, spark) if spark else run_in_new_process
        if spark:
            backfill(spark, config, Path(directory, "warm-up"), sample=1000)
        runs = {"full": measure(job, config)}
        # Every hundredth product, so that no file of the catalog or of the results is spared.
        DeltaTable(Path(directory, "products")).update({"title": "concat(title, ' (2 kg)')"}, predicate="id like '%00'")
        runs |= {"1% changed": measure(job, config), "unchanged": measure(job, config)}
    table = pd.DataFrame(runs).reindex(runs["full"].index).fillna(0)
    for row in ("run", "command"):
        table.loc[f"{row} / full"] = table.loc[row] / table.loc[row, "full"]
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
