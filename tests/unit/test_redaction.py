import json
import logging
import pickle
import traceback

import pytest

from latexspark import redaction
from latexspark.config import JobConfig
from latexspark.errors import InputError
from latexspark.progress import log
from latexspark.redaction import redact_exceptions, redact_secrets, register_secrets

SECRET_URI = "store://user:hunter2@bucket/products"
REDACTED_URI = "store://***@bucket/products"


@pytest.fixture(autouse=True)
def clear_registered_secrets(monkeypatch):
    monkeypatch.setattr(redaction, "_registered_secrets", set())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SECRET_URI, REDACTED_URI),
        ("s3a://KEYID:ab/cd+ef@bucket/a", "s3a://***@bucket/a"),
        ("s3a://KEYID:12/cd+ef@bucket/a", "s3a://***@bucket/a"),
        ("store://user:p@ss@host:22/a", "store://***@host:22/a"),
        ("store://user:it's@host/a", "store://***@host/a"),
        ("store://:password@host/a", "store://***@host/a"),
        ("store://token@host/a", "store://***@host/a"),
        ("abfss://container@account/a?sv=2022&sig=ab%2Bc", "abfss://container@account/a?***"),
        ("wasbs://container@account/a%3Fsv=2022&sig=abc/_delta_log", "wasbs://container@account/a%3F***"),
        ("Cannot read file:/a?sig=abc: not found.", "Cannot read file:/a?***: not found."),
        ("From delta.`store://a:b@c/d` to 'file:/e?key=f'.", "From delta.`store://***@c/d` to 'file:/e?***'."),
    ],
)
def test_credentials_are_masked(text, expected):
    assert redact_secrets(text) == expected == redact_secrets(expected)


@pytest.mark.parametrize(
    "text",
    [
        "abfss://container@account.dfs.core.windows.net/a",
        "hdfs://namenode:8020/users/ann@example.com/a",
        "dbfs:/Users/ann@example.com/a",
        "s3a://bucket/day=2027-01-0?/market=fr/*.csv",
        "Did you mean 'key'? --where sku=1",
    ],
)
def test_text_without_credentials_is_unchanged(text):
    register_secrets(text)
    assert redact_secrets(text) == text


@pytest.mark.parametrize(
    ("location", "fragment"),
    [
        ("s3a://KEYID:abcdef/ghijkl@bucket/a", "abcdef"),
        ("store://user:abc%2Bdef@host/a", "abc+def"),
        ("store://host/a?sv=2022&sig=abcdef", "abcdef"),
    ],
)
def test_a_registered_secret_is_masked_outside_its_uri(location, fragment):
    register_secrets(location)
    assert redact_secrets(f'For input string: "{fragment}"') == 'For input string: "***"'


def test_a_config_is_redacted_only_as_json():
    catalog = {"source": SECRET_URI, "id": "id", "text": "title", "values": {"source": SECRET_URI}}
    config = JobConfig(catalog=catalog, corrections=[SECRET_URI], training={"encoder": SECRET_URI})
    assert config.catalog.source == SECRET_URI
    assert config.model_dump_json().count(REDACTED_URI) == 4
    assert json.loads(config.model_dump_json())["catalog"]["id"] == ["id"]


@pytest.mark.parametrize("mode", ["python", "json"])
def test_a_config_can_still_be_dumped_without_its_defaults(mode):
    expected = {
        "catalog": {"table": "products", "id": ["id"], "text": ["title"]},
        "attributes": {"ram": {"unit": "GB"}},
    }
    assert JobConfig(**expected).model_dump(mode=mode, exclude_defaults=True) == expected


def test_an_input_error_is_redacted_and_picklable():
    assert str(pickle.loads(pickle.dumps(InputError(SECRET_URI)))) == REDACTED_URI


def test_a_log_record_is_redacted_for_any_handler(caplog, monkeypatch):
    monkeypatch.setattr(log, "handlers", [caplog.handler])
    log.log(logging.ERROR, "100%% of %s", SECRET_URI)
    assert set(caplog.messages) == {f"100% of {REDACTED_URI}"}


@pytest.mark.parametrize(
    ("error", "cause", "expected_type"),
    [
        (OSError(SECRET_URI), None, RuntimeError),
        (InputError("No catalog."), OSError(SECRET_URI), InputError),
        (KeyError("title"), None, KeyError),
    ],
)
def test_a_traceback_has_no_secret(error, cause, expected_type):
    with pytest.raises(expected_type) as raised, redact_exceptions():
        raise error from cause
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
