import pytest

from latexspark.config import load_config
from latexspark.errors import InputError

CATALOG = "catalog:\n  source: products.csv\n  id: id\n  text: [title]\n"


def load_content(directory, content):
    path = directory / "config.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_from_windows_loads_with_paths_from_its_directory(tmp_path, encoding):
    config = load_content(tmp_path, (CATALOG + "  category: catégorie\n").replace("\n", "\r\n").encode(encoding))
    assert (config.catalog.source, config.catalog.category) == (str(tmp_path / "products.csv"), "catégorie")


def test_values_stay_as_typed(tmp_path):
    config = load_content(
        tmp_path,
        CATALOG + "  language: no\n  placeholders: [007, 1.10, off, 1:30, 2024-01-01]\n"
        "attributes:\n  on: &shared {unit: kg, min: 010, max: 1e3}\n  other: {<<: *shared, unit: g}\n",
    )
    assert config.catalog.language == "no"
    assert config.catalog.placeholders == ["007", "1.10", "off", "1:30", "2024-01-01"]
    assert [(name, a.unit, a.min, a.max) for name, a in config.attributes.items()] == [
        ("on", "kg", 10, 1000),
        ("other", "g", 10, 1000),
    ]


def test_a_locale_gets_its_standard_spelling(tmp_path):
    assert load_content(tmp_path, CATALOG + "  language: ES-mx\n").catalog.language == "es_MX"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CATALOG + "  id: sku\n", "line 5: 'id' is given twice"),
        (CATALOG.replace("  id", "\tid"), "line 3: found a tab"),
        ((CATALOG + "  category: é\n").encode("cp1252"), "Save it as UTF-8"),
        ("", "no `catalog:` section"),
        (CATALOG + "  langauge: fr\n", "Did you mean 'language'"),
        (CATALOG + "  language: french\n", r"Did you mean 'fr \(French\)'"),
        (CATALOG + "  encoding: ansi-ish\n", "unknown encoding"),
        (CATALOG + "  table: shop.products\n", "either `source`"),
        (CATALOG + "  values: {source: v.csv, id: [a, b]}\n", "a column for each one in `id`"),
        (CATALOG + "attributes: {a: {}}\n", "attributes.a: give a `unit`"),
        (CATALOG + "attributes: {a: {type: cuont}}\n", "Did you mean 'count'"),
        (CATALOG + "attributes: {a: {type: count, unit: kg}}\n", "type count has no `unit`"),
        (CATALOG + "attributes: {a: {type: text, min: 1}}\n", "`min` is for an attribute of type quantity or count"),
        (CATALOG + "attributes: {a: {unit: kg, min: heavy}}\n", "attributes.a.min: "),
        (CATALOG + "  category: !!python/name:os.getcwd\n", "not valid YAML"),
    ],
)
def test_a_wrong_config_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load_content(tmp_path, content)


def test_a_mapping_needs_no_source_when_none_is_read():
    content = {"catalog": {"id": "id", "text": "title"}}
    assert load_config(content, require_source=False).catalog.source is None
    with pytest.raises(InputError, match="either `source`"):
        load_config(content)
