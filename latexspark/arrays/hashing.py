"""64-bit hashes: combination and lookup."""

import numpy as np

from latexspark.arrays.kernels import HASH_BASE, MIX_MULTIPLIER, look_up_values
from latexspark.arrays.types import HashArray, IntArray

# A collision costs a mispredicted branch, so small tables are sparse.
_SLOTS_PER_HASH, _MIN_SLOT_COUNT, _MAX_SPARE_SLOTS = 8, 1 << 12, 1 << 19


def combine_hashes(left: np.ndarray, right: np.ndarray | int) -> HashArray:
    """Return a well-distributed hash of each ordered pair of hashes or small integers."""
    linear = left.astype(np.uint64, copy=False) * HASH_BASE + np.asarray(right).astype(np.uint64, copy=False)
    mixed = linear * MIX_MULTIPLIER
    return mixed ^ (mixed >> np.uint64(31))


def pack_index_pairs(major: IntArray, minor: IntArray) -> IntArray:
    """Return one integer for each pair of indices below 2**31, in the sort order of the pairs."""
    return major.astype(np.int64, copy=False) << 32 | minor


def unpack_index_pairs(packed: IntArray) -> tuple[IntArray, IntArray]:
    """Return the `major` and `minor` indices that `pack_index_pairs` packed."""
    return packed >> 32, packed & 0xFFFFFFFF


class HashIndex:
    """A read-only map from each of `hashes` to the index of its first occurrence, with linear probing."""

    def __init__(self, hashes: HashArray) -> None:
        keys = np.append(hashes.astype(np.uint64, copy=False), np.uint64(0))  # an empty slot refers to the last key
        distinct_hashes, first_index = np.unique(keys[:-1], return_index=True)
        slot_count = np.clip(
            len(first_index) * _SLOTS_PER_HASH, _MIN_SLOT_COUNT, len(first_index) * 2 + _MAX_SPARE_SLOTS
        )
        bit_count = int(slot_count).bit_length()
        shift = np.uint64(64 - bit_count)
        home_slot = (distinct_hashes * HASH_BASE >> shift).astype(np.int64)
        order, rank = np.argsort(home_slot), np.arange(len(home_slot))
        slot = np.maximum.accumulate(home_slot[order] - rank) + rank  # the first free slot from each home slot on
        # Probes do not wrap around, so the last slot is empty.
        slots = np.full(max(1 << bit_count, int(slot.max(initial=0)) + 1) + 1, len(hashes), np.uint32)
        slots[slot] = first_index[order]
        self.table = slots, keys, shift  # the arguments of `probe_table`
        self.indices = np.append(np.arange(len(hashes)), -1)

    def find_indices(self, query_hashes: HashArray) -> IntArray:
        """Return the index of each of `query_hashes`, or -1 for an unknown hash, in the same shape."""
        return self.find_values(self.indices, query_hashes)

    def find_values(self, values: IntArray, query_hashes: HashArray) -> IntArray:
        """Return `values[self.find_indices(query_hashes)]`, in one pass. `values` has an extra last entry."""
        results = np.empty(query_hashes.shape, np.int64)
        look_up_values(*self.table, values, query_hashes.astype(np.uint64, copy=False).ravel(), results.ravel())
        return results
