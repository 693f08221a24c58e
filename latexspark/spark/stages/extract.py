"""The `extract` stage. It reads only the products that have changed since it last ran."""

from collections.abc import Callable, Mapping

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from latexspark.attributes.cells import UnreadableCellFinder
from latexspark.attributes.extraction import BatchExtractor
from latexspark.attributes.schema import EXTRACTIONS, UNREADABLE_CELLS, RejectionReason
from latexspark.attributes.serialization import SerializedModel, find_model
from latexspark.config import JobConfig
from latexspark.progress import log, time_stage
from latexspark.spark.catalog.reader import convert_to_products
from latexspark.spark.output.id_columns import expand_key
from latexspark.spark.output.tables import Provenance, TableName, select_slice
from latexspark.spark.run.change_journal import ChangeJournal, list_result_settings
from latexspark.spark.run.context import RunContext
from latexspark.spark.run.digests import compute_digest
from latexspark.spark.run.extraction_provenance import build_extraction_provenance
from latexspark.spark.run.run_log import RunMetrics
from latexspark.spark.runtime.arrow_batches import map_batches

RowFunction = Callable[[DataFrame], DataFrame]


def find_current_model(run: RunContext) -> SerializedModel:
    return find_model(run.config, run.output.location)


def write_extractions(run: RunContext, model: SerializedModel) -> RunMetrics:
    metadata, catalog, output, names = model.metadata, run.catalog, run.output, list(run.attributes)
    extractor = BatchExtractor(model, run.config, selected_names=names, cell_names=names)
    learned_names = {attribute.name for attribute in metadata.attributes}
    replaced_names = run.selection.attributes
    if unknown_names := [name for name in names if name not in learned_names and name not in metadata.skip_reasons]:
        log.warning(
            "The model %s was not trained on %s: their rows are kept.", metadata.model_id, ", ".join(unknown_names)
        )
        replaced_names = [name for name in names if name not in unknown_names]

    with time_stage("Finding what changed"):
        settings: list[object] = [
            metadata.model_id,
            list(metadata.skip_reasons),
            list_result_settings(run, extractor.attributes),
        ]
        settings += [run.config.min_precision, [config.min_precision for config in run.attributes.values()]]
        consumers = [TableName.EXTRACTIONS, TableName.REJECTS]
        journal = ChangeJournal(output, consumers, compute_digest(__name__, settings), reset=run.full)
        journal.record_changes(catalog)

    def update_table(
        name: TableName,
        compute_rows: Callable[[RowFunction], DataFrame],
        revise_rows: RowFunction,
        provenance: Provenance,
    ) -> bool:
        """Recompute the rows of changed ids, and revise the others if `provenance` is new. Return whether it wrote."""
        if (previous := journal.consumer_provenances.get(name)) is None:
            rows = compute_rows(lambda frame: frame)
        else:
            is_outdated = any(previous.get(key) != value for key, value in provenance.items())
            if not (is_outdated or journal.count_changed_keys(name)):
                return False
            changed_keys = journal.read_changed_keys(name)
            rows = select_slice(output.read(name), catalog.keys, replaced_names).join(changed_keys, "key", "left_anti")
            rows = revise_rows(rows) if is_outdated else rows
            if journal.count_changed_keys(name):
                rows = compute_rows(lambda frame: select_slice(frame, changed_keys)).unionByName(rows)
        output.replace_slice(name, rows, catalog.keys, replaced_names, journal.provenance | provenance)
        return True

    def compute_extractions(select_rows: RowFunction) -> DataFrame:
        return map_batches(select_rows(catalog.products), extractor, EXTRACTIONS)

    def compute_rejects(select_rows: RowFunction) -> DataFrame:
        return select_rows(catalog.rejects).union(_find_unreadable_cells(select_rows(catalog.products), extractor))

    with time_stage("Extracting"):
        is_incremental = TableName.EXTRACTIONS in journal.consumer_provenances
        redone_count = journal.count_changed_keys(TableName.EXTRACTIONS) if is_incremental else catalog.size
        log.info("  %s products to read or drop", f"{redone_count:,}")
        provenance = build_extraction_provenance(run, [name for name in names if name in learned_names])
        thresholds = {name: verification.threshold for name, verification in extractor.gate.verifications.items()}
        has_written = update_table(
            TableName.EXTRACTIONS, compute_extractions, lambda rows: _apply_thresholds(rows, thresholds), provenance
        )
    with time_stage("Listing rejects"):
        if update_table(TableName.REJECTS, compute_rejects, lambda rows: rows, {}) or has_written:
            journal.compact_journal()
    return RunMetrics(redone_count=redone_count)


def transform_frame(frame: DataFrame, model: SerializedModel, config: JobConfig) -> DataFrame:
    products, cell_names = convert_to_products(frame, config)
    return expand_key(map_batches(products, BatchExtractor(model, config, cell_names=cell_names), EXTRACTIONS))


def _find_unreadable_cells(products: DataFrame, extractor: BatchExtractor) -> DataFrame:
    # With an empty literal, Spark neither builds the texts nor sends them.
    cells = products.withColumn("texts", F.array().cast(products.schema["texts"].dataType.simpleString()))
    finder = UnreadableCellFinder(extractor.attributes, extractor.serialized_model.metadata.aliases)
    return map_batches(cells.where(F.size("cells") > 0), finder, UNREADABLE_CELLS)


def _apply_thresholds(rows: DataFrame, thresholds: Mapping[str, float]) -> DataFrame:
    """Return extraction `rows` as they are at new `thresholds`. Any other rejection reason takes precedence."""
    is_below = F.lit(False)
    for threshold in set(thresholds.values()):
        names = [name for name, own_threshold in thresholds.items() if own_threshold == threshold]
        is_below |= F.col("attribute").isin(names) & (F.col("confidence") < threshold)
    low_confidence = F.lit(RejectionReason.LOW_CONFIDENCE.value)
    reason = F.coalesce(F.nullif("reason", low_confidence), F.when(is_below, low_confidence))
    return rows.withColumns({"accepted": reason.isNull(), "reason": reason})
