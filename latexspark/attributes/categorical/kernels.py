"""The loops of the whole-text classifier. A sparse matrix is passed as its CSR arrays: (indptr, indices, data)."""

import numpy as np

from latexspark.arrays.kernels import compile_helper, compile_kernel
from latexspark.arrays.types import BoolArray, FloatArray, IntArray

CsrArrays = tuple[IntArray, IntArray, FloatArray]


@compile_kernel
def collect_features(
    ngram_index: IntArray,
    text_ranges: IntArray,
    text_offsets: IntArray,
    category_index: IntArray,
    idf_weights: FloatArray,
    min_norm: float,
    last_product: IntArray,
    matrix: CsrArrays,
    source_index: IntArray,
) -> None:
    """Write a row of distinct, normalized IDF weights for each product into `matrix`.

    `ngram_index`, of shape (order_count, term_count), has vocabulary indices or -1. `text_ranges` has the first and the
    end term of each text, and `text_offsets` each product's first text. N-gram `i` is feature `2 * i`, and in a
    product's first text also `2 * i + 1`. `source_index` gets each entry's index in the flattened `ngram_index`, or -1.
    """
    indptr, indices, data = matrix
    order_count, term_count = ngram_index.shape
    count = 0
    for product in range(len(text_offsets) - 1):
        for text in range(text_offsets[product], text_offsets[product + 1]):
            for order in range(order_count):
                for term in range(text_ranges[text, 0], text_ranges[text, 1]):
                    ngram = ngram_index[order, term]
                    if ngram >= 0 and last_product[ngram] != product:
                        last_product[ngram] = product
                        for feature in range(2 * ngram, 2 * ngram + 1 + (text == text_offsets[product])):
                            indices[count], source_index[count] = feature, order * term_count + term
                            count += idf_weights[feature] > 0
        if category_index[product] >= 0:
            indices[count], source_index[count] = 2 * category_index[product], -1
            count += 1
        squared_norm = 0.0
        for entry in range(indptr[product], count):
            squared_norm += idf_weights[indices[entry]] ** 2
        scale = 1 / max(np.sqrt(squared_norm), min_norm)
        for entry in range(indptr[product], count):
            data[entry] = idf_weights[indices[entry]] * scale
        indptr[product + 1] = count


@compile_kernel
def run_coordinate_descent(
    matrix: CsrArrays,
    is_positive: BoolArray,
    row_order: IntArray,
    offsets: FloatArray,
    cost: float,
    weights: FloatArray,
    duals: FloatArray,
    steps: FloatArray,
    updated_columns: IntArray,
) -> None:
    """Update the one-vs-rest `weights` for the squared hinge loss, by dual coordinate descent (Hsieh et al. 2008).

    A row's scores are `matrix[row] @ weights + offsets`. `steps` and `updated_columns` are scratch, one entry a column.
    """
    indptr, indices, data = matrix
    column_count, ridge = len(steps), 0.5 / cost
    for row in row_order:
        curvature = ridge
        for column in range(column_count):
            steps[column] = offsets[column]
        for entry in range(indptr[row], indptr[row + 1]):
            feature, value = indices[entry], data[entry]
            curvature += value * value
            for column in range(column_count):
                steps[column] += value * weights[feature, column]
        updated_count = 0
        for column in range(column_count):
            sign, dual = 2.0 * is_positive[row, column] - 1, duals[row, column]
            duals[row, column] = max(dual - (sign * steps[column] - 1 + ridge * dual) / curvature, 0)
            steps[column] = sign * (duals[row, column] - dual)
            updated_columns[updated_count] = column
            updated_count += steps[column] != 0
        for entry in range(indptr[row], indptr[row + 1]):
            feature, value = indices[entry], data[entry]
            for position in range(updated_count):
                weights[feature, updated_columns[position]] += value * steps[updated_columns[position]]


@compile_kernel
def multiply_matrices(matrix: CsrArrays, weights: CsrArrays, dense_weights: FloatArray, product: FloatArray) -> None:
    """Add `matrix @ weights` to the dense `product`. `dense_weights` repeats the first rows of `weights`."""
    indptr, indices, data = matrix
    weight_indptr, weight_indices, weight_data = weights
    for row in range(len(product)):
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            feature, value = np.uint32(indices[entry]), data[entry]
            if feature < len(dense_weights):
                for column in range(product.shape[1]):
                    product[row, column] += value * dense_weights[feature, column]
                continue
            for position in range(np.uint64(weight_indptr[feature]), np.uint64(weight_indptr[feature + 1])):
                product[row, np.uint32(weight_indices[position])] += value * weight_data[position]


@compile_kernel
def find_top_columns(scores: FloatArray, ranges: IntArray, top_columns: IntArray, top_scores: FloatArray) -> None:
    """For each (row, first column, end column) of `ranges`, write the columns with the highest `scores`, best first."""
    for index in range(len(ranges)):
        for column in range(ranges[index, 1], ranges[index, 2]):
            _insert_sorted(top_columns, top_scores, index, column, scores[ranges[index, 0], column])


@compile_kernel
def find_top_entries(
    matrix: CsrArrays,
    weights: CsrArrays,
    dense_weights: FloatArray,
    row_index: IntArray,
    column_index: IntArray,
    top_entries: IntArray,
    top_scores: FloatArray,
) -> None:
    """For each row and column, write the entries of `matrix` that add most to `(matrix @ weights)[row, column]`."""
    indptr, indices, data = matrix
    weight_indptr, weight_indices, weight_data = weights
    for index in range(len(row_index)):
        for entry in range(indptr[row_index[index]], indptr[row_index[index] + 1]):
            feature, column = indices[entry], column_index[index]
            if feature < len(dense_weights):
                _insert_sorted(top_entries, top_scores, index, entry, data[entry] * dense_weights[feature, column])
                continue
            for position in range(weight_indptr[feature], weight_indptr[feature + 1]):
                if weight_indices[position] == column:
                    _insert_sorted(top_entries, top_scores, index, entry, data[entry] * weight_data[position])


@compile_helper
def _insert_sorted(items: IntArray, scores: FloatArray, row: int, item: int, score: float) -> None:
    """Insert `item` into a row that is sorted by descending `scores`, unless all of them are at least `score`."""
    rank = items.shape[1] - 1
    if score > scores[row, rank]:
        while rank > 0 and score > scores[row, rank - 1]:
            items[row, rank], scores[row, rank] = items[row, rank - 1], scores[row, rank - 1]
            rank -= 1
        items[row, rank], scores[row, rank] = item, score
