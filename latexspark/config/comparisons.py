"""The `comparisons` section: what the detector learns from, and which one it is."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from latexspark.config.base import Location, Section

Variant = Literal["path-flat", "dep-flat", "path-context", "dep-context"]


class ExpansionConfig(Section):
    variant: Annotated[Variant, BeforeValidator(lambda given: str(given).lower())] = "dep-context"
    k: int | None = Field(None, ge=0, le=100)  # sentences for each seed predicate; by default, by the count of seeds
    mended: bool = True
    max_sentences: int = Field(200_000, ge=1, le=5_000_000)


class ComparisonConfig(Section):
    examples: Location | None = None
    unlabeled: Location | None = None
    detector: Literal["tagger", "dependency"] | None = None  # by default, the best that is installed
    encoder: str | None = None
    pipeline: str = "en_core_web_sm"
    expansion: ExpansionConfig = ExpansionConfig()
