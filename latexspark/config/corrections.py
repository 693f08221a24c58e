"""The `corrections` key: the files in which a person has marked fills."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from latexspark.config.catalog import SourceConfig


class CorrectionsFile(SourceConfig):
    @model_validator(mode="before")
    @classmethod
    def _accept_path(cls, given: Any) -> Any:
        return {"source": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check_csv_format(self) -> Self:
        if (
            self.table
            or self.format not in (None, "csv", "tsv")
            or str(self.source).endswith((".xlsx", ".xls", ".ods"))
        ):
            raise ValueError("corrections are a CSV file: save the sheet as CSV UTF-8")
        return self


def _wrap_in_list(given: Any) -> Any:
    return [] if given is None else given if isinstance(given, list) else [given]


CorrectionsFiles = Annotated[list[CorrectionsFile], BeforeValidator(_wrap_in_list)]
"""One file, or a list of them, oldest first."""
