"""The benchmark catalogs, in a directory that the user names: NAME/{products.parquet, config.yaml, answers.csv}."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from latexspark import Extractor, read_catalog, train_extractor
from latexspark.attributes.metrics import MatchCounts
from latexspark.config import JobConfig, load_config
from latexspark.evaluation.gold_answers import GoldAnswer, read_gold_answers, score_gold_answers

ENGLISH = ["laptops_en", "cameras_en", "electronics_en", "office_en"]
ROMANCE = ["phones_es", "garden_it", "laptops_fr"]
TEXT = ["consumables_en"]


@dataclass
class Catalog:
    config: JobConfig
    products: pd.DataFrame
    answers: list[GoldAnswer]

    @classmethod
    def load(cls, directory: Path) -> Self:
        config = load_config(directory / "config.yaml")
        return cls(config, read_catalog(config)[0], read_gold_answers(str(directory / "answers.csv"), config))

    def train_extractor(self, **training_options: object) -> Extractor:
        """Return the model that `backfill` trains, with `training_options` in the config's `training`."""
        training = self.config.training.model_copy(update=training_options)
        return train_extractor(self.products, self.config.model_copy(update={"training": training}))

    def score_values(self, values: Mapping[tuple[str, str], float | str]) -> MatchCounts:
        return self._score_triples([((product_id,), name, value) for (product_id, name), value in values.items()])

    def score_rows(self, rows: pd.DataFrame) -> MatchCounts:
        return self._score_triples(
            [
                ((row.id,), row.attribute, row.value if pd.isna(row.text_value) else row.text_value)
                for row in rows.itertuples()
            ]
        )

    def _score_triples(self, triples: list[tuple[tuple[str], str, float | str]]) -> MatchCounts:
        return sum(score_gold_answers(self.answers, triples, self.config).values(), MatchCounts())
