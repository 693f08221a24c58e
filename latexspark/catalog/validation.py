"""Decides which rows of a pandas frame are products. The reasons and limits apply to the Spark reader too."""

from collections.abc import Collection
from enum import StrEnum

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from latexspark.arrays.arrow import convert_to_numpy
from latexspark.catalog.cells import read_strings, read_trimmed_strings
from latexspark.catalog.column_paths import require_column
from latexspark.catalog.pandas_reader import build_texts, read_languages
from latexspark.config import CatalogConfig
from latexspark.errors import InputError
from latexspark.text.locales import find_locale
from latexspark.text.tokens import MAX_TEXT_LENGTH

MAX_LANGUAGE_COUNT = 1_000
MAX_PARSE_ERROR_LENGTH = 2_000
MAX_TEXT_PREVIEW_LENGTH = 200


class RejectReason(StrEnum):
    """The values of `rejects.reason` that the catalog readers give. A row gets the first that applies."""

    MALFORMED_ROW = "malformed_row"
    NULL_ID = "null_id"
    DUPLICATE_ID = "duplicate_id"
    TEXT_TOO_LONG = "text_too_long"
    UNKNOWN_LANGUAGE = "unknown_language"
    UNKNOWN_ID = "unknown_id"


def find_unknown_languages(languages: Collection[str], catalog: CatalogConfig) -> list[str]:
    """Return the unknown ones among the distinct `languages` of the rows that have an id. Raise if none is usable."""
    if not languages:
        raise InputError(f"{catalog.source or catalog.table or 'The frame'} has no readable row with an id.")
    unknown_languages = [language for language in languages if find_locale(language) is None]
    if len(unknown_languages) == len(languages) or len(languages) > MAX_LANGUAGE_COUNT:
        example = next(iter(unknown_languages or languages))[:50]
        raise InputError(f"catalog.language_column: '{example}' is not a language code such as fr or es_MX.")
    return unknown_languages


def read_ids(frame: pd.DataFrame, id_columns: Collection[str], config_key: str) -> pd.DataFrame:
    """Return the id columns as untrimmed strings, since one table may be a CSV file and another typed."""
    strings = [read_strings(require_column(frame, name, config_key), config_key) for name in id_columns]
    return pd.DataFrame(dict(enumerate(map(convert_to_numpy, strings))), dtype=object)


def validate_rows(frame: pd.DataFrame, catalog: CatalogConfig, parse_errors: pa.Array | None = None) -> pd.DataFrame:
    """Return the `reason` and `detail` of each row that is not a product, indexed by its position in `frame`."""
    rejects: dict[int, tuple[str, str]] = {}

    def reject_rows(reason: RejectReason, details: pd.Series) -> None:
        for row_index, detail in details.items():
            rejects.setdefault(row_index, (reason.value, detail))

    if parse_errors is not None:
        errors = pd.Series(convert_to_numpy(parse_errors), dtype=object).dropna()
        reject_rows(RejectReason.MALFORMED_ROW, errors.map(lambda error: error[:MAX_PARSE_ERROR_LENGTH]))
    reject_rows(RejectReason.NULL_ID, _describe_null_ids(frame, catalog))

    ids = read_ids(frame, catalog.id, "catalog.id").drop(index=list(rejects))
    languages = pd.Series(convert_to_numpy(read_languages(frame, catalog)), dtype=object)[ids.index]
    unknown_languages = find_unknown_languages(languages.unique().tolist(), catalog)
    group_index = ids.groupby(list(ids.columns)).ngroup()
    id_counts = group_index.map(group_index.value_counts())
    reject_rows(RejectReason.DUPLICATE_ID, id_counts[id_counts > 1].map("{} rows have this id".format))
    for field in catalog.text:
        reject_rows(RejectReason.TEXT_TOO_LONG, _describe_long_texts(frame, field))
    reject_rows(RejectReason.UNKNOWN_LANGUAGE, languages[languages.isin(unknown_languages)])
    return pd.DataFrame(list(rejects.values()), np.array(list(rejects), np.int64), ["reason", "detail"]).sort_index()


def _describe_null_ids(frame: pd.DataFrame, catalog: CatalogConfig) -> pd.Series:
    """Return the start of the text of each row that has a null or blank id column."""
    ids = (read_trimmed_strings(require_column(frame, name, "catalog.id"), "catalog.id") for name in catalog.id)
    positions = np.flatnonzero(np.any([convert_to_numpy(strings.is_null()) for strings in ids], axis=0))
    texts: list[list[str]] = [[] for _ in positions]
    for field in catalog.text:
        row_index, entries = build_texts(frame.iloc[positions], field)
        for index, text in zip(row_index, entries.field("text").to_pylist(), strict=True):
            texts[index].append(text)
    return pd.Series([" ".join(row)[:MAX_TEXT_PREVIEW_LENGTH] for row in texts], positions, dtype=object)


def _describe_long_texts(frame: pd.DataFrame, field: str) -> pd.Series:
    row_index, entries = build_texts(frame, field)
    lengths = pd.Series(np.bincount(row_index, convert_to_numpy(pc.utf8_length(entries.field("text"))), len(frame)))
    return lengths[lengths > MAX_TEXT_LENGTH].map(
        lambda length: f"{field} has {length:.0f} characters; the limit is {MAX_TEXT_LENGTH}"
    )
