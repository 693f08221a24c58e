"""Training and extraction from Python, with no JVM."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd

from latexspark.attributes.extraction import BatchExtractor
from latexspark.attributes.pipeline import learn_model
from latexspark.attributes.schema import EXTRACTIONS
from latexspark.attributes.serialization import SerializedModel, load_model
from latexspark.catalog.column_paths import require_column
from latexspark.catalog.pandas_reader import build_product_batch
from latexspark.catalog.reader import build_training_batch
from latexspark.config import ConfigSource, JobConfig, load_config
from latexspark.evaluation.correction_sheet import read_corrections

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class Extractor:
    """Frames need the config's id and text columns. Category, language, parent and attribute columns are optional."""

    def __init__(self, serialized_model: SerializedModel, config: JobConfig) -> None:
        self.serialized_model, self.config = serialized_model, config

    @classmethod
    def load(cls, path: str | Path, config: ConfigSource | None = None) -> Self:
        """Column names, thresholds and rules are those of `config`, or by default those of training."""
        serialized_model = load_model(path)
        if config is None:
            # A model is moved without the correction files that it learned from.
            config = serialized_model.metadata.config.model_copy(update={"corrections": []})
        return cls(serialized_model, load_config(config, require_source=False))

    def save(self, path: str | Path) -> str:
        """Write the model into the directory `path`, for `load` or a config's `model`, and return that path."""
        return self.serialized_model.save(str(path))

    @property
    def model_id(self) -> str:
        return self.serialized_model.metadata.model_id

    @cached_property
    def _batch_extractor(self) -> BatchExtractor:
        return BatchExtractor(self.serialized_model, self.config)

    def extract(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the extraction rows of a pandas frame, in its order."""
        id_columns = {name: require_column(frame, name) for name in self.config.catalog.id}
        products, cell_names = build_product_batch(frame, self.config, read_corrections(self.config))
        rows = self._batch_extractor.extract_rows(products, cell_names)
        result = rows.drop(["row"]).to_pandas()
        result["item"] = result["item"].astype("Int32")
        for position, (name, column) in enumerate(id_columns.items()):
            output_name = f"id_{name}" if name.lower() in EXTRACTIONS.names else name
            result.insert(position, output_name, column.array.take(rows["row"].to_numpy()))
        return result

    def transform(self, frame: "DataFrame") -> "DataFrame":
        """Return the extraction rows of a Spark frame, computed on the executors."""
        from latexspark.spark.stages.extract import transform_frame

        return transform_frame(frame, self.serialized_model, self.config)


def train_extractor(products: pd.DataFrame, config: ConfigSource) -> Extractor:
    """Return the model that `backfill` would train on `products`. The config's `source` is not read."""
    job_config = load_config(config, require_source=False)
    batch = build_training_batch(products, job_config, read_corrections(job_config))
    return Extractor(learn_model(batch, job_config), job_config)
