from tests.support.comparison_fixtures import examples, finder, unlabeled  # noqa: F401
from tests.support.keyphrase_fixtures import shop  # noqa: F401
