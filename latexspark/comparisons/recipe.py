"""The config's choices, with those that it leaves open made."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec

from latexspark.comparisons.records import Example
from latexspark.config import TrainingConfig
from latexspark.config.comparisons import ComparisonConfig, ExpansionConfig
from latexspark.errors import InputError

_DEFAULT_K = 3
_ENOUGH_SEEDS = 100  # sentences, beyond which expansion adds only noise and time


@dataclass(frozen=True)
class Recipe:
    detector: str
    language: str
    pipeline: str
    training: TrainingConfig
    expansion: ExpansionConfig
    k: int
    wanted_negatives: int  # unlabelled sentences that stand in for examples that compare nothing

    @classmethod
    def of(
        cls, config: ComparisonConfig, examples: Sequence[Example], locale: str, training: TrainingConfig
    ) -> "Recipe":
        language, seeds = locale.partition("_")[0], sum(bool(example.comparisons) for example in examples)
        is_english, has_transformers = language == "en", find_spec("transformers") is not None
        detector = config.detector or ("dependency" if is_english and not has_transformers else "tagger")
        k = config.expansion.k
        if k is None:
            # A pretrained encoder knows what the projections would teach, and only learns their mistakes.
            k = _DEFAULT_K if detector == "dependency" and seeds <= _ENOUGH_SEEDS else 0
        if not is_english and (k or detector == "dependency"):
            raise InputError(
                f"The dependency detector and expansion read only English, not '{language}'. "
                "Leave `detector` and `expansion.k` unset."
            )
        encoder = config.encoder or ("FacebookAI/roberta-base" if is_english else "FacebookAI/xlm-roberta-base")
        own_training = TrainingConfig(seed=training.seed, max_epochs=training.max_epochs, encoder=encoder)
        negatives = len(examples) - seeds
        wanted = seeds - negatives if 2 * negatives < seeds else 0
        return cls(detector, language, config.pipeline, own_training, config.expansion, k, wanted)

    @property
    def reads_corpus(self) -> bool:
        return bool(self.k or self.wanted_negatives)
