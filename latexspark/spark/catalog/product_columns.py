"""The config's columns, as expressions over a frame of raw rows."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StringType

from latexspark.catalog.column_names import ColumnNotFoundError
from latexspark.catalog.schema import CORRECTION, TEXT_SEPARATOR
from latexspark.config import CatalogConfig
from latexspark.errors import InputError
from latexspark.spark.catalog.column_paths import ColumnPath, resolve_path, resolve_scalar_path, trim_to_null
from latexspark.spark.runtime.errors import summarize_error
from latexspark.text.tokens import MAX_TEXT_LENGTH


class ProductColumns:
    """The constructor validates every name. With `is_lenient`, only the id and text columns have to exist."""

    def __init__(self, frame: DataFrame, catalog: CatalogConfig, *, is_lenient: bool = False) -> None:
        self._schema, self._is_lenient = frame.schema, is_lenient
        self._ids = [resolve_scalar_path(self._schema, name, "catalog.id") for name in catalog.id]
        self._fields = {name: self._resolve_text_path(name) for name in catalog.text}
        self.key = F.struct(*(path.value.alias(name) for name, path in zip(catalog.id, self._ids, strict=True)))
        self.category = self._read_optional_column(catalog.category, "catalog.category")
        self.family = self._read_optional_column(catalog.parent, "catalog.parent")
        self.language, self.has_language_column = F.lit(catalog.language), bool(catalog.language_column)
        if catalog.language_column:
            locale_name = F.translate(
                self._read_optional_column(catalog.language_column, "catalog.language_column"), "-", "_"
            )
            language, region = F.substring_index(locale_name, "_", 1), F.regexp_extract(locale_name, "_.*", 0)
            self.language = F.coalesce(F.concat(F.lower(language), F.upper(region)), self.language)
        self.is_trusted = F.lit(True)
        if catalog.label_where and not is_lenient:
            self.is_trusted = F.coalesce(
                parse_condition(frame, catalog.label_where, "catalog.label_where"), F.lit(False)
            )

    @property
    def id_values(self) -> list[Column]:
        return [path.value for path in self._ids]

    @property
    def has_null_id(self) -> Column:
        parts = (trim_to_null(path.value) if isinstance(path.type, StringType) else path.value for path in self._ids)
        return reduce(or_, (part.isNull() for part in parts))

    @property
    def texts(self) -> Column:
        """A list of `TEXT`, none of them marked as shared."""
        return reduce(F.concat, (_build_text_entries(name, path) for name, path in self._fields.items()))

    @property
    def length_error(self) -> Column:
        """A description of the field that exceeds the length limit, or null."""
        details = []
        for name, path in self._fields.items():
            value, is_array = _read_text(path)
            text = F.array_join(value, "") if is_array else value
            # Counting bytes is free, and counting code points is not.
            is_too_long = (F.octet_length(text) > MAX_TEXT_LENGTH) & (F.length(text) > MAX_TEXT_LENGTH)
            detail = F.format_string(
                f"%s has %d characters; the limit is {MAX_TEXT_LENGTH}", F.lit(name), F.length(text)
            )
            details.append(F.when(is_too_long, detail))
        return F.coalesce(*details)

    def build_columns(self, cells: Column) -> Sequence[Column]:
        columns = {"key": self.key, "texts": self.texts, "language": self.language, "category": self.category}
        columns |= {"family": self.family, "trusted": self.is_trusted, "cells": cells}
        columns["corrections"] = F.array().cast(f"array<{from_arrow_type(CORRECTION).simpleString()}>")
        return [value.alias(name) for name, value in columns.items()]

    def _resolve_text_path(self, name: str) -> ColumnPath:
        path = resolve_path(self._schema, name, "catalog.text")
        if not path.has_scalar_elements:
            raise InputError(
                f"catalog.text: '{name}' is of type {path.type.simpleString()}, not a string or an array of strings."
            )
        return path

    def _read_optional_column(self, name: str | None, config_key: str) -> Column:
        try:
            return (
                F.expr(resolve_scalar_path(self._schema, name, config_key).string_sql)
                if name
                else F.lit(None).cast("string")
            )
        except ColumnNotFoundError:
            if not self._is_lenient:
                raise
            return F.lit(None).cast("string")


def _read_text(path: ColumnPath) -> tuple[Column, bool]:
    """Return a string or an array of strings, and whether it is an array. Repeated entries are the items of one."""
    if not path.matches_sql:
        return path.value.cast("string" if path.is_scalar else "array<string>"), not path.is_scalar
    is_repeated = f"size(array_compact({path.matches_sql})) > 1"
    values = path.distinct_sql if path.is_scalar else f"IF({is_repeated}, {path.distinct_sql}, {path.sql})"
    return F.expr(f"CAST({values} AS array<string>)"), True


def _build_text_entries(field: str, path: ColumnPath) -> Column:
    value, is_array = _read_text(path)

    def build_entry(text: Column, item: Column) -> Column:
        parts = {"field": F.lit(field), "item": item, "text": text, "shared": F.lit(False)}
        return F.struct(*(part.alias(name) for name, part in parts.items()))

    if is_array:
        has_items = F.size(value) > 1 if path.is_scalar else F.lit(True)
        texts = F.coalesce(value, F.array().cast("array<string>"))
        entries = F.transform(texts, lambda text, item: build_entry(text, F.when(has_items, item)))
        return F.filter(entries, lambda each: each["text"] != "")
    # Spark compiles this, where it would interpret a filter.
    return F.when(value != "", F.array(build_entry(value, F.lit(None).cast("int")))).otherwise(F.array())


def parse_condition(frame: DataFrame, sql: str, config_key: str) -> Column:
    """Return the user's `sql`, validated against `frame`."""
    try:
        frame.where(F.expr(sql)).select(F.lit(1)).schema  # noqa: B018 (Connect analyses only when asked)
    except AnalysisException as error:
        raise InputError(f"{config_key}: cannot use `{sql}`. {summarize_error(error)}") from None
    return F.expr(sql)


def build_text_hash_column() -> Column:
    """Return `compute_text_hash` for a frame of products."""
    return F.md5(F.array_join(F.col("texts.text"), TEXT_SEPARATOR))


def mark_shared_texts(products: DataFrame, all_products: DataFrame) -> DataFrame:
    """Flag the texts that a sibling has too. `all_products` has the family and texts of the whole catalog."""

    def hash_text(entry: Column) -> Column:
        return F.xxhash64(entry["field"], entry["text"])

    repeated = (
        all_products.where(F.col("family").isNotNull())
        .select("family", F.explode(F.array_distinct(F.transform("texts", hash_text))).alias("fingerprint"))
        .groupBy("family", "fingerprint")
        .count()
        .where("count > 1")
        .groupBy(F.col("family").alias("siblings"))
        .agg(F.collect_list("fingerprint").alias("repeated"))
    )

    def mark_text(entry: Column) -> Column:
        shared = F.col("family").isNotNull() & F.array_contains("repeated", hash_text(entry))
        return entry.withField("shared", F.coalesce(shared, F.lit(False)))

    # Products without a family would all go to one task.
    join_key = F.coalesce("family", F.xxhash64("key").cast("string"))
    joined = products.join(repeated, join_key == F.col("siblings"), "left")
    return joined.withColumn("texts", F.transform("texts", mark_text)).select(products.columns)
