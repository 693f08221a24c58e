"""The compiled loops that all attribute types share."""

import numpy as np

from latexspark.arrays.kernels import combine_hash_pair, compile_kernel, probe_table
from latexspark.arrays.types import FloatArray, HashArray, IntArray


@compile_kernel
def score_familiarity(
    words: tuple[IntArray, HashArray, np.uint64],
    word_counts: FloatArray,
    word_hashes: HashArray,
    product_index: IntArray,
    attribute_index: IntArray,
    product_counts: FloatArray,
    smoothing_counts: FloatArray,
    position_weights: FloatArray,
    title_length: int,
    own_count: int,
    scores: FloatArray,
) -> None:
    """Write the scores of `ProductDistribution` for each pair of a row of `word_hashes` and an attribute."""
    slots, keys, shift = words
    for row in range(len(product_index)):
        attribute, total_weight, unfamiliar_weight, overlap = attribute_index[row], 0.0, 0.0, 0.0
        for position in range(word_hashes.shape[1]):
            word_hash = word_hashes[product_index[row], position]
            if word_hash != 0:
                word = probe_table(slots, keys, shift, combine_hash_pair(word_hash, np.uint64(attribute)))
                count, smoothing = word_counts[word] - own_count, smoothing_counts[attribute]
                total_weight += position_weights[position]
                unfamiliar_weight += position_weights[position] * smoothing / (count + smoothing)
                if position < title_length:
                    overlap += count * count
        # A text without words gives no evidence, and so has full coverage.
        scores[row, 0] = 1 - unfamiliar_weight / max(total_weight, position_weights[-1])
        scores[row, 1] = overlap / max(product_counts[attribute], 1) ** 2
