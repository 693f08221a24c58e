import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from latexspark.errors import InputError
from latexspark.storage.lease import LEASE_TIMEOUT_SECONDS, hold_lease


def test_runs_that_start_together_never_overlap(tmp_path):
    def run(_):
        with hold_lease(str(tmp_path)) as check:
            (tmp_path / "inside").touch(exist_ok=False)
            time.sleep(0.02)
            check()
            (tmp_path / "inside").unlink()

    with ThreadPoolExecutor(6) as pool:
        errors = [future.exception() for future in [pool.submit(run, each) for each in range(6)]]
    assert None in errors
    assert all(isinstance(error, InputError | None) for error in errors)
    assert not list(tmp_path.glob("_state/lease/*"))


def test_the_lease_of_a_killed_run_is_waited_out(tmp_path):
    (tmp_path / "_state/lease").mkdir(parents=True)
    left = tmp_path / "_state/lease/killed"
    left.touch()
    os.utime(left, (0, time.time() - LEASE_TIMEOUT_SECONDS + 0.5))
    with hold_lease(str(tmp_path)):
        assert not left.exists()


def test_a_stalled_run_that_lost_its_lease_stops(tmp_path):
    with hold_lease(str(tmp_path)) as check:
        os.utime(*tmp_path.glob("_state/lease/*"), (0, 0))
        with hold_lease(str(tmp_path)), pytest.raises(InputError, match="took over"):
            check()


def test_renewal_updates_the_file_in_place(tmp_path, monkeypatch):
    """HDFS renames over a file by deleting it first, and another run could acquire the lease in between."""
    monkeypatch.setattr("latexspark.storage.lease._RENEWAL_INTERVAL_SECONDS", 0.01)
    with hold_lease(str(tmp_path)):
        (lease_path,) = tmp_path.glob("_state/lease/*")
        with lease_path.open() as original_file:
            os.utime(lease_path, (0, 0))
            for _ in range(1000):
                if lease_path.stat().st_mtime:
                    break
                time.sleep(0.01)
            assert os.fstat(original_file.fileno()).st_mtime > 0
