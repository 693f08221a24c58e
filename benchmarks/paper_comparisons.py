"""The paper's comparisons: python -m benchmarks.paper_comparisons CATALOGS

Every run is the paper's tagger, scaled down and given the same number of steps. Built-in units, conversion and the
choice of one value are off: a span's number is the value, and two values for a cell are wrong.
"""

import argparse
import math
from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random
from statistics import mean

import numpy as np
import torch

from benchmarks.catalogs import ENGLISH, ROMANCE, TEXT, Catalog
from benchmarks.paper_model import Bert, BiLstm, PaperModel, Tags, Text, tokenize
from latexspark.attributes.attribute import resolve_attributes
from latexspark.attributes.cells import read_cell_values
from latexspark.attributes.pipeline import InMemorySource, mine_aliases
from latexspark.attributes.registry import AttributeTypes
from latexspark.catalog.batch import ProductBatch
from latexspark.catalog.pandas_reader import build_product_batch

MAX_TOKENS = 160
MAX_PRODUCTS = 1_500


def parse_number(word: str) -> float:
    try:
        return float(word.replace(",", "."))
    except ValueError:
        return math.nan


def tag_text(
    text: Text, value: float | str | None, aliases: Sequence[Text], exclusive: Sequence[Text]
) -> list[int] | None:
    tags, phrase = [0] * len(text), tokenize(value) if isinstance(value, str) else None
    for index, word in enumerate(text):
        length = len(phrase) if phrase and text[index : index + len(phrase)] == phrase else 0
        if word[0].isdigit() and not phrase:
            after = index + 1 + (text[index + 1 : index + 2] == ["-"])
            allowed = aliases if parse_number(word) == value else exclusive
            ends = [
                after + len(each) if each else index + 1 for each in allowed if text[after : after + len(each)] == each
            ]
            length = max(ends, default=index) - index
        tags[index : index + length] = [1, *[2] * (length - 1)][:length]
    return tags if value is not None or any(tags) else None


class Experiment:
    """One catalog, as the paper's method sees it."""

    def __init__(self, directory: Path, max_tokens: int = MAX_TOKENS) -> None:
        self.catalog = Catalog.load(directory)
        config, products = self.catalog.config, self.catalog.products
        self.attributes = resolve_attributes(config.attributes, config.catalog.language)
        self.texts = [
            tokenize(" ".join(row))[:max_tokens] for row in products[config.catalog.text].fillna("").to_numpy()
        ]
        batch, _ = build_product_batch(products, config, {})
        aliases = mine_aliases(InMemorySource(batch), self.attributes, config.training)
        self.mined = [alias for alias in aliases if not alias.alias.startswith("(")]
        whole_batch = ProductBatch(batch, np.arange(len(products)), config.catalog.language)
        cells = read_cell_values(whole_batch, AttributeTypes(self.attributes))
        cells = cells[cells.is_valid]
        keys = zip(cells.product_index.tolist(), cells.attribute_index.tolist(), strict=True)
        self.values = dict(
            zip(keys, np.where(np.isnan(cells.parse_number), cells.text, cells.parse_number).tolist(), strict=True)
        )

    def examples(self, matching: str, limit: int = MAX_PRODUCTS) -> tuple[list[Text], list[Tags]]:
        """`matching` is exact, canonical or auto."""
        rules = []
        for attribute in self.attributes:
            own = [alias for alias in self.mined if alias.attribute == attribute.name and matching == "auto"]
            unit = [] if matching == "exact" or attribute.config.unit is None else tokenize(attribute.config.unit)
            found = [tokenize(alias.alias) for alias in own if alias.factor == 1 or "bp" in alias.origin]
            rules.append(([unit, *found], [tokenize(alias.alias) for alias in own if alias.exclusive]))
        rows = sorted({row for row, _ in self.values})
        rows = Random(0).sample(rows, min(len(rows), limit))
        tags = [
            [tag_text(self.texts[row], self.values.get((row, index)), *rule) for index, rule in enumerate(rules)]
            for row in rows
        ]
        return [self.texts[row] for row in rows], tags

    def f1(self, model: PaperModel) -> float:
        asked = self.catalog.products["id"].isin({answer.key[0] for answer in self.catalog.answers})
        rows, fills = np.flatnonzero(asked), {}
        for row, found in zip(rows, model.extract([self.texts[row] for row in rows]), strict=True):
            for attribute, spans in zip(self.attributes, found, strict=True):
                values = {parse_number(span[0]) if attribute.config.is_numeric else "".join(span) for span in spans}
                if values:
                    fills[self.catalog.products["id"][row], attribute.name] = (
                        values.pop() if len(values) == 1 else math.nan
                    )
        # Tokens do not keep their spacing, so neither do the answers.
        for answer in self.catalog.answers:
            answer.accepted[:] = [
                "".join(tokenize(each)) if isinstance(each, str) else each for each in answer.accepted
            ]
        return 100 * self.catalog.score_values(fills).f1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogs", type=Path)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--bert", default="sentence-transformers/all-MiniLM-L6-v2")
    options = parser.parse_args()
    experiment = cache(lambda name: Experiment(options.catalogs / name))

    @cache
    def run(name: str, matching: str, task: str, encoder: str) -> float:
        torch.manual_seed(0)
        texts, tags = experiment(name).examples(matching)
        bert = encoder == "BERT"
        model = PaperModel(Bert(options.bert) if bert else BiLstm(texts, 64), len(tags[0]), multi_task=task == "MAMT")
        for _ in islice(model.fit(texts, tags), options.steps // 2 if bert else options.steps):
            pass
        f1 = experiment(name).f1(model)
        print(f"  {name:15} {matching:9} {task} {encoder:6} F1 {f1:.1f}", flush=True)
        return f1

    for title, names, base, better in [
        ("exact match over canonical, MAST", ENGLISH, "canonical MAST BiLSTM", "exact MAST BiLSTM"),
        ("auto-aliasing over canonical, MAST", ENGLISH, "canonical MAST BiLSTM", "auto MAST BiLSTM"),
        ("MAMT over MAST", ENGLISH, "auto MAST BiLSTM", "auto MAMT BiLSTM"),
        ("MAMT over MAST, text attributes", TEXT, "exact MAST BiLSTM", "exact MAMT BiLSTM"),
        ("both together, Romance languages", ROMANCE, "canonical MAST BiLSTM", "auto MAMT BiLSTM"),
        ("MAMT over MAST, BERT", ENGLISH[:2], "auto MAST BERT", "auto MAMT BERT"),
    ]:
        before, after = (mean(run(name, *setting.split()) for name in names) for setting in (base, better))
        print(f"{title}: mean F1 {before:.1f} to {after:.1f}, {after / before - 1:+.1%}", flush=True)


if __name__ == "__main__":
    main()
