"""Large inputs made of distinct texts, so that no cache of repeats flatters a figure."""

import re
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pyarrow as pa
import yaml
from deltalake import write_deltalake

_NUMBER = re.compile(r"\b\d{3,}\b(?! ?[GT][Bo])")
_ROWS_A_FILE = 50_000


def descriptions(catalogs: Path) -> pd.Series:
    """Real product texts, each with its title and description joined."""
    texts = pd.read_parquet(catalogs / "descriptions.parquet")
    return (texts["title"].fillna("") + " " + texts["description"]).str.strip()


def generate_variations(texts: pd.Series, rows: int, seed: int = 0) -> pd.Series:
    return vary_texts(pd.Series(Random(seed).choices(texts.tolist(), k=rows)), seed)


def vary_texts(texts: pd.Series, seed: int = 0) -> pd.Series:
    """With its long numbers changed, a word dropped and a new code added."""
    random = Random(seed)

    def vary(text: str) -> str:
        words = _NUMBER.sub(lambda number: str(int(number[0][:9]) + random.randrange(100)), text).split(" ")
        index = random.randrange(len(words))
        if words[index].isalpha():
            del words[index]
        return f"{' '.join(words)} {random.getrandbits(36):X}"

    return texts.map(vary)


def write_large_catalog(catalogs: Path, rows: int, destination: Path) -> Path:
    """A Delta catalog with the attributes of `laptops_en`: a tenth laptops with their cells, the rest other products.

    Returns its config's path.
    """
    config = yaml.safe_load((catalogs / "laptops_en/config.yaml").read_text())
    laptops, others = pd.read_parquet(catalogs / "laptops_en/products.parquet"), descriptions(catalogs)
    texts = generate_variations(others, min(rows, 4 * _ROWS_A_FILE))
    schema = pa.schema(dict.fromkeys(laptops.columns, pa.string()))
    for first in range(0, rows, _ROWS_A_FILE):
        size = min(_ROWS_A_FILE, rows - first)
        # Words are varied once for a pool of texts; its draws then differ by a number and a code.
        codes = np.random.default_rng(first).integers(1 << 40, size=size)
        part = pd.concat(
            [
                laptops.sample(size // 10, replace=True, random_state=first),
                pd.DataFrame({"title": texts.sample(size - size // 10, random_state=first)}),
            ]
        )
        part["title"] = [
            f"{title} Ref {code % 9973} {code:X}" for title, code in zip(part["title"], codes.tolist(), strict=True)
        ]
        part = part.sample(frac=1, random_state=first).assign(
            id=[f"P{number}" for number in range(first, first + size)]
        )
        table = pa.Table.from_pandas(part, schema, preserve_index=False)
        write_deltalake(destination / "products", table, mode="append" if first else "overwrite")
    config["catalog"] |= {"source": "products", "placeholders": ["-"]}
    (destination / "config.yaml").write_text(yaml.safe_dump(config))
    return destination / "config.yaml"


_UNITS = ["cm", "mm", "in", "kg", "g", "W", "V", "ml", "l", "GB", "Hz", "mAh", "dB", "h", "rpm"]


def generate_spec_sheets(titles: pd.Series, seed: int = 0) -> pd.Series:
    """Each title over an HTML table of 30 measures."""
    random = Random(seed)
    names = sorted({word for title in titles[:500] for word in title.split() if word.isalpha()})

    def row() -> str:
        amount = round(random.uniform(0, 300), random.randrange(2))
        return f"<tr><th>{' '.join(random.sample(names, 2))}</th><td>{amount:g} {random.choice(_UNITS)}</td></tr>"

    return titles.map(lambda title: f"<h1>{title}</h1><table>{''.join(row() for _ in range(30))}</table>")


def generate_wide_catalog(
    rows: int, attributes: int, categories: int, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame, dict]:
    """Products that each state ten measures, up to ten of them attributes; their truth; and the attributes' config.

    With few attributes the texts have the same shape, and the other measures belong to nothing.
    """
    random, measures = Random(0), max(attributes, 10)

    def word() -> str:
        return "".join(random.choice("bdfgklmnprstvz") + random.choice("aeiou") for _ in range(3))

    names, kinds = [word() for _ in range(measures)], [word() for _ in range(categories)]
    units = {name: _UNITS[index % len(_UNITS)] for index, name in enumerate(names)}
    sizes = {name: 10 ** random.uniform(0.5, 3) for name in names}
    schemas, selected = [random.sample(names, 10) for _ in kinds], set(names[:attributes])
    random.seed(seed)
    products, truth = [], []
    for number in range(rows):
        category = random.randrange(categories)
        values = {name: round(sizes[name] * random.uniform(0.5, 2), 1) for name in random.sample(schemas[category], 10)}
        text = ", ".join(f"{name} {value:g} {units[name]}" for name, value in values.items())
        own = {name: value for name, value in values.items() if name in selected}
        truth += [(number, name, value) for name, value in own.items()]
        product = {"id": number, "title": f"{word()} {kinds[category]} with {text}", "category": kinds[category]}
        products.append(product | {name: value for name, value in own.items() if random.random() < 0.6})
    config = {name: {"unit": units[name]} for name in names[:attributes]}
    return pd.DataFrame(products), pd.DataFrame(truth, columns=["id", "attribute", "value"]), config
