"""The `catalog` section: where the products are, and which columns mean what."""

from typing import Literal, Self

from babel import Locale
from pydantic import Field, ValidationInfo, field_validator, model_validator

from latexspark.config.base import Location, Names, Section
from latexspark.errors import did_you_mean
from latexspark.text.locales import normalize_locale_name


class SourceConfig(Section):
    """A table, or files and how they were saved."""

    source: Location | None = None
    table: str | None = None
    format: Literal["delta", "parquet", "csv", "tsv", "jsonl"] | None = None
    encoding: str = "utf-8"
    delimiter: str | None = Field(None, pattern=r'^[^"\r\n]$')
    header_row: int = Field(1, ge=1)
    decimal: Literal[".", ","] | None = None

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(f"unknown encoding '{encoding}'. Usual ones are utf-8, windows-1252 and utf-16") from None
        return encoding

    @model_validator(mode="after")
    def _check_source_or_table(self, info: ValidationInfo) -> Self:
        source_count = (self.source is not None) + (self.table is not None)
        if source_count > 1 or (source_count == 0 and (info.context or {}).get("require_source", True)):
            raise ValueError("give either `source` (a path or URI) or `table` (a table name)")
        return self


class ValuesConfig(SourceConfig):
    """A long table, with a row for each product and attribute. The rest of these name its columns."""

    id: Names | None = None
    attribute: str = "attribute"
    value: str = "value"
    unit: str | None = None


class CatalogConfig(SourceConfig):
    id: Names = Field(min_length=1)
    text: Names = Field(min_length=1)
    language: str = "en"
    language_column: str | None = None
    category: str | None = None
    parent: str | None = None
    label_where: str | None = None
    placeholders: Names = Field(default_factory=list)
    values: ValuesConfig | None = None

    @field_validator("id", "text")
    @classmethod
    def _check_unique_names(cls, names: list[str]) -> list[str]:
        if len({name.lower() for name in names}) < len(names):
            raise ValueError("a column is named twice")
        return names

    @field_validator("language")
    @classmethod
    def _normalize_language(cls, language: str) -> str:
        if name := normalize_locale_name(language):
            return name
        named = [f"{code} ({name})" for code, name in Locale("en").languages.items() if len(code) == 2]
        hint = did_you_mean(language, named)
        raise ValueError(
            f"unknown language '{language}'. Give a code such as fr or es_MX. {hint if hint.endswith('?') else ''}"
        )

    @model_validator(mode="after")
    def _check_id_column_count(self) -> Self:
        if self.values and self.values.id is not None and len(self.values.id) != len(self.id):
            raise ValueError("`values.id` needs a column for each one in `id`")
        return self
