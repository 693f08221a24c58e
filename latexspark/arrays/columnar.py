"""A table stored as one array for each column."""

from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar, Self, cast, get_args, get_type_hints

import numpy as np


class ColumnarTable:
    """Base class of keyword-only dataclasses whose fields are arrays with the same row count."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __len__(self) -> int:
        return len(getattr(self, next(iter(self.__dataclass_fields__))))

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        """Return the rows that an index array, a mask or a slice selects."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            if len(rows) != len(self):
                raise IndexError(f"The mask has {len(rows)} rows, and the table has {len(self)}.")
            rows = rows.nonzero()[0]  # once, not for each column
        return type(self)(**{name: getattr(self, name)[rows] for name in self.__dataclass_fields__})

    def __setitem__(self, rows: np.ndarray | slice, table: Self) -> None:
        for name in self.__dataclass_fields__:
            getattr(self, name)[rows] = getattr(table, name)

    @classmethod
    def concatenate_tables(cls, tables: Sequence[Self]) -> Self:
        """Return the rows of `tables` in order. With no tables, each column has the dtype of its annotation."""
        names = cls.__dataclass_fields__
        if not tables:
            return cls(**{name: np.zeros(0, _get_dtype(cast(type, cls), name)) for name in names})
        return cls(**{name: np.concatenate([getattr(table, name) for table in tables]) for name in names})


@cache
def _get_dtype(table_class: type, column_name: str) -> type:
    return get_args(get_type_hints(table_class, include_extras=True)[column_name])[1]
