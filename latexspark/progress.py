"""Progress output and stage timings: a live status line on a terminal, plain lines in a log."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar

from rich.console import Console
from rich.text import Text

from latexspark.redaction import redact_secrets

log = logging.getLogger("latexspark")
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

_stage_seconds: ContextVar[dict[str, float]] = ContextVar("stage_seconds")


def _redact_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact_secrets(record.getMessage()), ()
    return True


log.addFilter(_redact_record)  # on the logger, so that it covers the handlers of library callers too


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage(), style="yellow" if record.levelno >= logging.WARNING else None)


def show_progress() -> None:
    """Print the `latexspark` logger's records. Library callers configure logging themselves."""
    log.handlers = [_ConsoleHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False


@contextmanager
def collect_stage_seconds() -> Iterator[dict[str, float]]:
    """Yield a mapping that receives the duration of each stage that completes within the block."""
    token = _stage_seconds.set({})
    try:
        yield _stage_seconds.get()
    finally:
        _stage_seconds.reset(token)


@contextmanager
def time_stage(name: str) -> Iterator[None]:
    """Log the start and the duration of the stage `name`."""
    start_time = time.perf_counter()
    log.info("%s ...", name)
    is_interactive = console.is_terminal and log.isEnabledFor(logging.INFO)
    with console.status(Text(name)) if is_interactive else nullcontext():
        yield
    seconds = time.perf_counter() - start_time
    _stage_seconds.get({})[name] = round(seconds, 2)
    log.info("%s: done in %.1f s", name, seconds)
