"""Removes the credentials of storage URIs from text that is stored, logged or raised."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, unquote

MASK = "***"
MIN_REGISTERED_LENGTH = 6  # masking a shorter string everywhere would garble unrelated words

_URI_CHARACTER = r"[^\s\"`<>]"
_NAME_CHARACTER = r"[^\s/:@\"`]"
# An unescaped secret key may contain `/` and `@`. After `host:port/` an `@` is in the path, but S3 has no port.
_USER_AND_PASSWORD = re.compile(
    rf"(?:(?<=s3://|3a://|3n://){_NAME_CHARACTER}*:|(?<=://){_NAME_CHARACTER}*:(?!\d{{1,5}}/))({_URI_CHARACTER}*)(?=@)"
)
# Azure's `container@account` is an address.
_ACCESS_TOKEN = re.compile(rf"(?i)(?<=://)(?<!abfs://)(?<!abfss://)(?<!wasb://)(?<!wasbs://)({_NAME_CHARACTER}+)(?=@)")
# Hadoop escapes the `?`. One that no `name=` follows is a glob wildcard.
_QUERY = re.compile(
    rf"(:/{_URI_CHARACTER}*?(?:\?|%3[Ff]))([\w.-]+(?:=|%3[Dd]){_URI_CHARACTER}*?)(?=[.,:;')]*(?!{_URI_CHARACTER}))"
)
_SECRET_PARAMETER = re.compile(r"(?i)(?:sig|key|token|secret|passw|pwd|credential|auth)[\w-]*=([^&;]+)")

_registered_secrets: set[str] = set()


def register_secrets(location: str) -> None:
    """Mask the credentials of `location` from now on, even where an error quotes them outside a URI."""
    secrets = [*_USER_AND_PASSWORD.findall(location), *_ACCESS_TOKEN.findall(location)]
    secrets += _SECRET_PARAMETER.findall(location.partition("?")[2])
    for secret in secrets:
        # A URI parser ends the authority at the first `/`, and may then report only that fragment.
        spellings = {secret, unquote(secret), quote(secret), quote(secret, safe=""), *secret.split("/")}
        _registered_secrets.update(spelling for spelling in spellings if len(spelling) >= MIN_REGISTERED_LENGTH)


def redact_secrets(text: str) -> str:
    """Return `text` with `MASK` in place of each URI's user info and query, and of each registered secret."""
    text = _QUERY.sub(rf"\1{MASK}", _ACCESS_TOKEN.sub(MASK, _USER_AND_PASSWORD.sub(MASK, text)))
    for secret in sorted(_registered_secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


@contextmanager
def redact_exceptions() -> Iterator[None]:
    """Keep secrets out of the traceback of any exception. One that contains none propagates unchanged."""
    try:
        yield
    except Exception as error:
        if not _contains_secret("".join(traceback.format_exception(error))):
            raise
        message = "".join(traceback.format_exception_only(error)).strip()
        if not _contains_secret(message):  # only a chained exception does
            raise error from None
        # Spark's exceptions compute their message from a JVM object, so they cannot be edited.
        raise RuntimeError(redact_secrets(message)).with_traceback(error.__traceback__) from None


def _contains_secret(text: str) -> bool:
    return redact_secrets(text) != text
