"""The tagger's inputs: segments of tokens, and the heads that are queried for each segment.

A position is one token of one query. Emission features, tags and posteriors have a row for each position.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.hashing import combine_hashes
from latexspark.arrays.ragged import concatenate_ranges, group_rows
from latexspark.arrays.types import BoolArray, FloatArray, HashArray, IntArray, ObjectArray
from latexspark.text.tokens import Tokens

MAX_TOKEN_CHARACTERS = 12
CHARACTER_ID_COUNT = 256
FEATURE_ID_COUNT = 1 << 12
_PADDING_MULTIPLE = 8


def compute_feature_ids(hashes: HashArray) -> IntArray:
    """Return a row of the feature embedding for each hash. Hash 0 and row 0 mean no feature."""
    return np.where(hashes == 0, 0, 1 + combine_hashes(hashes, 0) % np.uint64(FEATURE_ID_COUNT - 1)).astype(np.int16)


@dataclass(frozen=True, kw_only=True)
class TokenInputs(ColumnarTable):
    """The tokens of all segments, concatenated."""

    token_hash: HashArray
    character_ids: IntArray  # shape (token_count, MAX_TOKEN_CHARACTERS)
    token_feature_ids: IntArray  # shape (token_count, any); for example the magnitude and unit of a number
    sparse_features: HashArray  # shape (token_count, any); each head has a weight for each hash
    surface_form: ObjectArray  # None unless the encoder needs strings


def build_token_inputs(
    tokens: Tokens,
    token_index: IntArray,
    token_features: HashArray,
    sparse_features: HashArray,
    *,
    include_surface_forms: bool,
) -> TokenInputs:
    """Return the inputs for the tokens at `token_index`. Both feature arrays have a row for each of them."""
    start, end = tokens.start[token_index], tokens.end[token_index]
    offsets = np.minimum(start[:, None] + np.arange(MAX_TOKEN_CHARACTERS), end[:, None])
    character_ids = (offsets < end[:, None]) * (1 + tokens.fold_characters(offsets) % (CHARACTER_ID_COUNT - 1))
    surface_forms = tokens.get_surface_forms(start, end) if include_surface_forms else [None] * len(token_index)
    return TokenInputs(
        token_hash=tokens.token_hash[token_index],
        character_ids=character_ids.astype(np.uint8),
        token_feature_ids=compute_feature_ids(np.column_stack([tokens.compute_shapes(token_index), token_features])),
        sparse_features=sparse_features,
        surface_form=np.array(surface_forms, object),
    )


@dataclass(frozen=True, kw_only=True)
class HeadQueries(ColumnarTable):
    """One row for each pair of a segment and a head to evaluate, ordered by segment. Other heads are masked."""

    segment_index: IntArray
    head_index: IntArray


@dataclass(frozen=True, kw_only=True)
class Targets:
    tags: IntArray  # shape (position_count,)
    label_confidence: FloatArray  # shape (query_count,); the probability that the tags are correct; 0 masks the query
    is_held_out: BoolArray  # shape (query_count,)


@dataclass(frozen=True, kw_only=True)
class Segments:
    length: IntArray  # shape (segment_count,)
    segment_feature_ids: IntArray  # shape (segment_count, any); features of the whole product
    tokens: TokenInputs
    queries: HeadQueries
    emission_features: FloatArray  # shape (position_count, any); added linearly to the emission scores

    @property
    def query_length(self) -> IntArray:
        return self.length[self.queries.segment_index]

    @property
    def query_start(self) -> IntArray:
        """The first position of each query."""
        return np.cumsum(self.query_length) - self.query_length

    def find_query_indices(self, position_index: IntArray) -> IntArray:
        return np.searchsorted(self.query_start, position_index, side="right") - 1

    def iterate_batches(
        self, query_mask: BoolArray, batch_size: int, random: np.random.Generator | None = None
    ) -> Iterator["SegmentBatch"]:
        """Yield the queries in `query_mask`, in batches of `batch_size` segments, shuffled if `random` is given.

        A segment's padding depends only on its own length, so its result is the same in any batch.
        """
        token_start, query_start = np.cumsum(self.length) - self.length, self.query_start
        queries = np.flatnonzero(query_mask)
        groups = group_rows(self.queries.segment_index[queries])
        segments, query_counts = (
            self.queries.segment_index[queries][groups.start_index],
            np.bincount(groups.group_index),
        )
        padded_length = -(-self.length[segments] // _PADDING_MULTIPLE) * _PADDING_MULTIPLE
        order = np.arange(len(segments)) if random is None else random.permutation(len(segments))
        buckets = (order[padded_length[order] == length] for length in np.unique(padded_length))
        batches = [rows[start : start + batch_size] for rows in buckets for start in range(0, len(rows), batch_size)]
        for batch_index in range(len(batches)) if random is None else random.permutation(len(batches)):
            rows = batches[batch_index]
            segment_index, offsets = segments[rows], np.arange(padded_length[rows[0]])
            query_index = queries[concatenate_ranges(groups.start_index[rows], query_counts[rows])]
            segment_row = np.repeat(np.arange(len(rows)), query_counts[rows])
            token_mask = offsets < self.length[segment_index, None]
            yield SegmentBatch(
                source=self,
                segment_index=segment_index,
                token_index=np.where(token_mask, token_start[segment_index, None] + offsets, 0),
                token_mask=token_mask,
                query_index=query_index,
                segment_row=segment_row,
                position_index=np.where(token_mask[segment_row], query_start[query_index, None] + offsets, 0),
            )


def concatenate_segments(parts: Sequence[Segments]) -> Segments:
    offsets = np.cumsum([0, *(len(part.length) for part in parts)])
    queries = [
        replace(part.queries, segment_index=part.queries.segment_index + offset)
        for part, offset in zip(parts, offsets, strict=False)
    ]
    return Segments(
        length=np.concatenate([part.length for part in parts]),
        segment_feature_ids=np.concatenate([part.segment_feature_ids for part in parts]),
        tokens=TokenInputs.concatenate_tables([part.tokens for part in parts]),
        queries=HeadQueries.concatenate_tables(queries),
        emission_features=np.concatenate([part.emission_features for part in parts]),
    )


@dataclass(frozen=True, kw_only=True)
class SegmentBatch:
    """Indices into `source`, padded to one length."""

    source: Segments
    segment_index: IntArray  # shape (segment_count,)
    token_index: IntArray  # shape (segment_count, padded_length)
    token_mask: BoolArray  # shape (segment_count, padded_length); False for padding
    query_index: IntArray  # shape (query_count,)
    segment_row: IntArray  # shape (query_count,); the row of each query's segment in this batch
    position_index: IntArray  # shape (query_count, padded_length)

    @property
    def position_mask(self) -> BoolArray:
        return self.token_mask[self.segment_row]
