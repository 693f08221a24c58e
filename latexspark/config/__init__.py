"""The job's config, validated before any work starts."""

from latexspark.config.attributes import AttributeConfig
from latexspark.config.catalog import CatalogConfig
from latexspark.config.job import ConfigSource, JobConfig, load_config
from latexspark.config.training import TrainingConfig

__all__ = ["AttributeConfig", "CatalogConfig", "ConfigSource", "JobConfig", "TrainingConfig", "load_config"]
