#!/usr/bin/env bash
# Runs one of jobs/ on a cluster: ./spark-submit.sh JOB CONFIG -o OUT [-- spark-submit options]
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
[[ ! -d $root/.venv && -z ${VIRTUAL_ENV:-} ]] || PATH=${VIRTUAL_ENV:-$root/.venv}/bin:$PATH

# Not through PYTHONPATH, which Spark would pass on to the executors.
exec python3 -c '
import runpy, sys
sys.path[0] = sys.argv[1]
runpy.run_module("latexspark.spark.runtime.submit", run_name="__main__")
' "$root" "$@"
