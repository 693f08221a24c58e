"""One YAML file describes a job."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from latexspark.config.attributes import AttributeConfig, Confidence
from latexspark.config.base import Location, Section
from latexspark.config.catalog import CatalogConfig
from latexspark.config.comparisons import ComparisonConfig
from latexspark.config.corrections import CorrectionsFiles
from latexspark.config.keyphrases import KeyphraseConfig
from latexspark.config.training import TrainingConfig
from latexspark.config.yaml_loader import parse_yaml
from latexspark.errors import InputError

MAX_ATTRIBUTES = 5_000


class JobConfig(Section):
    catalog: CatalogConfig
    attributes: dict[str, AttributeConfig] = Field(default_factory=dict, max_length=MAX_ATTRIBUTES)
    min_confidence: Confidence = 0.6
    min_precision: Confidence | None = None
    model: Location | None = None
    output_schema: str | None = Field(None, min_length=1)
    corrections: CorrectionsFiles = Field(default_factory=list)
    training: TrainingConfig = TrainingConfig()
    keyphrases: KeyphraseConfig = KeyphraseConfig()
    comparisons: ComparisonConfig = ComparisonConfig()

    def get_threshold(self, attribute_name: str) -> float:
        """Return the attribute's own `min_confidence`, or else the job's."""
        attribute = self.attributes.get(attribute_name)
        return self.min_confidence if not attribute or attribute.min_confidence is None else attribute.min_confidence

    def get_min_precision(self, attribute_name: str) -> float | None:
        """Return the attribute's own `min_precision`, or else the job's; None if neither is set."""
        attribute = self.attributes.get(attribute_name)
        return self.min_precision if not attribute or attribute.min_precision is None else attribute.min_precision


ConfigSource = str | Path | Mapping[str, Any] | JobConfig
"""The path of a YAML file, or its content. Relative paths in a mapping start at the working directory."""


def load_config(source: ConfigSource, *, require_source: bool = True) -> JobConfig:
    """Return the validated config. Without `require_source`, its `catalog` may name neither `source` nor `table`."""
    if isinstance(source, JobConfig):
        return source
    if isinstance(source, Mapping):
        content, title, directory = dict(source), "config", Path.cwd()
    else:
        content, title, directory = _read_yaml(Path(source)), f"config {source}", Path(source).parent
    if not isinstance(content, dict):
        raise InputError(f"The {title} has no `catalog:` section.")
    try:
        return JobConfig.model_validate(content, context={"directory": directory, "require_source": require_source})
    except ValidationError as error:
        messages = (
            f"{'.'.join(map(str, detail['loc'])) or 'top level'}: {detail['msg'].removeprefix('Value error, ')}"
            for detail in error.errors()
        )
        raise InputError(f"In the {title}:\n  " + "\n  ".join(messages)) from None


def _read_yaml(path: Path) -> Any:
    try:
        return parse_yaml(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"The config {path} is not valid YAML, {error}") from None
