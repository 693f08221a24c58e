"""Patterns over the tokens around a mention, in which the grammar is written.

A pattern lists tokens in text order: `OF? # +SLASH +NEXT`.

| element | matches |
|---|---|
| `#` | the mention, with its unit; exactly once in a pattern |
| `NEXT` | the first token of the next mention |
| `DASH`, `WORD` | a token that has this `TokenRole` or `TokenKind` |
| `DASH|TO` | either |
| `+DASH`, `~DASH` | the token with no whitespace before it, and with whitespace before it |
| `DASH?`, `DASH*` | at most one, and any number. Matching is greedy from the mention outward, and never backtracks |
"""

from functools import cache

import numpy as np

from latexspark.arrays.types import IntArray
from latexspark.text import kernels
from latexspark.text.function_words import TokenRole
from latexspark.text.tokens import TokenKind

_CLASS_BITS = (
    {name: role.value for name, role in TokenRole.__members__.items()}
    | {kind.name: 1 << (kernels.FIRST_KIND_BIT + kind) for kind in TokenKind}
    | {"NEXT": kernels.IS_NEXT_MENTION, "#": kernels.IS_ADJACENT | kernels.IS_SPACED}
)
_SPACINGS = {"+": kernels.IS_ADJACENT, "~": kernels.IS_SPACED}
_QUANTIFIERS = {"?": kernels.OPTIONAL, "*": kernels.REPEATED}


@cache
def compile_pattern(pattern: str) -> IntArray:
    """Return the steps of `pattern` for `kernels.match_pattern`."""
    elements = pattern.split()
    after_mention = [element.lstrip("+~") for element in elements].index("#") + 1
    forward = [_compile_element(element, 1) for element in elements[after_mention:]]
    backward = [_compile_element(element, -1) for element in reversed(elements[:after_mention])]
    return np.array(forward + backward, np.int64)


def _compile_element(element: str, direction: int) -> tuple[int, int, int, int]:
    classes = 0
    for name in element.lstrip("+~").rstrip("?*").split("|"):
        classes |= _CLASS_BITS[name]
    spacing = _SPACINGS.get(element[0], kernels.IS_ADJACENT | kernels.IS_SPACED)
    return direction, classes, spacing, _QUANTIFIERS.get(element[-1], kernels.ONCE)
