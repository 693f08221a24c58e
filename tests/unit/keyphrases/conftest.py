from tests.support.keyphrase_fixtures import shop  # noqa: F401
