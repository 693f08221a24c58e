import os
import resource
import signal
import subprocess
import sys
import time

import pytest

from latexspark.errors import InputError
from latexspark.storage.lease import hold_lease
from tests.support.editable_catalog import EditableCatalog

pytestmark = pytest.mark.end_to_end


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
def test_runs_that_are_refused_killed_or_out_of_disk_space_leave_the_tables_intact(spark, tmp_path, model_directory):
    catalog = EditableCatalog(spark, tmp_path, model_directory, count=400)
    catalog.run_backfill()
    results, versions = catalog.read_results(), catalog.read_versions()
    title, catalog.products[0]["title"] = catalog.products[0]["title"], "Kettle, 1.9L"
    catalog.products[1]["weight"] = "heavy"
    del catalog.products[2]

    with hold_lease(str(catalog.output_directory)), pytest.raises(InputError, match="Another run is writing"):
        catalog.run_backfill()
    assert catalog.read_versions() == versions

    # The limit allows the journal's few entries and a row of `runs`, but not the extractions.
    jvm = spark.sparkContext._gateway.proc.pid
    original_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(jvm, resource.RLIMIT_FSIZE, (23_000, original_limit[1]))
    try:
        with pytest.raises(Exception, match="File too large"):
            catalog.run_backfill()
    finally:
        resource.prlimit(jvm, resource.RLIMIT_FSIZE, original_limit)
    assert catalog.read_results() == results
    assert "File too large" in catalog.read_last_run()["error"]

    catalog.products[0]["title"] = title
    catalog.products[3]["title"] = "Blender, 600W"
    kill_after_commit(catalog, "extractions")
    assert catalog.read_versions()["rejects"] == versions["rejects"]

    for file in catalog.output_directory.glob("_state/lease/*"):
        os.utime(file, (0, 0))  # in place of waiting for the lease timeout
    assert catalog.run_backfill()["redone"] == 0
    assert catalog.read_versions()["extractions"] == versions["extractions"] + 1
    assert catalog.read_results() == catalog.compute_full_results() != results


def kill_after_commit(catalog, table):
    commit = catalog.output_directory / table / f"_delta_log/{catalog.read_versions()[table] + 1:020}.json"
    command = [sys.executable, "-m", "latexspark", "backfill", catalog.save_files(), "-o", catalog.output_directory]
    with subprocess.Popen(command, start_new_session=True) as run:
        while not commit.exists():
            assert run.poll() is None
            time.sleep(0.01)
        os.killpg(run.pid, signal.SIGKILL)
