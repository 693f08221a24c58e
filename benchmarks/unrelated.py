"""Values accepted on products of unrelated kinds, leaving one catalog out: python -m benchmarks.unrelated CATALOGS

Each numeric catalog's model reads the products of the catalogs that sell none of its kinds, without their cells:
once with no category, and once in a new one. Every accepted value is counted as wrong.
"""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks.catalogs import ENGLISH, ROMANCE, Catalog

_MAX_PRODUCTS_PER_CATALOG = 1_500
# The kinds of product in each catalog. Two catalogs are unrelated if they share none.
PRODUCT_KINDS = {
    "laptops_en": {"computers"},
    "laptops_fr": {"computers"},
    "cameras_en": {"cameras"},
    "electronics_en": {"computers", "cameras", "phones", "household"},
    "office_en": {"computers", "household", "groceries"},
    "phones_es": {"computers", "phones", "household", "clothing"},
    "garden_it": {"garden"},
    "consumables_en": {"groceries"},
    "facets_fashion_en": {"clothing"},
    "facets_wine_en": {"wine"},
}


def load_texts(directory: Path) -> pd.DataFrame:
    products = pd.read_parquet(directory / "products.parquet")
    sample = products.sample(min(len(products), _MAX_PRODUCTS_PER_CATALOG), random_state=0)
    return sample.reindex(columns=["title", "description"]).astype(object).fillna("")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogs", type=Path)
    parser.add_argument("--names", nargs="+", default=ENGLISH + ROMANCE)
    options = parser.parse_args()

    texts = {name: load_texts(options.catalogs / name) for name in PRODUCT_KINDS}
    for name in options.names:
        catalog = Catalog.load(options.catalogs / name)
        unrelated = [texts[other] for other, kinds in PRODUCT_KINDS.items() if not kinds & PRODUCT_KINDS[name]]
        products = pd.concat(unrelated, ignore_index=True).reset_index(names="id")
        if "description" not in catalog.config.catalog.text:
            products["title"] += " " + products["description"]
        extractor = catalog.train_extractor()
        rows = extractor.extract(products)
        accepted_count, confident_count = rows["accepted"].sum(), (rows["confidence"] >= 0.9).sum()
        print(
            f"{name:16} {len(products):6,} products  {accepted_count:4,} accepted  {confident_count:4,} at 0.9 or more",
            flush=True,
        )
        if category_column := catalog.config.catalog.category:
            rows = extractor.extract(products.assign(**{category_column: "new category"}))
            print(f"{'  in a new category':34}{rows['accepted'].sum():4,} accepted", flush=True)


if __name__ == "__main__":
    main()
