"""The `keyphrases` section: which method ranks the phrases, and what it learns from."""

from typing import Literal

from pydantic import Field, NonNegativeInt

from latexspark.config.base import Location, Names, Section

Method = Literal["ranked", "polyu", "polyu+", "polyu++"]


class CoreWordConfig(Section):
    """The counts that a core word must exceed: the paper's α1, α2, β1 and β2."""

    alpha1: NonNegativeInt = 10
    alpha2: NonNegativeInt = 5
    beta1: NonNegativeInt = 20
    beta2: NonNegativeInt = 10
    full_length: int = Field(2_000, ge=1)  # in words; the counts of a shorter text shrink in proportion


class KeyphraseConfig(Section):
    method: Method = "ranked"
    top: int = Field(15, ge=1, le=1_000)
    max_words: int = Field(5, ge=1, le=10)
    examples: Location | None = None
    keys: str = "keys"
    ignore: Names = Field(default_factory=list)
    pipelines: dict[str, str] = Field(default_factory=dict)
    opening_weight: int = Field(8, ge=1)  # for polyu++: what a use in the title or abstract counts for
    core_words: CoreWordConfig = CoreWordConfig()

    @property
    def learns(self) -> bool:
        """The paper's methods have no use for examples."""
        return self.method == "ranked"
