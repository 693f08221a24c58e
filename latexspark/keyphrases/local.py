"""Keyphrases without Spark."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from latexspark.config.base import from_options
from latexspark.config.keyphrases import KeyphraseConfig
from latexspark.errors import InputError
from latexspark.keyphrases.corpus import commonest
from latexspark.keyphrases.finder import KeyphraseFinder, count_rows
from latexspark.keyphrases.rows import ITEM_SEPARATOR, Example, Keyphrase, Row, example_of
from latexspark.text.tokens import MAX_TEXT_LENGTH

Field = str | Sequence[str] | None
Text = str | Sequence[Field] | None


def find_keyphrases(
    documents: Iterable[Text] | pd.DataFrame,
    *,
    language: str = "en",
    examples: Iterable[tuple[Text, str | Sequence[str]]] | None = None,
    **options: Any,
) -> list[list[Keyphrase]]:
    """Each document's keyphrases, the best first. The documents are each other's corpus, so pass them all at once.

    A document is a string, or its fields: (title, body) or (title, abstract, body). A frame's columns are the fields.
    `examples` are (document, keys) pairs to learn the ranking from. `options` are the config's `keyphrases` keys.
    """
    if isinstance(documents, str):
        raise InputError("find_keyphrases takes a list of documents. For one text, pass [text].")
    if isinstance(documents, pd.DataFrame):
        documents = documents.itertuples(index=False)
    config = from_options(KeyphraseConfig, options, "find_keyphrases")
    rows = [_row(document, language) for document in documents]
    labelled = None
    if examples is not None and config.learns:
        labelled = [example for text, keys in examples if (example := example_of(_row(text, language), keys)).keys]
    return list(build_finder(rows, labelled, config).find(rows))


def build_finder(rows: Sequence[Row], examples: Sequence[Example] | None, config: KeyphraseConfig) -> KeyphraseFinder:
    counts = commonest(count_rows(chain(rows, (example.row for example in examples or ())), config))
    return KeyphraseFinder(config, counts, examples)


def _row(document: Any, language: str) -> Row:
    fields = [_text(field) for field in (document if pd.api.types.is_list_like(document) else [document])]
    if (longest := max(map(len, fields), default=0)) > MAX_TEXT_LENGTH:
        raise InputError(f"A text has {longest} characters; the limit is {MAX_TEXT_LENGTH}.")
    return Row(fields, language)


def _text(field: Any) -> str:
    if pd.api.types.is_list_like(field):
        return ITEM_SEPARATOR.join(filter(None, map(_text, field)))
    return "" if pd.isna(field) else str(field)
