"""Precision, recall and F1 on each catalog's answers, with default settings: python -m benchmarks.accuracy CATALOGS"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.catalogs import ENGLISH, ROMANCE, Catalog
from latexspark.attributes.metrics import MatchCounts
from latexspark.progress import show_progress


def corrupt_cells(catalog: Catalog, emptied: float, shuffled: float, seed: int) -> pd.DataFrame:
    """Return the products with a fraction of each attribute's known cells emptied, and a fraction shuffled."""
    products, random = catalog.products.copy(), np.random.default_rng(seed)
    for name in catalog.config.attributes:
        known = random.permutation(products.index[products[name].notna()])
        moved = known[: round(shuffled * len(known))]
        products.loc[moved, name] = np.roll(products.loc[moved, name], 1)
        products.loc[known[: round(emptied * len(known))], name] = None
    return products


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogs", type=Path)
    parser.add_argument("--names", nargs="+", default=ENGLISH + ROMANCE)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--encoder", default="bilstm")
    parser.add_argument("--emptied", type=float, default=0, help="the fraction of known cells to empty")
    parser.add_argument("--shuffled", type=float, default=0, help="the fraction of known cells to shuffle")
    parser.add_argument("--verbose", action="store_true", help="show the progress of training")
    options = parser.parse_args()
    if options.verbose:
        show_progress()

    figures, confident_counts = {}, MatchCounts()
    for name in options.names:
        catalog, scores = Catalog.load(options.catalogs / name), []
        for seed in range(options.seeds):
            products = corrupt_cells(catalog, options.emptied, options.shuffled, seed)
            rows = (
                replace(catalog, products=products)
                .train_extractor(seed=seed, encoder=options.encoder)
                .extract(products)
            )
            scores.append(catalog.score_rows(rows[rows["accepted"]]))
            confident_counts += catalog.score_rows(rows[rows["confidence"] >= 0.9])
        figures[name] = 100 * np.mean([(score.precision, score.recall, score.f1) for score in scores], axis=0)
        print_scores(name, *figures[name])
    print_scores("mean", *np.mean(list(figures.values()), axis=0))
    print_scores(
        "confidence >= 0.9", 100 * confident_counts.precision, 100 * confident_counts.recall, 100 * confident_counts.f1
    )


def print_scores(name: str, precision: float, recall: float, f1: float) -> None:
    print(f"{name:18} P {precision:5.1f}  R {recall:5.1f}  F1 {f1:5.1f}", flush=True)


if __name__ == "__main__":
    main()
