"""Decides which cells a run changes. A plan has the columns of the change log, and `skipped`."""

from collections.abc import Collection, Sequence
from functools import reduce
from operator import and_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from latexspark.attributes.schema import RejectionReason
from latexspark.catalog.cells import VALUE_SEPARATOR
from latexspark.spark.run.change_journal import find_read_texts
from latexspark.spark.run.extraction_provenance import get_read_attributes
from latexspark.spark.write_back.cell_encoding import holds_change, match_contents
from latexspark.spark.write_back.cell_formatting import add_new_contents
from latexspark.spark.write_back.cell_tables import CELL_KEY, CHANGES, IS_DELETED, CellTable
from latexspark.spark.write_back.change_log import CHANGE_COLUMNS, State, has_state, select_changes
from latexspark.spark.write_back.loss_causes import Observation
from latexspark.spark.write_back.observations import is_own_fill, summarize_changes
from latexspark.spark.write_back.products import convert_key, join_products

UNDONE, UNIT_MISMATCH = "undone", "unit_mismatch"

_PROVENANCE_COLUMNS = ("evidence", "field", "confidence")
_DEPTH_COLUMNS = ("depth", "unit_depth")
_EXTRACTION_COLUMNS = (
    "value",
    "unit",
    "text_value",
    "accepted",
    "reason",
    "model_id",
    "text_hash",
    *_PROVENANCE_COLUMNS,
)
# These reasons describe a model and not the text, so they withdraw no fill whose text is unchanged.
_MODEL_REASONS = [
    RejectionReason.LOW_CONFIDENCE.value,
    RejectionReason.UNVERIFIED.value,
    RejectionReason.OUT_OF_DISTRIBUTION.value,
    RejectionReason.UNSEEN_LANGUAGE.value,
]


def join_cell_states(cell_table: CellTable, extractions: DataFrame, summaries: DataFrame) -> DataFrame:
    """Return `extraction`, `cell` and the `summaries` of each cell that has an accepted value or a change of ours."""
    rows = _combine_extractions(extractions, cell_table).join(summaries, CELL_KEY, "full")
    return cell_table.join_cells(rows.where(F.col("extraction.accepted") | F.col("last").isNotNull()))


def _combine_extractions(extractions: DataFrame, cell_table: CellTable) -> DataFrame:
    """Return one `extraction` for each cell. That of a `multiple` attribute lists its accepted `text_values`."""
    extraction = F.struct(*_EXTRACTION_COLUMNS, F.lit(None).cast("array<string>").alias("text_values"))
    names = [name for name, attribute in cell_table.run.attributes.items() if attribute.multiple]
    is_multiple = F.col("attribute").isin(names)
    single_valued = extractions.where(~is_multiple).select(*CELL_KEY, extraction.alias("extraction"))
    if not names:
        return single_valued
    # In alphabetical order, the cell does not change when a new model ranks the same values differently.
    text_values = F.sort_array(F.collect_set(F.when(F.col("accepted"), F.col("text_value"))))
    rule_reason = F.min(F.when(~F.col("reason").isin(_MODEL_REASONS), F.col("reason")))
    combined = (
        F.max_by(extraction, F.struct("accepted", "confidence", "text_value"))
        .withField("text_values", text_values)
        .withField("text_value", F.array_join(text_values, VALUE_SEPARATOR))
        .withField("reason", F.coalesce(rule_reason, F.min("reason")))
    )
    return single_valued.union(extractions.where(is_multiple).groupBy(CELL_KEY).agg(combined.alias("extraction")))


def plan_apply(
    cell_table: CellTable,
    cells: DataFrame,
    *,
    has_own_fills: bool,
    overridden_skips: Collection[str],
    shifted_attributes: Collection[str],
) -> DataFrame:
    """`cells` are rows of `join_cell_states`. Changes are made despite the skip reasons in `overridden_skips`."""
    cell, extraction, last, first = map(F.col, ("cell", "extraction", "last", "first"))
    is_accepted = extraction["accepted"].eqNullSafe(True)
    rows = join_products(cells.where((cell["is_empty"] & is_accepted) | is_own_fill()), cell_table)
    rows = add_new_contents(_add_is_read(rows, cell_table, has_own_fills), cell_table)

    config_unit = cell_table.get_property(attribute.unit or "" for attribute in cell_table.run.attributes.values())
    stale_reason = F.when(extraction["text_hash"] != F.col("text_hash"), "text_changed").when(
        extraction.isNotNull() & (F.coalesce(extraction["unit"], F.lit("")) != config_unit), "unit_changed"
    )
    new_value, is_text_changed = F.col("new_value"), last["text_hash"] != F.col("text_hash")
    is_undone = last["action"] == "undo"
    may_remove_value = (is_text_changed | is_undone | ~extraction["reason"].isin(_MODEL_REASONS)).eqNullSafe(True)
    adds_no_value = F.forall(extraction["text_values"], lambda text: cell["value"].contains(text))
    # An inferred value, a fill of the first release, or one from a renamed field may have come from any field.
    text_fields, non_blank_fields = cell_table.run.config.catalog.text, F.col("non_blank_fields")
    has_source_field = last["field"].isin(text_fields).eqNullSafe(True)
    is_source_blank = has_source_field & ~F.array_contains(non_blank_fields, last["field"])
    may_be_blanked = is_text_changed & ~has_source_field & (F.size(non_blank_fields) < len(text_fields))
    is_refuted = F.col("is_read") & may_remove_value & ~may_be_blanked
    action = (
        F.when(cell["is_empty"], "fill")
        .when(
            stale_reason.isNotNull() | (is_text_changed & is_source_blank) | (adds_no_value & ~may_remove_value), None
        )
        .when(is_accepted & match_contents(cell["value"], new_value), None)
        .when(~(is_accepted & new_value.isNotNull()) & is_refuted, "withdraw")
        .when(is_accepted, "update")
    )
    loss = F.coalesce("loss", F.lit(Observation.CLEARED.value))
    blocking_edit = F.when(is_undone & (cell["is_empty"] | ~is_text_changed), UNDONE).when(
        cell["is_empty"] & last["action"].isin("fill", "update"), loss
    )
    is_withdrawal, is_fill = F.col("action") == "withdraw", F.col("action") == "fill"
    format_error = F.when(new_value.isNull(), F.coalesce("format_error", F.lit("does_not_fit")))
    return _select_plan(
        rows.withColumn("action", action).dropna(subset="action"),
        action=F.col("action"),
        new_value=F.when(is_withdrawal, first["old_value"]).otherwise(new_value),
        new_unit=F.when(is_withdrawal, first["old_unit"]).otherwise(F.coalesce("new_unit", cell["unit"])),
        reason=F.when(is_withdrawal & is_accepted, format_error).when(
            is_withdrawal, F.coalesce(extraction["reason"], F.lit("not_stated"))
        ),
        text_hash=F.col("text_hash"),
        model_id=F.coalesce(extraction["model_id"], last["model_id"]),
        **{name: F.when(is_withdrawal, last[name]).otherwise(extraction[name]) for name in _PROVENANCE_COLUMNS},
        **{name: F.when(is_fill, cell[name]).otherwise(first[name]) for name in _DEPTH_COLUMNS},
        skipped=F.coalesce(
            stale_reason,
            F.when(~blocking_edit.isin([Observation.RELOADED.value, *overridden_skips]), blocking_edit),
            cell["skip_reason"],
            F.when(F.col("attribute").isin(list(shifted_attributes)), UNIT_MISMATCH),
            F.when(~is_withdrawal, format_error),
        ),
    )


def _add_is_read(rows: DataFrame, cell_table: CellTable, has_own_fills: bool) -> DataFrame:
    """Add whether the model searched the product's present text for the attribute, which a withdrawal requires."""
    is_read = F.col("extraction").isNotNull()
    if has_own_fills and (read_texts := find_read_texts(cell_table.run.output, "extractions")) is not None:
        rows = rows.join(convert_key(read_texts, cell_table, "fingerprints"), "key", "left")
        is_text_read = F.col("read_text_hash").eqNullSafe(F.col("journal_text_hash"))
        is_read |= is_text_read & F.col("attribute").isin(get_read_attributes(cell_table.run))
    return rows.withColumn("is_read", is_read)


def plan_undo(cell_table: CellTable, changes: DataFrame, run_id: str) -> DataFrame:
    """Plan the reversal of the run `run_id`. `changes` are the effective rows of the change log."""
    cell, change, merged = F.col("cell"), F.col("change"), changes.where(~has_state(State.OBSERVED))
    targets = merged.where(F.col("run_id") == run_id).select(*CELL_KEY, F.struct(*CHANGE_COLUMNS).alias("change"))
    targets = targets.join(merged.where(F.col("undoes") == run_id), CELL_KEY, "left_anti")
    rows = join_products(cell_table.join_cells(targets.join(summarize_changes(changes), CELL_KEY)), cell_table)
    # If the value was removed since and is back, then a person typed it.
    is_untouched = holds_change(cell, change) & holds_change(cell, F.col("last"))
    is_cleared = F.col("loss").eqNullSafe(Observation.CLEARED.value)
    is_untouched &= ~is_cleared
    is_lost_fill = cell["is_empty"] & F.col("last.action").isin("fill", "update") & (F.col("last.run_id") == run_id)
    return _select_plan(
        rows,
        action=F.lit("undo"),
        new_value=change["old_value"],
        new_unit=change["old_unit"],
        undoes=F.lit(run_id),
        reason=F.when(is_lost_fill & ~is_cleared, "already_empty"),
        **{name: change[name] for name in (*_PROVENANCE_COLUMNS, *_DEPTH_COLUMNS, "model_id", "text_hash")},
        skipped=F.when(~is_untouched, "edited").otherwise(cell["skip_reason"]),
    )


def skip_constraint_violations(
    plan: DataFrame, cell_table: CellTable, constraints: Sequence[str], attributes: Collection[str]
) -> DataFrame:
    """Skip each change that violates a CHECK constraint, and then the changes of a row that violate one together."""
    is_valid = reduce(and_, (F.expr(sql).eqNullSafe(True) for sql in constraints))  # Delta counts null as a violation
    for splits_changes in (True, False):
        rows = cell_table.apply_changes(
            plan.where(F.col("skipped").isNull()), attributes, splits_changes=splits_changes
        )
        violations = rows.where(~F.col(IS_DELETED) & ~is_valid).select(F.inline(CHANGES))
        joined = plan.join(violations.select(*CELL_KEY, F.lit("check_constraint").alias("violation")), CELL_KEY, "left")
        plan = joined.withColumn("skipped", F.coalesce("skipped", "violation")).select(plan.columns)
    return plan


def _select_plan(rows: DataFrame, **values: Column) -> DataFrame:
    old_contents = {"old_value": F.col("cell.value"), "old_unit": F.col("cell.unit")}
    return select_changes(rows, attribute=F.col("attribute"), **old_contents, **values)
