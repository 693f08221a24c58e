"""Applies each row's list of edits to its columns, in an expression whose size is linear in the number of paths."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from latexspark.spark.catalog.column_paths import ColumnPath
from latexspark.spark.runtime.sql import quote_identifier
from latexspark.spark.write_back.cell_encoding import format_decoded
from latexspark.spark.write_back.nested_updates import NestedColumns

_EDITS, _EDITS_BY_TARGET = "_latexspark_edits", "_latexspark_edits_by_target"
# Pads the sorted edits with nulls, so that each top-level column finds its edit without a search.
_INDEX_BY_TARGET = f"""flatten(zip_with(
    {_EDITS}, slice(concat(array(-1), {_EDITS}.target), 1, size({_EDITS})),
    (_edit, _previous) -> concat(
        array_repeat(IF(false, _edit, NULL), _edit.target - _previous - 1),
        array_repeat(_edit, int(_edit.target != _previous)))))"""


class RowUpdater:
    """Sets the cells at some paths. `targets` numbers those paths for each attribute; attributes may share one."""

    def __init__(self, nested_columns: NestedColumns, paths: Mapping[str, ColumnPath]) -> None:
        self._nested_columns = nested_columns
        groups: dict[tuple[str, tuple[int, ...]], list[ColumnPath]] = defaultdict(list)
        for path in {path.steps: path for path in paths.values()}.values():
            groups[path.steps[0], nested_columns.get_signature(path)].append(path)
        self._groups = list(groups.values())
        ordered_paths = (path for group in self._groups for path in group)
        self._target_by_steps = {path.steps: target for target, path in enumerate(ordered_paths)}
        self.targets = {name: self._target_by_steps[path.steps] for name, path in paths.items()}

    def update_rows(self, rows: DataFrame, edits: Column) -> DataFrame:
        """`edits` is an array of `build_edit` structs, which may be empty but not null."""
        columns = {name: quote_identifier(name) for name in rows.columns}
        updates = dict(self._format_updates())
        indexed = rows.select("*", F.sort_array(edits).alias(_EDITS))
        # `explode` separates the two projections. Spark takes quadratic time to find that it cannot merge them.
        indexed = indexed.selectExpr("*", f"explode(array({_INDEX_BY_TARGET})) AS {_EDITS_BY_TARGET}")
        return indexed.selectExpr(
            *(f"{updates[name]} AS {sql}" if name in updates else sql for name, sql in columns.items())
        )

    def _format_updates(self) -> Iterable[tuple[str, str]]:
        """Yield the name and the new value of each top-level column."""
        cases_by_column: dict[str, list[str]] = defaultdict(list)
        for paths in self._groups:
            (name, *nested_steps), first_target = paths[0].steps, self._target_by_steps[paths[0].steps]
            if nested_steps:
                value = format_decoded("_edit.content", paths[0].type)
                path_index = f"_edit.target - {first_target}"
                update = self._nested_columns.format_update("_outer", paths, path_index, value, "_edit.depth")
                cases_by_column[name].append(f"WHEN {path_index} BETWEEN 0 AND {len(paths) - 1} THEN {update}")
            else:
                edit = f"get({_EDITS_BY_TARGET}, {first_target})"
                yield name, f"IF({edit} IS NULL, {paths[0].sql}, {format_decoded(f'{edit}.content', paths[0].type)})"
        for name, cases in cases_by_column.items():
            step = f"(_outer, _edit) -> CASE {' '.join(cases)} ELSE _outer END"
            yield name, f"aggregate({_EDITS}, {quote_identifier(name)}, {step})"


def build_edit(target: Column, content: Column, depth: Column) -> Column:
    """Return an edit that writes `content`, and keeps `depth` levels of the path if that leaves them empty."""
    return F.struct(target.cast("int").alias("target"), content.alias("content"), depth.alias("depth"))
