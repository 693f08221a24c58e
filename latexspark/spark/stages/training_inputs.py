"""The inputs that the learning stages share: validated attributes, and samples of the products."""

from dataclasses import dataclass
from functools import cached_property

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from latexspark.attributes.attribute import Attribute
from latexspark.attributes.pipeline import resolve_learned_attributes
from latexspark.spark.catalog.sampling import sample_stratified, sample_uniformly
from latexspark.spark.run.change_journal import hash_rows, list_result_settings
from latexspark.spark.run.context import RunContext
from latexspark.spark.run.digests import compute_digest
from latexspark.spark.runtime.sql import escape_regex
from latexspark.spark.write_back.applied_cells import remove_applied_cells
from latexspark.storage.files import get_file_version

_MAX_UNIT_SEARCH_PRODUCTS = 200_000
_MINING_SAMPLE_FACTOR = 5  # relative to `training.sample`


@dataclass(frozen=True)
class TrainingInputs:
    run: RunContext

    @cached_property
    def attributes(self) -> list[Attribute]:
        return resolve_learned_attributes(self.run.config, self.run.attributes, self._is_unit_used)

    @cached_property
    def products(self) -> DataFrame:
        return remove_applied_cells(self.run, self.run.catalog.products)

    @cached_property
    def sample(self) -> DataFrame:
        size = self.run.config.training.sample
        return self.products if size == "all" else _sample_products(self.products, size)

    @cached_property
    def mining_samples(self) -> tuple[DataFrame, DataFrame] | None:
        """A large sample of labelled products, for rare aliases, and a uniform one. None if `sample` is the catalog."""
        size, product_count = self.run.config.training.sample, self.run.catalog.size
        if size == "all" or product_count <= size:
            return None
        labelled = self.products.where((F.size("cells") > 0) | (F.size("corrections") > 0))
        return (
            _sample_products(labelled, _MINING_SAMPLE_FACTOR * size),
            sample_uniformly(self.products, size / 2 / product_count),
        )

    @cached_property
    def digest(self) -> str:
        """A digest of the products and settings that are learned from."""
        products, training = self.products, self.run.config.training
        content_hash = products.agg(F.bit_xor(hash_rows(products))).collect()[0][0]
        vectors_version = training.word_vectors and get_file_version(training.word_vectors)
        settings = list_result_settings(self.run, self.attributes)
        return compute_digest(__name__, content_hash, settings, training.model_dump(mode="json"), vectors_version)

    def _is_unit_used(self, unit: str) -> bool:
        strings = F.concat(
            F.col("texts.text"),
            F.col("cells.text"),
            F.transform("cells", lambda cell: F.concat(F.lit("1"), cell["unit"])),
        )
        pattern = escape_regex(unit)
        has_unit = F.array_join(strings, "\n").rlike(rf"(?iu)\d[\h-]*{pattern}s?(?!\p{{L}})")
        return bool(self.run.catalog.products.limit(_MAX_UNIT_SEARCH_PRODUCTS).where(has_unit).select(F.lit(1)).take(1))


def _sample_products(products: DataFrame, size: int) -> DataFrame:
    return sample_stratified(products, F.col("cells.attribute"), size, required=F.size("corrections") > 0)
