"""Interprets Spark's and Delta's exceptions. In Python these have no specific classes, so their text is matched."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from latexspark.errors import InputError


def summarize_error(error: Exception) -> str:
    """Return the sentence in which Spark states the cause, without its plan and stack trace."""
    text = str(error)
    causes = re.findall(r"^Caused by: [\w.$]+: (.+)", text, re.MULTILINE)
    condition_messages = re.findall(r"\[[A-Z_.]{8,}\] (.+)", text)
    cause = (causes or condition_messages[:1] or text.strip().splitlines()[:2] or [repr(error)])[-1]
    return re.split(r" ?SQLSTATE|; line \d", cause)[0].strip()


@contextmanager
def reraise_input_errors() -> Iterator[None]:
    """Raise a worker's InputError as one. Spark returns it as text inside its own exception."""
    try:
        yield
    except Exception as error:
        if match := re.search(r"^latexspark\.errors\.InputError: (.+)", str(error), re.MULTILINE):
            raise InputError(match[1]) from None
        raise


def is_write_conflict(error: Exception) -> bool:
    return _matches(
        error, r"DELTA_(CONCURRENT|METADATA_CHANGED|PROTOCOL_CHANGED|MULTIPLE_SOURCE_ROW)|io\.delta\.exceptions\."
    )


def is_constraint_violation(error: Exception) -> bool:
    return _matches(
        error, r"\[DELTA_(VIOLATE_CONSTRAINT|NOT_NULL|MISSING_NOT_NULL|EXCEED_CHAR|CANNOT_MODIFY_APPEND_ONLY)"
    )


def is_delta_missing(error: Exception) -> bool:
    return _matches(error, "DATA_SOURCE_NOT_FOUND|DELTA_CONFIGURE_SPARK_SESSION")


def is_data_exception(error: Exception) -> bool:
    """Return whether an expression failed on a value, as a cast does."""
    return _matches(error, "SQLSTATE: 22")


def is_disk_full(error: Exception) -> bool:
    return _matches(error, "No space left on device")


def find_missing_connector(error: Exception) -> str | None:
    """Return Hadoop's message if it has no file system for a URI's scheme."""
    match = re.search(r'No FileSystem for scheme "\w+"|Class \S+FileSystem not found', str(error))
    return match[0] if match else None


def _matches(error: Exception, pattern: str) -> bool:
    return bool(re.search(pattern, str(error)))
