"""Allows one run at a time in a directory, on any storage that lists a file as soon as it is written.

A run holds the lease while its file is the only recent one, and renews that file. So a killed run's lease expires.
"""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from uuid import uuid4

from latexspark.errors import InputError
from latexspark.storage.files import delete_file, list_modification_times, location_exists, touch_file
from latexspark.storage.paths import join_location

LEASE_TIMEOUT_SECONDS = 20.0
_RENEWAL_INTERVAL_SECONDS = 2.0


@contextmanager
def hold_lease(directory: str) -> Iterator[Callable[[], None]]:
    """Yield a check to call before each write, since a run that was suspended may have lost its lease."""
    lease_file, is_released = _acquire_lease(directory), Event()

    def renew_lease() -> None:
        while not is_released.wait(_RENEWAL_INTERVAL_SECONDS):
            with suppress(OSError):  # the next renewal may succeed
                if location_exists(lease_file):
                    touch_file(lease_file)

    def check_lease() -> None:
        if not location_exists(lease_file):
            raise InputError(f"Another run took over {directory} while this one was stalled. Run again when it ends.")

    renewal = Thread(target=renew_lease, daemon=True)
    renewal.start()
    try:
        yield check_lease
    finally:
        is_released.set()
        renewal.join()
        delete_file(lease_file)


def _acquire_lease(directory: str) -> str:
    """Return this run's lease file, after waiting for that of a killed run to expire."""
    lease_directory = join_location(directory, "_state", "lease")
    first_seen_times: dict[str, float] = {}
    while True:
        lease_file = join_location(lease_directory, uuid4().hex)
        touch_file(lease_file)
        # All times come from the storage, so clock skew between machines does not matter.
        other_times = list_modification_times(lease_directory)
        now = other_times.pop(lease_file)
        live_times = {file: mtime for file, mtime in other_times.items() if now - mtime < LEASE_TIMEOUT_SECONDS}
        for expired_file in other_times.keys() - live_times.keys():
            delete_file(expired_file)
        if not live_times:
            return lease_file
        delete_file(lease_file)
        if any(first_seen_times.setdefault(file, mtime) != mtime for file, mtime in live_times.items()):
            raise InputError(f"Another run is writing {directory}. Wait for it to end, or choose another OUT.")
        time.sleep(random.uniform(0.2, 1))  # jitter, so that two runs that start together do not collide again
