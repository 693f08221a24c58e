from concurrent.futures import ThreadPoolExecutor

import numpy as np

from latexspark.arrays.hashing import HashIndex, combine_hashes, pack_index_pairs, unpack_index_pairs


def test_repeated_hash_maps_to_its_first_index_and_unknown_hash_to_minus_one():
    index = HashIndex(np.array([7, 2**64 - 1, 7, 0], np.uint64))
    assert index.find_indices(np.array([[0, 7], [5, 2**64 - 1]], np.uint64)).tolist() == [[3, 0], [-1, 1]]


def test_empty_index_finds_nothing():
    assert HashIndex(np.zeros(0, np.uint64)).find_indices(np.array([0, 1], np.uint64)).tolist() == [-1, -1]


def test_threads_can_share_a_new_index():
    hashes = np.random.default_rng(0).integers(1 << 62, size=300_000, dtype=np.uint64)
    with ThreadPoolExecutor(8) as pool:
        indices = list(pool.map(HashIndex(hashes).find_indices, [hashes[:5_000]] * 8))
    assert (np.array(indices) == np.arange(5_000)).all()


def test_combined_hashes_keep_their_stored_values():
    assert combine_hashes(np.array([1, -3]), np.array([2, 1])).tolist() == [6135205193053732514, 4322349669417594125]


def test_packed_pairs_round_trip_and_sort_like_pairs():
    major, minor = np.array([2, 0, 2**31 - 1, 2], np.int32), np.array([5, 2**31 - 1, 0, 4])
    packed = pack_index_pairs(major, minor)
    assert np.array_equal(unpack_index_pairs(packed), (major, minor))
    assert packed.argsort().tolist() == [1, 3, 0, 2]
