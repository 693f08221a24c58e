"""Word vectors in the text format of GloVe and fastText."""

import io
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa

from latexspark.arrays.types import FloatArray, HashArray
from latexspark.errors import InputError
from latexspark.storage.files import open_stream
from latexspark.text.tokens import hash_phrases

_FREQUENT_WORD_COUNT = 30_000
_CHUNK_LINE_COUNT = 10_000


def read_word_vectors(location: str, required_hashes: HashArray) -> tuple[HashArray, FloatArray]:
    """Return the hashes and unit-length vectors of the file's first (most frequent) words and of `required_hashes`."""
    try:
        with io.TextIOWrapper(open_stream(location), "utf-8-sig", newline="\n") as lines:
            # Of words with the same hash, such as "GB" and "gb", the first is kept.
            entries = dict(reversed(list(_parse_entries(lines, np.unique(required_hashes)))))
        vectors = np.array(list(entries.values()), np.float32).reshape(len(entries), -1)
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(
            f"Cannot read word vectors from {location}: {error}. Each line must hold a word and its numbers, in UTF-8."
        ) from None
    return np.array(list(entries), np.uint64), vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def _parse_entries(lines: Iterator[str], required_hashes: HashArray) -> Iterator[tuple[int, FloatArray]]:
    line_count, vector_size = 0, 0
    while chunk := [line.rstrip().partition(" ") for line in islice(lines, _CHUNK_LINE_COUNT)]:
        hashes = hash_phrases([word for word, _, _ in chunk])
        for index in np.flatnonzero(np.isin(hashes, required_hashes) | (line_count < _FREQUENT_WORD_COUNT)):
            numbers = chunk[index][2].split(" ")
            vector_size = vector_size or (len(numbers) if len(numbers) > 1 else 0)  # fastText has a header line
            if len(numbers) == vector_size:  # GloVe has a few words that contain spaces
                yield int(hashes[index]), np.array(numbers, np.float32)
        line_count += len(chunk)
