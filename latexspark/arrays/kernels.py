"""The kernel compiler, and compiled hash table lookups.

Kernels allocate nothing: the caller passes the output arrays. This keeps compilation short, and every worker that has
no writable cache directory must compile.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

from latexspark.arrays.types import HashArray, IntArray

# Both constants are part of the model format and must not change.
HASH_BASE = np.uint64(0x9E3779B97F4A7C15)
MIX_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

Function = TypeVar("Function", bound=Callable)


def compile_kernel(function: Function) -> Function:
    """Compile `function` at its first call, without reference counting or bounds checks."""
    kernel = numba.njit(function, nogil=True, **_OPTIONS)
    if Path(function.__code__.co_filename).is_file():  # for a zip, numba fails only later, when it saves the code
        with suppress(RuntimeError):  # no cache directory is writable
            kernel.enable_caching()
    return cast(Function, kernel)


def compile_helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(function, forceinline=True, **options))


@compile_helper
def combine_hash_pair(left: np.uint64, right: np.uint64) -> np.uint64:
    mixed = (left * HASH_BASE + right) * MIX_MULTIPLIER
    return mixed ^ (mixed >> np.uint64(31))


@compile_helper
def probe_table(slots: IntArray, keys: HashArray, shift: np.uint64, query_hash: np.uint64) -> np.uint64:
    """Return the index of `query_hash` in the `keys` of a `HashIndex`, or the last index if it is absent.

    Hits and misses take the same branch, and only the rare collisions take another.
    """
    slot, absent = (query_hash * HASH_BASE) >> shift, np.uint64(len(keys) - 1)
    index = np.uint64(slots[slot])
    while min(index ^ absent, keys[index] ^ query_hash):
        slot += np.uint64(1)
        index = np.uint64(slots[slot])
    return index


@compile_kernel
def look_up_values(
    slots: IntArray, keys: HashArray, shift: np.uint64, values: IntArray, query_hashes: HashArray, results: IntArray
) -> None:
    for row in range(len(query_hashes)):
        results[row] = values[probe_table(slots, keys, shift, query_hashes[row])]
