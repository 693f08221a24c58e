"""Decides from a catalog's commits and from counts whether a person or a load removed our fills."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from latexspark.spark.runtime.delta import Commit

MIN_RELOAD_FRACTION = 0.9  # of the fills that the catalog held before the commit
MIN_BULK_FRACTION = 0.5
MIN_BULK_COUNT = 50
NEWEST_EXAMINED_COUNT, LARGEST_EXAMINED_COUNT = 3, 2  # each examined commit costs two scans of the attribute columns


class Observation(StrEnum):
    """The `action` of a change log row that records what happened to a fill."""

    CLEARED = "cleared"  # a person emptied or replaced it
    RELOADED = "reloaded"  # the catalog or the product was loaded again without it
    EMPTIED = "emptied"  # it was lost with many others, and the history does not show how
    RESTORED = "restored"  # it is back after one of the last two


@dataclass(frozen=True, kw_only=True)
class LoadHistory:
    """The commits that may have loaded rows since our fills were last checked."""

    load_commits: Sequence[Commit]
    is_complete: bool = True  # False if commits have expired, or their files cannot be read

    def list_examined_versions(self) -> list[int]:
        """Return the versions just before and after the commits that are most likely to be a reload."""
        largest = sorted(self.load_commits, key=lambda commit: commit.written_row_count)[-LARGEST_EXAMINED_COUNT:]
        commits = [*largest, *self.load_commits[-NEWEST_EXAMINED_COUNT:]]
        return sorted({version for commit in commits for version in (commit.version - 1, commit.version)})

    def find_cause(
        self, *, after_version: int | None, until_version: int | None, lost_count: int, held_count: int, is_absent: bool
    ) -> Observation:
        """Return why `lost_count` of the `held_count` fills of `after_version` were missing by `until_version`.

        None means that no earlier or later version was examined. With `is_absent`, their products are gone too.
        """
        commits = [
            commit
            for commit in self.load_commits
            if (after_version is None or commit.version > after_version)
            and (until_version is None or commit.version <= until_version)
        ]
        if not commits and (self.is_complete or after_version is not None):
            return Observation.CLEARED
        if after_version is not None and until_version == after_version + 1:
            operation = commits[0].operation
            is_nearly_all = lost_count >= MIN_RELOAD_FRACTION * held_count
            # People's tools merge single rows, and a RESTORE may be someone's way to undo our run.
            is_ambiguous = operation == "RESTORE" or (operation == "MERGE" and lost_count < MIN_BULK_COUNT)
            if is_absent or operation == "DELETE" or (is_nearly_all and not is_ambiguous):
                return Observation.RELOADED
        is_bulk = is_absent or lost_count >= MIN_BULK_COUNT or lost_count > MIN_BULK_FRACTION * held_count
        return Observation.EMPTIED if is_bulk else Observation.CLEARED


def is_load_commit(commit: Commit, *, is_long_table: bool) -> bool:
    """An UPDATE is a person's edit however many cells it changes, and so is a long table's DELETE with a condition."""
    if commit.operation == "DELETE":
        return not (is_long_table and commit.has_predicate)
    if commit.operation == "WRITE":
        return "overwrite" in str(commit.mode).lower()
    is_replacement = "REPLACE TABLE" in commit.operation or commit.operation in ("TRUNCATE", "RESTORE", "CLONE")
    return is_replacement or (commit.operation == "MERGE" and not commit.run_id)
