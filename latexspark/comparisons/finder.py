"""Comparisons without Spark."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from latexspark.comparisons.bundle import Detector, DetectorBundle, serialize_detector
from latexspark.comparisons.corpus import LocalCorpus
from latexspark.comparisons.examples import examples_of, read_examples
from latexspark.comparisons.learning import expand, train_detector
from latexspark.comparisons.recipe import Recipe
from latexspark.comparisons.records import Comparison
from latexspark.comparisons.reviews import Review, find_in
from latexspark.comparisons.sentences import MAX_SENTENCE_LENGTH
from latexspark.config import TrainingConfig
from latexspark.config.base import from_options
from latexspark.config.comparisons import ComparisonConfig
from latexspark.errors import InputError
from latexspark.progress import log
from latexspark.text.tokens import MAX_TEXT_LENGTH


class ComparisonFinder:
    """Finds statements such as "the D70 has a larger screen than the Rebel" in reviews."""

    def __init__(self, bundle: DetectorBundle) -> None:
        self.bundle = bundle

    @classmethod
    def train(
        cls,
        examples: str | Path | Iterable[Mapping[str, Any]] | pd.DataFrame,
        unlabeled: Iterable[str | None] = (),
        *,
        language: str = "en",
        seed: int = 0,
        max_epochs: int = TrainingConfig().max_epochs,
        **options: Any,
    ) -> "ComparisonFinder":
        """`examples` are a file or its rows, `unlabeled` are reviews, and `options` the config's `comparisons` keys."""
        config = from_options(ComparisonConfig, options, "ComparisonFinder.train")
        training = from_options(TrainingConfig, {"seed": seed, "max_epochs": max_epochs}, "ComparisonFinder.train")
        labelled = read_examples(str(examples)) if isinstance(examples, str | Path) else examples_of(examples)
        recipe = Recipe.of(config, labelled, language.lower().replace("-", "_"), training)
        corpus = LocalCorpus(_texts(unlabeled), recipe)
        return cls(serialize_detector(train_detector(labelled, expand(labelled, corpus, recipe), corpus, recipe)))

    @classmethod
    def load(cls, folder: str | Path) -> "ComparisonFinder":
        return cls(DetectorBundle.load(str(folder)))

    def save(self, models: str | Path) -> str:
        """Into a folder of its own under `models`, which is returned."""
        return self.bundle.save(str(models))

    @property
    def model_id(self) -> str:
        return self.bundle.model_id

    @cached_property
    def detector(self) -> Detector:
        return self.bundle.deserialize()

    def find(self, reviews: Iterable[str | None]) -> list[list[Comparison]]:
        """Each review's comparisons, in the order of its text."""
        split = [Review(text, self.bundle.language) for text in _texts(reviews)]
        if skipped := sum(len(review.too_long) for review in split):
            log.warning("Skipped %d sentences of more than %d characters.", skipped, MAX_SENTENCE_LENGTH)
        return find_in(split, self.detector.detect)


def _texts(reviews: Iterable[str | None]) -> list[str]:
    if isinstance(reviews, str | Path | pd.DataFrame):
        raise InputError("Reviews are a list or a column of texts. For one review, pass [text].")
    texts = ["" if pd.isna(review) else str(review) for review in reviews]
    if (longest := max(map(len, texts), default=0)) > MAX_TEXT_LENGTH:
        raise InputError(f"A review has {longest} characters; the limit is {MAX_TEXT_LENGTH}.")
    return texts
