"""Small pandas catalogs and their configs."""

from random import Random

import pandas as pd

from latexspark.catalog.pandas_reader import build_product_batch
from latexspark.config import load_config

NAMES = ["Alder", "Birch", "Cedar", "Damson", "Elm", "Fir", "Gum", "Hazel", "Iroko", "Juniper", "Kauri", "Larch"]


def create_config(attributes, **catalog):
    content = {"catalog": {"id": "id", "text": "title"} | catalog, "attributes": attributes}
    return load_config(content, require_source=False)


def build_frame(titles, **columns):
    return pd.DataFrame({"id": range(len(titles)), "title": titles, **columns})


def build_batch(frame, config):
    return build_product_batch(frame, config, {})[0]


def generate_catalog(generate_product, product_count=160):
    """Return a catalog in which every fourth product has no cells, and the expected values of all products.

    `generate_product(random)` returns the end of a title, and the cells.
    """
    random = Random(0)
    titles, cells = zip(*(generate_product(random) for _ in range(product_count)), strict=True)
    expected = pd.DataFrame(list(cells))
    frame = build_frame([f"{' '.join(random.sample(NAMES, 2))} {title}" for title in titles])
    return frame.join(expected[expected.index % 4 > 0]), expected


def list_rows(frame):
    """Return the rows as lists, with None for a missing value in any version of pandas."""
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
