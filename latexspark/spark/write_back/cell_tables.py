"""The table that holds the cells, wide or long: what each cell holds, and its rows after a set of changes."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property, reduce
from operator import and_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import NumericType

from latexspark.catalog.column_names import fold_name
from latexspark.errors import InputError
from latexspark.spark.catalog.cells import CellColumns, get_stored_name, is_filled, resolve_wide_cell
from latexspark.spark.catalog.column_paths import (
    ColumnPath,
    format_joined_array,
    has_column,
    resolve_path,
    resolve_scalar_path,
    trim_to_null,
)
from latexspark.spark.catalog.long_table import LongTableColumns
from latexspark.spark.catalog.product_columns import ProductColumns
from latexspark.spark.catalog.sources import PARSE_ERROR_COLUMN, Source, read_source
from latexspark.spark.run.context import RunContext
from latexspark.spark.runtime.delta import DeltaTable
from latexspark.spark.runtime.sql import NULL_STRING, format_array, get_column, get_constant, look_up, quote_identifier
from latexspark.spark.write_back.cell_encoding import format_encoded
from latexspark.spark.write_back.nested_updates import NestedColumns
from latexspark.spark.write_back.row_updates import RowUpdater, build_edit

# The columns that `apply_changes` adds: the row's changes, its fingerprint before them (null for a row that is yet to
# be inserted), and whether it is to be deleted.
CHANGES, OLD_FINGERPRINT, IS_DELETED = "_latexspark_changes", "_latexspark_fingerprint", "_latexspark_is_deleted"
NO_ROW_DEPTH = -1  # the depth of a cell whose row does not exist
CELL_KEY = ["key", "attribute"]

_KEY, _ATTRIBUTE = "_latexspark_key", "_latexspark_attribute"
_CHANGE_FIELDS = (*CELL_KEY, "old_unit", "new_value", "new_unit", "depth", "unit_depth")


def locate_cell_table(run: RunContext) -> DeltaTable:
    """Return the table that holds the cells, which may turn out not to be a Delta table."""
    source_config = run.config.catalog.values or run.config.catalog
    return DeltaTable(run.spark, source_config.source, source_config.table)


def open_cell_table(run: RunContext, source: Source | None = None) -> "CellTable":
    """`source` defaults to the latest version of the table."""
    source_config = run.config.catalog.values or run.config.catalog
    source = source or read_source(run.spark, source_config, source_config.id or run.config.catalog.id)
    return (LongCellTable if run.config.catalog.values else WideCellTable)(run, source)


class CellTable(ABC):
    """One version of the table, and the attributes that `run` selects."""

    cell_columns: dict[str, CellColumns]  # by attribute
    labels: dict[str, str]  # each attribute's `column` in the change log
    row_key: list[ColumnPath]  # identifies a row in a merge
    fingerprint_columns: list[str]  # the top-level columns that a plan depends on

    def __init__(self, run: RunContext, source: Source) -> None:
        self.run, self.source, self.schema = run, source, source.frame.schema
        self.rows = (
            source.frame.where(F.col(PARSE_ERROR_COLUMN).isNull())
            if PARSE_ERROR_COLUMN in self.schema.names
            else source.frame
        )
        self._nested_columns = NestedColumns(self.schema)
        self._placeholders = run.config.catalog.placeholders

    @property
    @abstractmethod
    def product_source(self) -> Source:
        """The table that has the products' ids and texts."""

    @abstractmethod
    def join_cells(self, requests: DataFrame) -> DataFrame:
        """Add `attribute_index` and `cell` to rows of `key` and `attribute`."""

    @abstractmethod
    def _join_changes(self, changes: DataFrame, *, keeps_other_rows: bool, splits_changes: bool) -> DataFrame:
        """Return the rows with OLD_FINGERPRINT and CHANGES. `changes` has one column, `change`."""

    @abstractmethod
    def has_label(self, label: str) -> bool:
        """Return whether the table may still have cells with this label, even if no attribute fills them."""

    def get_property(self, values: Iterable[str | int | None]) -> Column:
        """Return, for each row of `join_cells`, the element of `values` that belongs to its attribute."""
        return get_constant(list(values), F.col("attribute_index"))

    def format_fingerprint(self, *table_alias: str) -> str:
        columns = (quote_identifier(*table_alias, name) for name in self.fingerprint_columns)
        return f"md5(to_json(struct({', '.join(columns)})))"

    def list_paths(self, attributes: Iterable[str]) -> list[ColumnPath]:
        cell_columns = map(self.cell_columns.__getitem__, attributes)
        return [path for columns in cell_columns for path in (columns.value, columns.unit) if path]

    def apply_changes(
        self,
        changes: DataFrame,
        attributes: Collection[str],
        *,
        keeps_other_rows: bool = False,
        splits_changes: bool = False,
    ) -> DataFrame:
        """Return the rows that `changes` to `attributes` touch, as they will be.

        With `splits_changes`, a row is returned once for each of its changes, with only that change made.
        """
        value_updater = RowUpdater(self._nested_columns, {name: self.cell_columns[name].value for name in attributes})
        unit_paths = {name: unit for name in attributes if (unit := self.cell_columns[name].unit)}
        unit_updater = RowUpdater(self._nested_columns, unit_paths)
        mappings = {"target": value_updater.targets, "unit_target": unit_updater.targets, "group": self._unit_groups}
        lookups = (look_up(mapping, F.col("attribute")).cast("int").alias(name) for name, mapping in mappings.items())
        changes = changes.select(F.struct(*_CHANGE_FIELDS, *lookups).alias("change"))
        rows = self._join_changes(changes, keeps_other_rows=keeps_other_rows, splits_changes=splits_changes)

        row_changes = F.coalesce(CHANGES, F.array())
        value_edits = F.transform(
            row_changes, lambda each: build_edit(each["target"], each["new_value"], each["depth"])
        )
        rows = value_updater.update_rows(rows, value_edits)
        if unit_paths:  # after the values, since a shared unit stays while any of its cells is filled
            unit_changes = F.filter(row_changes, self._changes_unit)
            edits = F.transform(
                unit_changes, lambda each: build_edit(each["unit_target"], each["new_unit"], each["unit_depth"])
            )
            rows = unit_updater.update_rows(rows, edits)
        return rows.select("*", self._is_deleted().alias(IS_DELETED))

    def _is_deleted(self) -> Column:
        return F.lit(False)

    def _changes_unit(self, change: Column) -> Column:
        is_in_use = F.get(self._count_filled_by_unit_group(), change["group"]) > 0
        is_blocked = is_in_use.eqNullSafe(True) & ~self._is_text_filled(change["new_unit"])
        return ~change["new_unit"].eqNullSafe(change["old_unit"]) & ~is_blocked

    @cached_property
    def _shared_units(self) -> list[list[str]]:
        """The groups of attributes whose unit is in one cell."""
        return []

    @cached_property
    def _unit_groups(self) -> dict[str, int]:
        return {name: index for index, names in enumerate(self._shared_units) for name in names}

    def _count_filled_by_unit_group(self) -> Column:
        if not self._shared_units:
            return F.array().cast("array<int>")
        groups = (format_array(self.cell_columns[name].format_cell() for name in names) for names in self._shared_units)
        return F.transform(
            F.expr(format_array(groups)),
            lambda cells: F.size(F.filter(cells, lambda cell: is_filled(cell, self._placeholders))),
        )

    def _add_attribute_index(self, requests: DataFrame) -> DataFrame:
        indices = {name: index for index, name in enumerate(self.labels)}
        return requests.withColumn("attribute_index", look_up(indices, F.col("attribute")))

    def _format_raw_cell(self, columns: CellColumns) -> dict[str, str]:
        """Return SQL for the parts of a cell that depend on its path."""
        return {
            "value": format_encoded(columns.value),
            "unit": format_encoded(columns.unit),
            "joined_array": NULL_STRING if columns.value.is_scalar else format_joined_array(columns.value.sql),
            "is_repeated": f"size({columns.value.matches_sql}) > 1" if columns.value.matches_sql else "false",
            "depth": self._nested_columns.format_depth(columns.value),
            "unit_depth": self._nested_columns.format_depth(columns.unit),
            "is_unreachable": self._nested_columns.format_unreachable(columns.value, columns.unit),
        }

    def _is_raw_cell_filled(self, raw_cell: Column, is_number: Column) -> Column:
        text = F.when(~is_number, trim_to_null(F.coalesce(raw_cell["joined_array"], raw_cell["value"])))
        number = F.nanvl(F.when(is_number, raw_cell["value"].cast("double")), F.lit(None).cast("double"))
        return is_filled(F.struct(text.alias("text"), number.alias("number")), self._placeholders)

    def _is_text_filled(self, text: Column) -> Column:
        cell = F.struct(trim_to_null(text).alias("text"), F.lit(None).cast("double").alias("number"))
        return is_filled(cell, self._placeholders)

    def _build_cell(self, raw_cell: Column, is_cell_filled: Column, skip_reason: Column) -> Column:
        """`raw_cell` is null where the cell has no row."""
        fields = {
            "value": raw_cell["value"],
            "unit": raw_cell["unit"],
            "is_empty": ~is_cell_filled,
            "given_unit": F.when(self._is_text_filled(raw_cell["unit"]), trim_to_null(raw_cell["unit"])),
            "depth": F.coalesce(raw_cell["depth"], F.lit(NO_ROW_DEPTH)),
            "unit_depth": F.coalesce(raw_cell["unit_depth"], F.lit(0)),
            "skip_reason": F.when(raw_cell["is_unreachable"], "does_not_fit")
            .when(raw_cell["is_repeated"], "repeated_rows")
            .otherwise(skip_reason),
        }
        return F.struct(*(value.alias(name) for name, value in fields.items())).alias("cell")


class WideCellTable(CellTable):
    """A row for each product."""

    def __init__(self, run: RunContext, source: Source) -> None:
        super().__init__(run, source)
        config, selected = run.config, run.attributes
        names = [name for name, attribute in config.attributes.items() if name in selected or attribute.unit_column]
        self.cell_columns = {name: resolve_wide_cell(self.schema, config, name) for name in names}
        self.labels = {name: ".".join(self.cell_columns[name].value.steps) for name in selected}
        self.row_key = [resolve_scalar_path(self.schema, name, "catalog.id") for name in config.catalog.id]
        text_paths = [resolve_path(self.schema, name, "catalog.text") for name in config.catalog.text]
        self.fingerprint_columns = list_top_level_columns([*text_paths, *self.list_paths(names)])
        self._key = ProductColumns(source.frame, config.catalog).key

    @property
    def product_source(self) -> Source:
        return self.source

    def has_label(self, label: str) -> bool:
        return has_column(self.schema, label)

    def join_cells(self, requests: DataFrame) -> DataFrame:
        # A product's row is joined once, and not once for each of its cells.
        requests = self._add_attribute_index(requests)
        grouped = requests.groupBy("key").agg(F.collect_list(F.struct("*")).alias("requests"))
        raw_cells = [self._format_raw_cell(self.cell_columns[name]) for name in self.labels]
        parts = {part: [raw_cell[part] for raw_cell in raw_cells] for part in raw_cells[0]}
        constant_parts = {part for part, expressions in parts.items() if len(set(expressions)) == 1}
        rows = self.rows.select(
            self._key.alias("key"),
            self._count_filled_by_unit_group().alias("filled_counts"),
            *(
                F.expr(sql[0] if part in constant_parts else format_array(sql)).alias(part)
                for part, sql in parts.items()
            ),
        )

        def pair_with_cell(request: Column) -> Column:
            index = request["attribute_index"]
            fields = (F.col(part) if part in constant_parts else F.get(part, index).alias(part) for part in parts)
            return F.struct(request.alias("request"), F.struct(*fields).alias("raw_cell"))

        pairs = grouped.join(rows, "key", "left").select(
            F.inline(F.transform("requests", pair_with_cell)), "filled_counts"
        )
        cells, raw_cell = pairs.select("request.*", "raw_cell", "filled_counts"), F.col("raw_cell")
        value_types = (self.cell_columns[name].value.type for name in self.labels)
        is_number = self.get_property(isinstance(value_type, NumericType) for value_type in value_types)
        is_cell_filled = self._is_raw_cell_filled(raw_cell, is_number)
        skip_reason = self._check_shared_unit(raw_cell, is_cell_filled)
        return cells.select(*requests.columns, self._build_cell(raw_cell, is_cell_filled, skip_reason))

    def _check_shared_unit(self, raw_cell: Column, is_cell_filled: Column) -> Column:
        """Filling an empty shared unit must not give a meaning to another attribute's number."""
        if not self._shared_units:
            return F.lit(None)
        attributes = self.run.config.attributes
        has_mixed_units = [len({attributes[name].unit for name in names}) > 1 for names in self._shared_units]
        group = self.get_property(map(self._unit_groups.get, self.labels)).cast("int")
        has_filled_sibling = F.get("filled_counts", group) > is_cell_filled.cast("int")
        is_ambiguous = get_constant(has_mixed_units, group) | has_filled_sibling
        return F.when(is_ambiguous & ~self._is_text_filled(raw_cell["unit"]), "shared_unit")

    @cached_property
    def _shared_units(self) -> list[list[str]]:
        names_by_unit_path = defaultdict(list)
        for name, columns in self.cell_columns.items():
            if columns.unit:
                names_by_unit_path[columns.unit.steps].append(name)
        return [names for names in names_by_unit_path.values() if len(names) > 1]

    def _join_changes(self, changes: DataFrame, *, keeps_other_rows: bool, splits_changes: bool) -> DataFrame:
        group_columns = [F.col("change.key").alias(_KEY)]
        group_columns += [F.col("change.attribute").alias(_ATTRIBUTE)] if splits_changes else []
        grouped = changes.groupBy(*group_columns).agg(F.collect_list("change").alias(CHANGES))
        rows = self.rows.selectExpr("*", f"{self.format_fingerprint()} AS {OLD_FINGERPRINT}")
        return rows.join(grouped, self._key == F.col(_KEY), "left" if keeps_other_rows else "inner")


class LongCellTable(CellTable):
    """A row for each product and attribute."""

    def __init__(self, run: RunContext, source: Source) -> None:
        super().__init__(run, source)
        assert run.config.catalog.values
        self._layout = LongTableColumns(self.rows, run.config, run.config.catalog.values, list(run.attributes))
        self.cell_columns = dict.fromkeys(run.attributes, self._layout.cell_columns)
        self.labels = {name: fold_name(get_stored_name(run.config, name)) for name in run.attributes}
        self.row_key = [*self._layout.ids, self._layout.name]
        self.fingerprint_columns = self.schema.names  # any of them can keep a row from being deleted

    @cached_property
    def product_source(self) -> Source:
        return read_source(self.run.spark, self.run.config.catalog, self.run.config.catalog.id)

    def has_label(self, label: str) -> bool:
        return label in self._layout.folded_names

    def join_cells(self, requests: DataFrame) -> DataFrame:
        layout, owner, raw_cell = self._layout, self._layout.build_owner(F.col("key")), F.col("raw_cell")
        is_cell_filled = self._is_raw_cell_filled(
            raw_cell, F.lit(isinstance(layout.cell_columns.value.type, NumericType))
        )
        parts = (F.expr(sql).alias(part) for part, sql in self._format_raw_cell(layout.cell_columns).items())
        rows = self.rows.select(
            layout.owner.alias(_KEY), layout.attribute.alias(_ATTRIBUTE), F.struct(*parts).alias("raw_cell")
        )
        cells = rows.groupBy(_KEY, _ATTRIBUTE).agg(
            F.max_by(raw_cell, is_cell_filled).alias("raw_cell"), F.count("*").alias("row_count")
        )
        requests = self._add_attribute_index(requests)
        joined = requests.join(cells, (owner == F.col(_KEY)) & (F.col("attribute") == F.col(_ATTRIBUTE)), "left")
        # In an integer column, the id 007 would become another product's.
        id_fits = F.lit(True)
        for name, path in zip(self.run.config.catalog.id, layout.ids, strict=True):
            stored_id = F.expr(f"try_cast(string({quote_identifier('key', name)}) AS {path.type.simpleString()})")
            id_fits &= stored_id.cast("string").eqNullSafe(owner[name])
        skip_reason = F.when(F.col("row_count") > 1, "repeated_rows").when(~id_fits, "does_not_fit")
        return joined.select(*requests.columns, self._build_cell(raw_cell, is_cell_filled, skip_reason))

    def _join_changes(self, changes: DataFrame, *, keeps_other_rows: bool, splits_changes: bool) -> DataFrame:
        layout, change = self._layout, F.col(CHANGES)[0]
        is_changed = (layout.owner == layout.build_owner(change["key"])) & (layout.attribute == change["attribute"])
        rows = self.rows.selectExpr("*", f"{self.format_fingerprint()} AS {OLD_FINGERPRINT}")
        rows = rows.join(
            changes.select(F.array("change").alias(CHANGES)), is_changed, "full" if keeps_other_rows else "right"
        )

        # An inserted row spells its attribute as the table's other rows do.
        spellings = {name: get_stored_name(self.run.config, name) for name in self.labels}
        spellings |= {
            name: own for own, name in sorted(layout.spellings.items()) if spellings[name] not in layout.spellings
        }
        key_values = [
            *(change["key"][name] for name in self.run.config.catalog.id),
            look_up(spellings, change["attribute"]),
        ]
        updater = RowUpdater(self._nested_columns, {str(index): path for index, path in enumerate(self.row_key)})
        edits = (
            build_edit(F.lit(target), value.cast("string"), F.lit(0))
            for target, value in zip(updater.targets.values(), key_values, strict=True)
        )
        return updater.update_rows(rows, F.when(F.col(OLD_FINGERPRINT).isNull(), F.array(*edits)).otherwise(F.array()))

    def _is_deleted(self) -> Column:
        """A row that a fill inserted is deleted with that fill, unless another of its columns has been set since."""
        change, key_columns = F.get(CHANGES, 0), list_top_level_columns(self.row_key)
        conditions = [change["depth"] == NO_ROW_DEPTH, change["new_value"].isNull()]
        for field in (field for field in self.schema if field.name not in key_columns):
            default_sql = field.metadata.get("CURRENT_DEFAULT")
            has_default = get_column(field.name).eqNullSafe(F.expr(default_sql)) if default_sql else F.lit(False)
            conditions.append(get_column(field.name).isNull() | has_default)
        return reduce(and_, conditions).eqNullSafe(True)


def list_top_level_columns(paths: Iterable[ColumnPath]) -> list[str]:
    return list(dict.fromkeys(path.steps[0] for path in paths))


def check_distinct_cells(labels: Mapping[str, str]) -> None:
    names_by_label: dict[str, str] = {}
    for name, label in labels.items():
        if (other_name := names_by_label.setdefault(label, name)) != name:
            raise InputError(f"attributes.{name} and attributes.{other_name} would both fill '{label}'.")
