"""The default model of text attributes: a proposer of spans and their scorer. It needs no neural network."""

from dataclasses import dataclass

from latexspark.arrays.types import BoolArray
from latexspark.attributes.scope import Scope
from latexspark.attributes.text.candidates import CandidateFinder
from latexspark.attributes.text.known_values import KnownValues
from latexspark.attributes.text.scorer import SpanScorer
from latexspark.attributes.text.selection import ScoredSpans, compute_span_probabilities
from latexspark.attributes.text.span_features import compute_span_features
from latexspark.attributes.text.token_features import compute_token_features
from latexspark.attributes.text.vocabulary import Vocabulary
from latexspark.catalog.batch import ProductBatch


@dataclass(frozen=True, kw_only=True)
class SpanModel:
    vocabulary: Vocabulary
    finder: CandidateFinder
    scorer: SpanScorer
    scope: Scope

    def score_spans(self, batch: ProductBatch, attribute_mask: BoolArray, allowed_phrases: KnownValues) -> ScoredSpans:
        """Attributes compete for a span, so only those that the product's category has are searched for."""
        token_features = compute_token_features(batch, self.vocabulary)
        attribute_mask = attribute_mask & self.scope.compute_mask(batch.category_hash)
        candidates = self.finder.find_candidates(batch, token_features, attribute_mask, allowed_phrases)
        features = compute_span_features(batch, token_features, candidates)
        logits = self.scorer.compute_logits(features, candidates.attribute_index)
        return compute_span_probabilities(candidates, candidates.value_hash, logits, self.finder.multiple_mask)
