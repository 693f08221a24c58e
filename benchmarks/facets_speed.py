"""Training time and products a core-second of closed-set attributes: python -m benchmarks.facets_speed CATALOG

CATALOG is a directory with products.parquet and config.yaml. Times are process CPU time on one thread.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from benchmarks.paper_model import BiLstm, PaperModel, tokenize
from latexspark import train_extractor

WARM_UP_ROW_COUNT = 50
PAPER_MODEL_ROW_COUNT = 1_000  # it is slow, so it reads a random sample


def measure_rate(extract: Callable[[pd.DataFrame], object], frame: pd.DataFrame) -> float:
    """Return the rows a second of one pass, after a warm-up on other rows."""
    extract(frame[:WARM_UP_ROW_COUNT])
    start_time = time.process_time()
    extract(frame[WARM_UP_ROW_COUNT:])
    return (len(frame) - WARM_UP_ROW_COUNT) / (time.process_time() - start_time)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Path)
    directory = parser.parse_args().catalog
    torch.set_num_threads(1)
    threadpool_limits(1)

    products, start_time = pd.read_parquet(directory / "products.parquet"), time.process_time()
    extractor = train_extractor(products, directory / "config.yaml")
    print(f"training on {len(products):,} products: {time.process_time() - start_time:.1f} s")

    catalog, attribute_count = extractor.config.catalog, len(extractor.config.attributes)
    frame = products[[*catalog.id, *catalog.text]]
    sample = frame.sample(min(PAPER_MODEL_ROW_COUNT, len(frame)), random_state=0)

    def tokenize_rows(rows: pd.DataFrame) -> list[list[str]]:
        return [tokenize(" ".join(texts)) for texts in rows[catalog.text].fillna("").to_numpy()]

    # An untrained head tags most tokens, and collecting those spans would count against the baseline.
    paper_model = PaperModel(BiLstm(tokenize_rows(sample)), attribute_count)
    for name, parameter in paper_model.outputs.named_parameters():
        if name.endswith("bias"):
            parameter.data[0] = 100
    rate = measure_rate(extractor.extract, frame)
    paper_rate = measure_rate(lambda rows: paper_model.extract(tokenize_rows(rows)), sample)
    print(f"latexspark, {attribute_count} attributes: {rate:,.0f} products a second")
    print(f"the paper's model, {attribute_count} heads: {paper_rate:,.0f} products a second")
    print(f"ratio: {rate / paper_rate:.0f}")


if __name__ == "__main__":
    main()
