"""`latexspark apply`, `undo` and `conflicts`."""

import json
from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Option

from latexspark.cli.app import app
from latexspark.cli.options import AcceptShift, with_run
from latexspark.cli.printing import print_line, print_table

if TYPE_CHECKING:
    from latexspark.spark.run.context import RunContext
    from latexspark.spark.write_back.commands import StoredPlan

DryRun = Annotated[bool, Option("--dry-run", help="Show the changes, and make none.")]
OnlyWriter = Annotated[bool, Option("--only-writer", help="On S3: nothing else writes to the catalog during this run.")]

_MAX_PRINTED_CHANGES = 100


@app.command(epilog="Example: latexspark apply config.yaml -o out --max-changes 50000")
@with_run
def apply(
    run: "RunContext",
    dry_run: DryRun = False,
    max_changes: Annotated[int | None, Option(metavar="N", min=0, help="Stop if over N cells would change.")] = None,
    changes_only: Annotated[bool, Option("--changes-only", help="Write OUT/changes, and not the catalog.")] = False,
    to: Annotated[str | None, Option(metavar="PATH", help="Write a filled copy there, and not the catalog.")] = None,
    refill: Annotated[bool, Option("--refill", help="Also repeat fills lost in bulk by an unknown cause.")] = False,
    force_refill: Annotated[bool, Option("--force-refill", help="Also repeat what people cleared or undid.")] = False,
    only_writer: OnlyWriter = False,
    accept_shift: AcceptShift = False,
) -> None:
    """Merge the accepted values into a Delta catalog's empty cells, in one commit."""
    from latexspark.spark.write_back.commands import ApplyOptions, start_write_back

    options = ApplyOptions(
        dry_run=dry_run,
        max_changes=max_changes,
        changes_only=changes_only,
        to=to,
        refill=refill,
        force_refill=force_refill,
        only_writer=only_writer,
    )
    with start_write_back(run, "apply") as write_back:
        plan = write_back.apply_extractions(options)
        _print_plan(run, plan, dry_run)
    if dry_run:
        return
    if changes_only or to:
        print_line(
            f"Listed {plan.change_count:,} changes in {run.output.describe_table('changes')}. The catalog is unchanged."
        )
        if to:
            print_line(f"The filled copy is at {to}.")
    elif plan.change_count:
        log_table = write_back.change_log.table
        print_line(f"Changed {plan.change_count:,} cells in run {write_back.run_id}, recorded in {log_table}.")
    else:
        print_line("No cell to change.")


@app.command(epilog="Example: latexspark undo config.yaml -o out --dry-run")
@with_run
def undo(
    run: "RunContext",
    run_id: Annotated[str | None, Option("--run", metavar="ID", help="The `apply` to undo, if not the last.")] = None,
    dry_run: DryRun = False,
    only_writer: OnlyWriter = False,
) -> None:
    """Restore the cells that one `apply` changed, except those edited since."""
    from latexspark.spark.write_back.commands import start_write_back

    with start_write_back(run, "undo") as write_back:
        plan = write_back.undo_apply(run_id, dry_run=dry_run, only_writer=only_writer)
        _print_plan(run, plan, dry_run)
    if not dry_run:
        print_line(f"Restored {plan.change_count:,} cells.")
    if not plan.change_count:
        print_line("The latest runs of `apply`, for --run:", ", ".join(write_back.change_log.list_applies()[-5:]))


@app.command(epilog="Example: latexspark conflicts config.yaml -o out --top 50")
@with_run
def conflicts(
    run: "RunContext", top: Annotated[int, Option(metavar="N", min=1, help="How many to show.")] = 20
) -> None:
    """List the catalog's cells that the product's own text contradicts, most confident first. Writes OUT/conflicts."""
    from latexspark.spark.stages.conflicts import write_conflicts

    with run.output.hold_lease():
        ranked = write_conflicts(run)
    rows = (
        (
            ", ".join(map(str, row.key)),
            row.attribute,
            row.cell,
            row.text_value or f"{row.value:g} {row.unit or ''}",
            row.evidence,
            f"{row.confidence:.2f}",
        )
        for row in ranked.take(top)
    )
    print_table("Conflicts", ["id", "attribute", "the cell", "the text", "evidence", "confidence"], rows, left=5)
    print_line(f"All {ranked.count():,} are in {run.output.describe_table('conflicts')}.")


def _print_plan(run: "RunContext", plan: "StoredPlan", dry_run: bool) -> None:
    from latexspark.spark.output.tables import TableName

    if dry_run and plan.change_count:
        changes = (
            (
                ", ".join(map(str, row.key)),
                row.attribute,
                row.action,
                _format_content(row.old_value, row.old_unit),
                _format_content(row.new_value, row.new_unit),
                row.evidence,
            )
            for row in plan.changes.orderBy("key", "attribute").take(_MAX_PRINTED_CHANGES)
        )
        title = "Changes" if plan.change_count <= _MAX_PRINTED_CHANGES else f"The first {_MAX_PRINTED_CHANGES} changes"
        print_table(title, ["id", "attribute", "action", "old", "new", "evidence"], changes, left=6)
    counts: Counter[tuple[str, str, str]] = Counter()
    for row in plan.counts:
        counts[row.attribute, row.skipped or "", row.action] += row.cell_count
    if counts:
        rows = ((name, action, skipped, count) for (name, skipped, action), count in sorted(counts.items()))
        print_table("Cells", ["attribute", "action", "skipped", "cells"], rows, left=3)
    if dry_run:
        title = run.output.describe_table(TableName.PLANNED_CHANGES)
        print_line(f"{plan.change_count:,} cells would change. All are in {title}. The catalog is unchanged.")


def _format_content(value: str | None, unit: str | None) -> str:
    """Quote `value`, so that null, blank and a placeholder differ."""
    return " ".join([json.dumps(value, ensure_ascii=False), *([unit] if unit else [])])
