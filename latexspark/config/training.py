"""The `training` section."""

from typing import Annotated, Literal

from pydantic import Field

from latexspark.config.base import Location, Section


class TrainingConfig(Section):
    seed: int = Field(0, ge=0)
    encoder: str = "bilstm"
    word_vectors: Location | None = None
    sample: Annotated[int, Field(ge=100)] | Literal["all"] = 50_000
    max_products: int = Field(30_000, ge=100)
    max_epochs: int = Field(30, ge=1)
