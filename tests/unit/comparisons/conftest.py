from tests.support.comparison_fixtures import examples, finder, unlabeled  # noqa: F401
