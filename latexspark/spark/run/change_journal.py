"""Tracks which ids have changed since a table was last updated.

A run appends to `fingerprints`, for each id that changed, the XOR of its old and new fingerprints. So an id's entries
XOR to its present fingerprint, or to 0 once it is deleted. The provenance of a consumer table has the last batch that
it consumed, so after a crash the next run knows what each table lacks. The texts have their own fingerprint, which
tells `apply` that a product without an extraction row was read.
"""

from collections.abc import Sequence
from uuid import uuid4

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from latexspark.attributes.attribute import Attribute
from latexspark.spark.catalog.reader import Catalog
from latexspark.spark.output.tables import OutputDirectory, Provenance, TableName
from latexspark.spark.run.context import RunContext
from latexspark.spark.runtime.sql import get_column

COMPACTION_INTERVAL = 30  # batches
_TABLE = TableName.FINGERPRINTS
_NON_RULE_KEYS = {"min_confidence", "min_precision", "format"}


def hash_rows(rows: DataFrame) -> Column:
    """A hash skips nulls, which would hide a value that moves to the next column, so their positions are hashed too."""
    return F.xxhash64(*(part for name in rows.columns for part in (get_column(name), get_column(name).isNull())))


def hash_texts(texts: Column) -> Column:
    return F.xxhash64(texts["text"])


def find_read_texts(output: OutputDirectory, consumer: str) -> DataFrame | None:
    """Return `key` and `read_text_hash`, the `hash_texts` of each product that the last write of `consumer` covered."""
    provenance = output.read_provenance(consumer)
    if "journal" not in provenance or provenance["journal"] != output.read_provenance(_TABLE).get("journal"):
        return None
    entries = output.read(_TABLE)
    if "text_change" not in entries.columns:  # written by the first release
        return None
    consumed = entries.where(F.col("batch") <= provenance["batch"])
    return consumed.groupBy("key").agg(F.bit_xor("text_change").alias("read_text_hash"))


def list_result_settings(run: RunContext, attributes: Sequence[Attribute]) -> list[object]:
    """Return what a run's results depend on, other than the products, the model and the thresholds."""
    rules = [(each.name, each.unit, each.config.model_dump(exclude=_NON_RULE_KEYS)) for each in attributes]
    return [rules, list(run.attributes), run.selection, run.catalog.products.schema["key"].simpleString()]


class ChangeJournal:
    """`settings_digest` covers all that `consumers` depend on other than a product. A new one resets the journal."""

    def __init__(
        self, output: OutputDirectory, consumers: Sequence[str], settings_digest: str, *, reset: bool = False
    ) -> None:
        self._output, self._own_provenance = output, output.read_provenance(_TABLE)
        is_valid = self._own_provenance.get("settings") == settings_digest and not reset
        provenances = {name: output.read_provenance(name) for name in consumers if is_valid}
        # Of the consumers that can be updated incrementally.
        self.consumer_provenances = {
            name: provenance
            for name, provenance in provenances.items()
            if provenance.get("journal") == self._own_provenance["journal"]
        }
        if not self.consumer_provenances:
            self._own_provenance = {"settings": settings_digest, "journal": uuid4().hex}
        self._batch = max((provenance["batch"] for provenance in self.consumer_provenances.values()), default=0) + 1
        self._change_counts: dict[int, int] = {}

    @property
    def provenance(self) -> Provenance:
        """For a consumer that has consumed this run's batch."""
        return {"journal": self._own_provenance["journal"], "batch": self._batch}

    def record_changes(self, catalog: Catalog) -> None:
        rejects = catalog.rejects.groupBy(catalog.rejects.columns).count()  # equal rows would cancel out
        products = catalog.products.select(
            "key", hash_rows(catalog.products).alias("change"), hash_texts(F.col("texts")).alias("text_change")
        )
        entries, batch = products.union(rejects.select("key", hash_rows(rejects), F.lit(0))), F.lit(self._batch)
        if self.consumer_provenances:
            entries = entries.union(self._output.read(_TABLE).drop("batch"))
            changes = entries.groupBy("key").agg(*_combine_changes()).where("change != 0")
            self._output.append(_TABLE, changes.withColumn("batch", batch))
        else:
            self._output.write(_TABLE, entries.withColumn("batch", batch), self._own_provenance)

    def read_changed_keys(self, consumer: str) -> DataFrame:
        """Return the keys that were added, changed or deleted since `consumer` was written."""
        offset = self.consumer_provenances[consumer]["batch"]
        return self._output.read(_TABLE).where(F.col("batch") > offset).select("key")

    def count_changed_keys(self, consumer: str) -> int:
        offset = self.consumer_provenances[consumer]["batch"]
        if offset not in self._change_counts:
            self._change_counts[offset] = self.read_changed_keys(consumer).count()
        return self._change_counts[offset]

    def compact_journal(self) -> None:
        """Periodically merge each id's entries, so that the journal does not grow with the number of runs."""
        if self._batch % COMPACTION_INTERVAL == 0:
            entries = self._output.read(_TABLE).groupBy("key").agg(*_combine_changes(), F.max("batch").alias("batch"))
            self._output.write(_TABLE, entries, self._own_provenance)


def _combine_changes() -> list[Column]:
    return [F.bit_xor(name).alias(name) for name in ("change", "text_change")]
