"""The words on one side of each mention."""

from typing import NamedTuple

import numpy as np

from latexspark.arrays.types import HashArray, IntArray
from latexspark.attributes.numeric.kernels import CONTEXT_TOKEN_COUNT, scan_context
from latexspark.text.mentions import ParserContext
from latexspark.text.tokens import TokenKind

LEFT, RIGHT = -1, 1

_NUMERAL_STEM = np.uint64(1)


class TokenContext(NamedTuple):
    """One row for each mention. In each row the nearest token is first."""

    word_token: IntArray  # the words among the nearest `CONTEXT_TOKEN_COUNT` tokens, padded with 0
    word_stem: HashArray  # of those, padded with 0
    clause_word_count: IntArray  # how many of them come before the end of the clause and before another number
    near_roles: IntArray  # the `TokenRole` bits of such words among the nearest `NEAR_TOKEN_COUNT` tokens
    clause_roles: IntArray  # the bits of the whole clause, up to `CLAUSE_TOKEN_COUNT` tokens
    nearest_stems: HashArray  # shape (2, mention_count); of any kind of token, and the same for all numerals

    def select_clause_stems(self, stem_count: int) -> HashArray:
        return self.word_stem[:, :stem_count] * (np.arange(stem_count) < self.clause_word_count[:, None])


def build_token_context(context: ParserContext, edge_token: IntArray, direction: int) -> TokenContext:
    """Return the context beyond `edge_token` in `direction`, which is `LEFT` or `RIGHT`."""
    tokens = context.tokens
    word_token = np.zeros((len(edge_token), CONTEXT_TOKEN_COUNT), np.int64)
    summaries = np.zeros((3, len(edge_token)), np.int64)
    scan_context(tokens.kind, tokens.is_adjacent, context.roles, edge_token, direction, word_token, *summaries)
    nearest_token = edge_token + np.array([[direction], [2 * direction]])
    is_numeral = tokens.kind.take(nearest_token) == TokenKind.NUMERAL.value
    nearest_stems = np.where(is_numeral, _NUMERAL_STEM, tokens.hash_stems(nearest_token))
    clause_word_count, near_roles, clause_roles = summaries
    word_stem = tokens.hash_stems(word_token)
    return TokenContext(word_token, word_stem, clause_word_count, near_roles, clause_roles, nearest_stems)
