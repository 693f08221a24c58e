"""The `mine-aliases` stage."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from latexspark.attributes.attribute import Alias
from latexspark.attributes.pipeline import Counter, mine_aliases, sort_aliases
from latexspark.attributes.schema import ALIASES
from latexspark.catalog.schema import PRODUCT
from latexspark.progress import log, time_stage
from latexspark.spark.output.tables import OutputDirectory, Provenance, TableName
from latexspark.spark.run.digests import compute_digest
from latexspark.spark.runtime.arrow_batches import collect_table, map_batches
from latexspark.spark.stages.training_inputs import TrainingInputs

_MAX_COUNT_ROWS = 300_000
_MAX_LOGGED_ALIAS_COUNT = 20


@dataclass(frozen=True)
class SparkMiningSource:
    inputs: TrainingInputs

    def count_matches(self, counter: Counter) -> tuple[pd.DataFrame, pd.DataFrame]:
        counts = [_sum_counts(sample, counter) for sample in self.inputs.mining_samples or [self.inputs.sample]]
        return counts[0], counts[-1]

    def count_contexts(self, counter: Counter, sampling_divisor: int) -> pd.DataFrame:
        return _sum_counts(self.inputs.sample.where(F.pmod(F.xxhash64("texts"), F.lit(sampling_divisor)) == 0), counter)

    def read_corrected_products(self) -> Iterable[pa.RecordBatch]:
        if not self.inputs.run.corrections:
            return []
        products = self.inputs.run.catalog.products.where(F.exists("corrections", lambda entry: ~entry["right"]))
        return collect_table(products.select(PRODUCT.names), PRODUCT).to_batches()

    def read_sample(self, max_product_count: int) -> Iterable[pa.RecordBatch]:
        products = self.inputs.sample.orderBy(F.size("cells") == 0, F.xxhash64("key")).limit(max_product_count)
        return collect_table(products.select(PRODUCT.names), PRODUCT).to_batches()


def compute_aliases_provenance(inputs: TrainingInputs) -> Provenance:
    return {"inputs": compute_digest(__name__, inputs.digest)}


def write_aliases(inputs: TrainingInputs) -> None:
    run = inputs.run
    with time_stage("Mining aliases"):
        aliases = mine_aliases(SparkMiningSource(inputs), inputs.attributes, run.config.training)
        if not run.selection.is_whole and run.output.exists(TableName.ALIASES):
            mined_keys = {alias[:3] for alias in aliases}
            aliases += [alias for alias in read_aliases(run.output) if alias[:3] not in mined_keys]
        rows = run.spark.createDataFrame(aliases, from_arrow_schema(ALIASES)).coalesce(1)
        run.output.write(TableName.ALIASES, rows, compute_aliases_provenance(inputs))
        by_support = sorted((alias for alias in aliases if alias.factor), key=lambda alias: -alias.support)
        for attribute in inputs.attributes:
            if spellings := list(
                dict.fromkeys(alias.alias for alias in by_support if alias.attribute == attribute.name)
            ):
                log.info("  %s: %s", attribute.name, "  ".join(spellings[:_MAX_LOGGED_ALIAS_COUNT]))


def read_aliases(output: OutputDirectory) -> list[Alias]:
    """A table from the first release lacks the later columns, which then have their defaults."""
    return sort_aliases(Alias(**row.asDict()) for row in output.read_table(TableName.ALIASES).collect())


def _sum_counts(products: DataFrame, counter: Counter) -> pd.DataFrame:
    """Return the largest counts of `counter`, summed over all batches."""
    keys = counter.schema.names[:-1]
    counts = map_batches(products.drop("key"), counter, counter.schema, keyed=False)
    counts = counts.groupBy(keys).agg(F.sum("count").alias("count"))
    return collect_table(counts.orderBy(F.desc("count"), *keys).limit(_MAX_COUNT_ROWS), counter.schema).to_pandas()
