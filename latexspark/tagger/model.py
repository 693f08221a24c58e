"""A trained tagger, as arrays. torch takes seconds and 0.5 GB to import, so it is imported at the first query."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from latexspark.arrays.types import BoolArray, FloatArray
from latexspark.tagger.architecture import BILSTM, Architecture
from latexspark.tagger.inputs import Segments

if TYPE_CHECKING:
    from latexspark.tagger.network import Network

_BILSTM_BATCH_SIZE, _TRANSFORMER_BATCH_SIZE = 512, 64


@dataclass(frozen=True, kw_only=True)
class Tagger:
    architecture: Architecture
    arrays: Mapping[str, np.ndarray]  # under their stored keys

    @property
    def needs_surface_forms(self) -> bool:
        return self.architecture.encoder != BILSTM

    @cached_property
    def network(self) -> "Network":
        from latexspark.tagger.network import deserialize_network

        return deserialize_network(self.architecture, self.arrays)

    def compute_posteriors(self, segments: Segments, query_mask: BoolArray | None = None) -> FloatArray:
        """Return `MultiHeadCrf.compute_posteriors` as (position_count, 3), with 0 outside `query_mask`."""
        posteriors = np.zeros((len(segments.emission_features), 3), np.float32)
        query_mask = np.ones(len(segments.queries), bool) if query_mask is None else query_mask
        batch_size = _TRANSFORMER_BATCH_SIZE if self.needs_surface_forms else _BILSTM_BATCH_SIZE
        for batch in segments.iterate_batches(query_mask, batch_size):
            position_mask = batch.position_mask
            posteriors[batch.position_index[position_mask]] = self.network.compute_posteriors(batch)[position_mask]
        return posteriors
