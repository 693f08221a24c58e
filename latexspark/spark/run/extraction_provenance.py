"""What `extractions` was made from: `extract` stores it with the table, and `apply` checks it against the config."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from latexspark.errors import InputError
from latexspark.spark.output.tables import Provenance, TableName
from latexspark.spark.run.context import RunContext
from latexspark.spark.run.run_log import find_last_run

# These keys say where and how a value is written. Each row records its own `unit`.
_NON_RULE_KEYS = {"column", "unit_column", "format", "separator", "unit"}
_JOB_RULE_KEYS = ("min_confidence", "min_precision")  # an attribute's own value overrides these
_MAX_LISTED_ATTRIBUTES = 10


def build_extraction_provenance(run: RunContext, read_attributes: Sequence[str]) -> Provenance:
    """Return the stamp of `extractions` once `run` has replaced its slice of the rows of `read_attributes`.

    Each attribute has the digest of its rules, and the slice of products that was judged by them (None for all).
    """
    rules = run.output.read_provenance(TableName.EXTRACTIONS).get("rules", {})
    config_digests = _digest_rules(run.config.model_dump(mode="json"))
    for name in read_attributes:
        uniform_entry = {"digest": config_digests[name], "slice": None}
        has_outdated_rows = not run.selection.has_every_product and rules.get(name, uniform_entry) != uniform_entry
        rules[name] = uniform_entry | {"slice": _digest_slice(run) if has_outdated_rows else None}
    return {"rules": rules, "read_attributes": list(read_attributes)}


def get_read_attributes(run: RunContext) -> list[str]:
    """Return the attributes that the model searched for in the last write of `extractions`."""
    return run.output.read_provenance(TableName.EXTRACTIONS).get("read_attributes", [])


def check_rules_unchanged(run: RunContext) -> None:
    """Raise InputError if the rows that `run` selects were accepted under other rules than those of its config."""
    rules = run.output.read_provenance(TableName.EXTRACTIONS).get("rules")
    if rules is None:  # the first release recorded its config only in `runs`
        last_run = find_last_run(run, ["backfill", "extract"])
        digests = _digest_rules(json.loads(last_run["config"])) if last_run else {}
        rules = {name: {"digest": digest, "slice": None} for name, digest in digests.items()}
    config_digests, valid_slices = _digest_rules(run.config.model_dump(mode="json")), (None, _digest_slice(run))
    outdated = [
        name
        for name in run.attributes
        if name in rules and (rules[name]["digest"] != config_digests[name] or rules[name]["slice"] not in valid_slices)
    ]
    if outdated:
        raise InputError(
            f"The rules or `min_confidence` of {', '.join(outdated[:_MAX_LISTED_ATTRIBUTES])} have changed since "
            f"{run.output.describe_table('extractions')} accepted their values. No cell was changed. "
            "Run `backfill` on the products that `apply` selects, and then `apply` again."
        )


def _digest_rules(config: Mapping[str, Any]) -> dict[str, str]:
    """Unset keys are left out, so that a release that adds a key does not change the digests."""
    job_rules = _select_rules({key: config.get(key) for key in _JOB_RULE_KEYS})
    return {name: _digest_json(job_rules | _select_rules(keys)) for name, keys in config["attributes"].items()}


def _select_rules(keys: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in keys.items()
        if key not in _NON_RULE_KEYS and value is not False and value not in (None, [], {})
    }


def _digest_slice(run: RunContext) -> str:
    return _digest_json([run.selection.where, run.selection.sample])


def _digest_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
