import pytest

from latexspark.spark.runtime.delta import Commit
from latexspark.spark.write_back.loss_causes import LoadHistory, is_load_commit


def create_commit(operation, version=5, **fields):
    defaults = dict.fromkeys(Commit._fields) | {"has_predicate": False, "written_row_count": 0}
    return Commit(**defaults | {"version": version, "operation": operation} | fields)


@pytest.mark.parametrize(
    ("commit", "is_long_table", "expected"),
    [
        (create_commit("WRITE", mode="Overwrite"), False, True),
        (create_commit("WRITE", mode="Append"), False, False),
        (create_commit("CREATE OR REPLACE TABLE AS SELECT"), False, True),
        (create_commit("MERGE"), False, True),
        (create_commit("MERGE", run_id="ours"), False, False),
        (create_commit("UPDATE"), False, False),
        (create_commit("OPTIMIZE"), False, False),
        (create_commit("DELETE", has_predicate=True), False, True),
        (create_commit("DELETE", has_predicate=True), True, False),
        (create_commit("DELETE"), True, True),
    ],
)
def test_load_commits(commit, is_long_table, expected):
    assert is_load_commit(commit, is_long_table=is_long_table) == expected


@pytest.mark.parametrize(
    ("operation", "lost_count", "held_count", "is_absent", "expected"),
    [
        ("WRITE", 200, 200, False, "reloaded"),
        ("WRITE", 1, 1, False, "reloaded"),
        ("WRITE", 3, 200, False, "cleared"),
        ("WRITE", 100, 200, False, "emptied"),
        ("WRITE", 3, 200, True, "reloaded"),
        ("MERGE", 200, 200, False, "reloaded"),
        ("MERGE", 1, 1, False, "emptied"),
        ("MERGE", 1, 200, False, "cleared"),
        ("RESTORE", 200, 200, False, "emptied"),
        ("DELETE", 2, 200, False, "reloaded"),
    ],
)
def test_cause_of_a_loss_in_one_commit(operation, lost_count, held_count, is_absent, expected):
    history = LoadHistory(load_commits=[create_commit(operation)])
    counts = {"lost_count": lost_count, "held_count": held_count}
    assert history.find_cause(after_version=4, until_version=5, is_absent=is_absent, **counts) == expected


@pytest.mark.parametrize(
    ("is_complete", "lost_count", "expected"), [(True, 200, "cleared"), (False, 200, "emptied"), (False, 2, "cleared")]
)
def test_cause_of_a_loss_before_every_load(is_complete, lost_count, expected):
    history = LoadHistory(load_commits=[create_commit("WRITE")], is_complete=is_complete)
    counts = {"lost_count": lost_count, "held_count": 200}
    assert history.find_cause(after_version=None, until_version=4, is_absent=False, **counts) == expected


def test_large_load_is_examined_among_many_small_merges():
    merges = [create_commit("MERGE", version, written_row_count=10) for version in range(6, 100)]
    history = LoadHistory(load_commits=[create_commit("WRITE", written_row_count=10_000), *merges])
    assert history.list_examined_versions() == [4, 5, 96, 97, 98, 99]
