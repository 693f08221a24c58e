"""What 300 attributes over 3,000 categories cost in one model, against 4: python -m benchmarks.many_attributes

Each synthetic product states ten measures.
"""

import time

from threadpoolctl import threadpool_limits

from benchmarks.speed import measure_rate
from benchmarks.synthetic import generate_wide_catalog
from latexspark import train_extractor


def main() -> None:
    threadpool_limits(1)
    catalog = {"id": "id", "text": "title", "category": "category"}
    for attributes, rows in ((4, 5_000), (10, 5_000), (300, 36_000)):
        products, _, config = generate_wide_catalog(rows, attributes, 3_000)
        started = time.perf_counter()
        extractor = train_extractor(products, {"catalog": catalog, "attributes": config})
        trained = time.perf_counter() - started

        products, truth, _ = generate_wide_catalog(10_000, attributes, 3_000, seed=1)
        products = products[["id", "title", "category"]]
        filled = extractor.extract(products).query("accepted")
        f1 = 200 * len(filled.merge(truth, on=["id", "attribute", "value"])) / (len(filled) + len(truth))
        speed = measure_rate(extractor.extract, products)
        print(
            f"{attributes} attributes: {speed:,.0f} products a second, F1 {f1:.1f}, trained in {trained:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
