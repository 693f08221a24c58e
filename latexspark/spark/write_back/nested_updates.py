"""SQL that sets a cell inside structs, maps and arrays of named entries, and removes the containers made for it.

A cell's depth counts how much of its path exists: 1 for each container, and 1 for the cell's slot in that container.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyspark.sql.types import ArrayType, DataType, MapType, StructType

from latexspark.catalog.column_names import ENTRY_NAME_FIELDS
from latexspark.spark.catalog.column_paths import ColumnPath
from latexspark.spark.runtime.sql import format_array, format_struct, quote_identifier, quote_literal


class _Container(ABC):
    """One container type. The methods take and return SQL, and `key` evaluates to one of `steps`."""

    def __init__(self) -> None:
        self._children: dict[str, _Container] = {}

    def get_child(self, step: str) -> "_Container":
        if step not in self._children:
            self._children[step] = _create_container(self.get_inner_type(step), self)
        return self._children[step]

    def has_required_sibling(self, step: str) -> bool:
        return False

    @abstractmethod
    def get_inner_type(self, step: str) -> DataType: ...

    @abstractmethod
    def get_slot(self, outer: str, key: str, steps: Sequence[str]) -> str: ...

    @abstractmethod
    def has_slot(self, outer: str, key: str) -> str: ...

    @abstractmethod
    def set_slot(self, outer: str, key: str, steps: Sequence[str], value: str) -> str: ...

    @abstractmethod
    def remove_slot(self, outer: str, key: str, steps: Sequence[str]) -> str: ...

    def is_empty(self, outer: str) -> str:
        return f"size({outer}) = 0"


class _Struct(_Container):
    """In an array of named entries, the field `name_field` does not count as content."""

    def __init__(self, struct_type: StructType, name_field: str | None) -> None:
        super().__init__()
        self._types = {field.name: field.dataType for field in struct_type}
        self._content_fields = [field.name for field in struct_type if field.name != name_field]
        self._required_fields = {field.name for field in struct_type if not field.nullable} - {name_field}

    def has_required_sibling(self, step: str) -> bool:
        return len(self._required_fields) > (step in self._required_fields)

    def get_inner_type(self, step: str) -> DataType:
        return self._types[step]

    def get_slot(self, outer: str, key: str, steps: Sequence[str]) -> str:
        if len(steps) == 1:
            return _get_field(outer, steps[0])
        cases = " ".join(f"WHEN {quote_literal(step)} THEN {_get_field(outer, step)}" for step in steps)
        return f"CASE {key} {cases} END"

    def has_slot(self, outer: str, key: str) -> str:
        return f"{outer} IS NOT NULL"

    def set_slot(self, outer: str, key: str, steps: Sequence[str], value: str) -> str:
        fields = {name: _get_field(outer, name) for name in self._types}
        updated = {step: f"IF({key} = {quote_literal(step)}, {value}, {fields[step]})" for step in steps}
        return format_struct(fields | updated)

    def remove_slot(self, outer: str, key: str, steps: Sequence[str]) -> str:
        return self.set_slot(outer, key, steps, "NULL")

    def is_empty(self, outer: str) -> str:
        is_set = format_array(f"{_get_field(outer, name)} IS NOT NULL" for name in self._content_fields)
        return f"NOT array_contains({is_set}, true)"


class _Map(_Container):
    def __init__(self, map_type: MapType) -> None:
        super().__init__()
        self._value_type = map_type.valueType

    def get_inner_type(self, step: str) -> DataType:
        return self._value_type

    def get_slot(self, outer: str, key: str, steps: Sequence[str]) -> str:
        return f"try_element_at({outer}, {key})"

    def has_slot(self, outer: str, key: str) -> str:
        return f"array_contains(map_keys({outer}), {key}) <=> true"

    def set_slot(self, outer: str, key: str, steps: Sequence[str], value: str) -> str:
        replaced = f"transform_values({outer}, (_key, _old) -> IF(_key = {key}, {value}, _old))"
        entry = f"map({key}, {value})"
        return f"IF({self.has_slot(outer, key)}, {replaced}, coalesce(map_concat({outer}, {entry}), {entry}))"

    def remove_slot(self, outer: str, key: str, steps: Sequence[str]) -> str:
        return f"map_filter({outer}, (_key, _old) -> _key != {key})"


class _EntryArray(_Container):
    """An array of structs. A key selects the first entry of that name."""

    def __init__(self, entry_type: StructType) -> None:
        super().__init__()
        self._entry_type = entry_type
        self.name_field = next(name for name in entry_type.names if name.lower() in ENTRY_NAME_FIELDS)

    def get_inner_type(self, step: str) -> DataType:
        return self._entry_type

    def get_slot(self, outer: str, key: str, steps: Sequence[str]) -> str:
        return f"get({outer}, {self._find_index(outer, key)})"

    def has_slot(self, outer: str, key: str) -> str:
        return f"({self._find_index(outer, key)} >= 0) <=> true"

    def set_slot(self, outer: str, key: str, steps: Sequence[str], value: str) -> str:
        entry = format_struct(
            {name: _get_field(value, name) for name in self._entry_type.names} | {self.name_field: key}
        )
        replaced = f"transform({outer}, (_old, _index) -> IF(_index = {self._find_index(outer, key)}, {entry}, _old))"
        appended = f"coalesce(concat({outer}, array({entry})), array({entry}))"
        return f"IF({self.has_slot(outer, key)}, {replaced}, {appended})"

    def remove_slot(self, outer: str, key: str, steps: Sequence[str]) -> str:
        return f"filter({outer}, (_old, _index) -> _index != {self._find_index(outer, key)})"

    def _find_index(self, outer: str, key: str) -> str:
        return f"int(array_position({_get_field(outer, self.name_field)}, {key}) - 1)"


def _create_container(data_type: DataType, parent: _Container) -> _Container:
    if isinstance(data_type, StructType):
        return _Struct(data_type, parent.name_field if isinstance(parent, _EntryArray) else None)
    if isinstance(data_type, MapType):
        return _Map(data_type)
    assert isinstance(data_type, ArrayType) and isinstance(data_type.elementType, StructType)
    return _EntryArray(data_type.elementType)


class _Level(NamedTuple):
    container: _Container
    sql: str  # of the container's value in a row
    step: str


class NestedColumns:
    """The containers on the paths of one table's cells."""

    def __init__(self, schema: StructType) -> None:
        self._root = _Struct(schema, None)
        self._type_ids: dict[DataType, int] = {}
        self._type_ids_by_address: dict[int, int] = {}

    def format_depth(self, path: ColumnPath | None) -> str:
        terms = (
            f"int({level.sql} IS NOT NULL) + int({level.container.has_slot(level.sql, quote_literal(level.step))})"
            for level in self._list_levels(path)
        )
        return " + ".join(terms) or "0"

    def format_unreachable(self, *paths: ColumnPath | None) -> str:
        """Return SQL for whether a struct is null that cannot be created, since another of its fields is NOT NULL."""
        levels = (level for path in paths for level in self._list_levels(path))
        terms = (f"{level.sql} IS NULL" for level in levels if level.container.has_required_sibling(level.step))
        return " OR ".join(terms) or "false"

    def get_signature(self, path: ColumnPath) -> tuple[int, ...]:
        """Paths in one top-level column that have the same signature can share an update expression."""
        inner_types = (level.container.get_inner_type(level.step) for level in self._list_levels(path))
        return tuple(map(self._get_type_id, inner_types))

    def format_update(self, outer: str, paths: Sequence[ColumnPath], path_index: str, value: str, depth: str) -> str:
        """Return SQL for the top-level value `outer`, with `value` at `paths[path_index]`.

        `paths` have one signature. Slots and containers past `depth` that this leaves empty are removed.
        """
        containers = [level.container for level in self._list_levels(paths[0])]

        def format_level(outer: str, level: int) -> str:
            if level == len(containers):
                return value
            container, keys = containers[level], [path.steps[level + 1] for path in paths]
            steps, remaining_depth = list(dict.fromkeys(keys)), f"{depth} - {2 * level}"
            key, old, new, result = (f"_latexspark_{name}_{level}" for name in ("key", "old", "new", "result"))
            inner = format_level(old, level + 1)
            if level + 1 < len(containers):
                inner = _bind(old, container.get_slot(outer, key, steps), inner)
            removed, updated = container.remove_slot(outer, key, steps), container.set_slot(outer, key, steps, new)
            changed = _bind(new, inner, f"IF({new} IS NULL AND {remaining_depth} < 2, {removed}, {updated})")
            pruned = f"IF({remaining_depth} <= 0 AND {container.is_empty(result)}, NULL, {result})"
            key_sql = f"get({format_array(map(quote_literal, keys))}, {path_index})"
            return _bind(key, key_sql, _bind(result, changed, pruned))

        return format_level(outer, 0)

    def _list_levels(self, path: ColumnPath | None) -> Iterator[_Level]:
        if path and len(path.steps) > 1:
            container: _Container = self._root
            sql = quote_identifier(path.steps[0])
            for parent_step, step in zip(path.steps, path.steps[1:], strict=False):
                container = container.get_child(parent_step)
                yield _Level(container, sql, step)
                sql = container.get_slot(sql, quote_literal(step), [step])

    def _get_type_id(self, data_type: DataType) -> int:
        """Hashing a type takes time in its size, so each type object of the schema is hashed once."""
        if id(data_type) not in self._type_ids_by_address:
            self._type_ids_by_address[id(data_type)] = self._type_ids.setdefault(data_type, len(self._type_ids))
        return self._type_ids_by_address[id(data_type)]


def _get_field(struct_sql: str, name: str) -> str:
    return f"{struct_sql}[{quote_literal(name)}]"


def _bind(variable: str, value_sql: str, body_sql: str) -> str:
    """Name a value, since repeating it would multiply the expression's size at every level."""
    return f"transform(array({value_sql}), {variable} -> {body_sql})[0]"
