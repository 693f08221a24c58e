"""The exception for invalid user input."""

from collections.abc import Iterable
from difflib import get_close_matches

from latexspark.redaction import redact_secrets


class InputError(ValueError):
    """The config, the catalog or a model is wrong. The message names the cause and the next step."""

    def __init__(self, message: str) -> None:
        super().__init__(redact_secrets(message))


def did_you_mean(name: str, valid: Iterable[str]) -> str:
    """Return a sentence that suggests the name in `valid` nearest to `name`, or else lists some of them."""
    by_folded = {known.casefold(): known for known in valid}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    names = list(by_folded.values())
    return f"Valid names: {', '.join(names[:20])}{', ...' if len(names) > 20 else '.'}"
