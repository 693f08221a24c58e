"""Mining, annotation and training together, on small synthetic catalogs."""

import subprocess
import sys

import pytest

from latexspark import Extractor, InputError, train_extractor
from latexspark.attributes.annotation import Annotator
from latexspark.attributes.attribute import resolve_attributes
from latexspark.attributes.pipeline import InMemorySource, mine_aliases
from tests.support.frames import build_batch, build_frame, create_config, generate_catalog


def train_model(frame, config, **training):
    return train_extractor(frame, config.model_copy(update={"training": config.training.model_copy(update=training)}))


def mine_frame(frame, config):
    attributes = resolve_attributes(config.attributes, "en")
    return mine_aliases(InMemorySource(build_batch(frame, config)), attributes, config.training)


def extract_accepted(extractor, frame, attribute):
    rows = extractor.extract(frame).query("accepted and attribute == @attribute")
    return rows.set_index("id")["value"].reindex(frame["id"]).to_numpy()


def test_unlisted_aliases_are_mined_with_their_factors_and_extract_accepted():
    def generate_product(random):
        speed, pounds = random.choice([5400, 7200, 10000, 15000]), random.randint(3, 40)
        title = f"drive, {random.randint(2, 9)}th series, {speed / 1000:g}K, {pounds} pnd"
        return title, {"speed": speed, "weight": round(pounds * 0.45359237, 2)}

    frame, expected = generate_catalog(generate_product)
    config = create_config({"speed": {"unit": "rpm"}, "weight": {"unit": "kg"}})
    extractor = train_model(frame, config, max_epochs=1)
    factors = {
        alias.alias: alias.factor
        for alias in extractor.serialized_model.metadata.aliases
        if not alias.alias.startswith("(")
    }
    assert factors == {"k": 1000, "pnd": 0.45359237}
    assert extract_accepted(extractor, frame, "speed").tolist() == expected["speed"].tolist()
    assert extract_accepted(extractor, frame, "weight") == pytest.approx(expected["weight"], abs=0.01)


def test_look_alike_signs_are_one_alias():
    frame, _ = generate_catalog(
        lambda random: (f"tv {(size := random.randint(20, 80))}{random.choice('”“″')}", {"screen": size})
    )
    aliases = mine_frame(frame, create_config({"screen": {"unit": "in"}}))
    assert [(alias.alias, alias.support) for alias in aliases] == [('"', 120)]


def test_each_dimension_goes_to_its_own_attribute():
    def generate_product(random):
        width, depth, height = random.sample(range(10, 80), 3)
        title = random.choice([f"{width} x {depth} x {height} in", f'{height}"H x {width}"W x {depth}"D'])
        return f"shelf {title}", {"width": width * 2.54, "depth": depth * 2.54, "height": height * 2.54}

    frame, expected = generate_catalog(generate_product)
    extractor = train_model(frame, create_config({name: {"unit": "cm"} for name in expected}), max_epochs=1)
    for name in expected:
        assert extract_accepted(extractor, frame, name) == pytest.approx(expected[name])


@pytest.mark.parametrize("total", [True, False])
def test_the_catalog_decides_between_one_item_and_the_total(total):
    def generate_product(random):
        cans, size = random.choice([4, 6, 12]), random.choice([250, 330, 500])
        return f"soda {cans} x {size} ml", {"volume": size * (cans if total else 1), "cans": cans}

    frame, expected = generate_catalog(generate_product)
    extractor = train_model(frame, create_config({"volume": {"unit": "ml"}, "cans": {"type": "count"}}), max_epochs=1)
    assert extract_accepted(extractor, frame, "volume").tolist() == expected["volume"].tolist()
    assert extract_accepted(extractor, frame, "cans").tolist() == expected["cans"].tolist()


def generate_phone(random):
    charge, memory, storage = 100 * random.randint(30, 60), random.choice([4, 8, 12]), random.choice([64, 128, 256])
    return f"phone {charge} mAh {memory}GB RAM {storage}GB", {"battery": charge, "ram": memory, "storage": storage}


PHONE = {"battery": {"unit": "mAh"}, "ram": {"unit": "GB"}, "storage": {"unit": "GB"}}


def test_an_exclusive_alias_labels_without_a_cell_and_the_rest_is_masked():
    frame, config = generate_catalog(generate_phone)[0], create_config(PHONE)
    aliases = mine_frame(frame, config)
    assert [alias.alias for alias in aliases if alias.exclusive] == ["mah"]
    empty, known = Annotator(resolve_attributes(config.attributes, "en"), aliases)(
        build_batch(frame[:2], config)
    ).to_pylist()
    assert [(label["attribute"], label["origin"]) for label in empty["labels"]] == [("battery", "exclusive")]
    marked = {
        label["attribute"]: [frame["title"][1][s["start"] : s["end"]] for s in label["spans"]]
        for label in known["labels"]
    }
    cells = frame.iloc[1]
    assert marked == {
        "battery": [f"{cells.battery:g} mAh"],
        "ram": [f"{cells.ram:g}GB"],
        "storage": [f"{cells.storage:g}GB"],
    }


def create_parcel_generator(name):
    """Two weights in either order, each after `name(random, kind)`."""

    def generate_product(random):
        weights = dict(zip(random.sample(["netto", "brutto"], 2), random.sample(range(10, 90), 2), strict=True))
        stated = ", ".join(f"{name(random, kind)} {weight} kg" for kind, weight in weights.items())
        return f"crate, {stated}", {"payload": weights["netto"]}

    return generate_product


def test_an_exclusive_alias_does_not_label_a_products_other_weight():
    frame, expected = generate_catalog(create_parcel_generator(lambda _, kind: kind))
    extractor = train_model(frame, create_config({"payload": {"unit": "kg"}}), max_epochs=1)
    assert [alias.exclusive for alias in extractor.serialized_model.metadata.aliases] == [True]
    assert extract_accepted(extractor, frame, "payload").tolist() == expected["payload"].tolist()


def test_an_alias_that_many_products_have_without_the_attribute_is_not_exclusive():
    frame = generate_catalog(generate_phone)[0]
    frame.loc[70:, "battery"] = None
    assert not any(alias.exclusive for alias in mine_frame(frame, create_config(PHONE)))


def test_the_config_adds_and_bans_aliases():
    config = create_config({"battery": {"unit": "mAh", "aliases": {"amp units": 1000}, "banned_aliases": ["Ah"]}})
    extractor = train_model(generate_catalog(generate_phone)[0], config, max_epochs=1)
    rows = extractor.extract(build_frame(["Elm Fir phone 4 amp units 8GB RAM", "Elm Fir phone 4 Ah 8GB RAM"]))
    assert rows[["id", "value"]].to_numpy().tolist() == [[0, 4000]]


def test_an_attribute_with_too_few_values_is_skipped(caplog):
    frame = generate_catalog(generate_phone)[0]
    frame.loc[3:, "ram"] = None
    metadata = train_model(frame, create_config(PHONE), max_epochs=1).serialized_model.metadata
    assert list(metadata.skip_reasons) == ["ram"]
    assert [attribute.name for attribute in metadata.attributes] == ["battery", "storage"]
    with pytest.raises(InputError, match=r"Nothing can be learned\. ram: the text states 2 of"):
        train_model(frame, create_config({"ram": PHONE["ram"]}))


def test_a_category_that_never_has_the_attribute_gets_none():
    frame = generate_catalog(generate_phone)[0].assign(category="phones")
    frame.loc[120:, ["category", "battery"]] = "power banks", None
    rows = (
        train_model(frame, create_config(PHONE, category="category"), max_epochs=1)
        .extract(frame)
        .query("attribute == 'battery'")
    )
    assert rows["reason"].fillna("").tolist() == [""] * 120 + ["other_category"] * 40


def test_a_number_that_stays_ambiguous_is_not_accepted():
    def generate_product(random):
        load, weight = round(10 ** random.uniform(0, 3.4)), random.randint(10, 30) / 10
        return f"grúa, carga {load} kg, peso {weight:.1f} kg".replace(".", ","), {"load": load, "weight": weight}

    config = create_config({"load": {"unit": "kg"}, "weight": {"unit": "kg"}}, language="es", language_column="locale")
    extractor = train_model(generate_catalog(generate_product)[0].assign(locale="es"), config, max_epochs=1)
    frame = build_frame(["Elm Fir grúa, carga 1.299 kg, peso 1.299 kg"] * 3, locale=["es", "es_MX", "it"])
    rows = extractor.extract(frame).set_index(["id", "attribute"])
    assert rows.loc[(0, "load"), "reason"] == "ambiguous_number"
    assert rows.loc[[(0, "weight"), (1, "weight")], ["value", "accepted"]].to_numpy().tolist() == [[1.299, True]] * 2
    assert set(rows.loc[2, "reason"]) == {"unseen_language"}


def test_text_values_that_the_catalog_never_held_are_found():
    def generate_product(random):
        flavour = "".join(random.choices("aeiouklmnprst", k=6))
        return f"tea, {flavour} flavour, 20 bags", {"flavour": flavour}

    extractor = train_model(generate_catalog(generate_product)[0], create_config({"flavour": {"type": "text"}}))
    rows = extractor.extract(build_frame(["Elm Fir tea, quince flavour, 20 bags"]))
    assert rows[["text_value", "accepted"]].to_numpy().tolist() == [["quince", True]]


def test_the_tagger_decides_what_the_scorer_cannot():
    """The scorer sees only the first letters of a word."""
    frame, expected = generate_catalog(
        create_parcel_generator(lambda random, kind: "".join(random.choices("adefikl", k=6)) + kind), product_count=400
    )
    extractor = train_model(frame, create_config({"payload": {"unit": "kg"}}))
    assert (extract_accepted(extractor, frame, "payload") == expected["payload"])[::4].mean() > 0.95


def test_a_model_that_does_not_need_its_tagger_runs_without_torch(tmp_path):
    model_directory = train_model(generate_catalog(generate_phone)[0], create_config(PHONE), max_epochs=1).save(
        tmp_path / "model"
    )
    program = """import sys, pandas, latexspark
rows = latexspark.Extractor.load(sys.argv[1]).extract(pandas.DataFrame({"id": [1], "title": ["phone, 8GB or so"]}))
print(len(rows) > 0, "torch" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", program, model_directory], text=True).split() == [
        "True",
        "False",
    ]


def test_training_is_seeded():
    frame, config = generate_catalog(generate_phone)[0], create_config(PHONE)
    first, again, other = (train_model(frame, config, max_epochs=1, seed=seed).model_id for seed in (1, 1, 2))
    assert first == again != other


def test_a_model_needs_no_word_vector_file_after_training(tmp_path):
    (tmp_path / "words.vec").write_text("2 3\nphone 0 3 4\nram 1 0 0\n")
    frame, expected = generate_catalog(generate_phone)
    trained = train_model(frame, create_config(PHONE), max_epochs=1, word_vectors=str(tmp_path / "words.vec"))
    (tmp_path / "words.vec").unlink()
    extractor = Extractor.load(trained.save(tmp_path / "model"))
    assert extract_accepted(extractor, frame, "ram").tolist() == expected["ram"].tolist()


def test_a_transformer_goes_into_the_model(tmp_path):
    transformers = pytest.importorskip("transformers")
    encoder, words = tmp_path / "encoder", ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "phone", "in", "red", "blue"]
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **shape)).save_pretrained(encoder)
    (encoder / "vocab.txt").write_text("\n".join(words))
    frame, expected = generate_catalog(
        lambda random: (f"phone in {(colour := random.choice(words[-2:]))}", {"colour": colour})
    )
    trained = train_model(frame, create_config({"colour": {"type": "text"}}), encoder=str(encoder))
    encoder.rename(tmp_path / "gone")
    rows = Extractor.load(trained.save(tmp_path / "model")).extract(frame)
    assert rows.query("accepted")["text_value"].tolist() == expected["colour"].tolist()


def test_attributes_may_share_their_words():
    def generate_product(random):
        name = random.choice(["Acme", "Borel", "Cintra", "Dovo"])
        return f"{name} kettle in steel", {"brand": name, "maker": name}

    frame, expected = generate_catalog(generate_product)
    frame.loc[::2, "brand"] = frame.loc[1::2, "maker"] = None  # as from two feeds
    rows = train_model(frame, create_config({"brand": {"type": "text"}, "maker": {"type": "text"}})).extract(frame)
    assert rows.query("accepted")["text_value"].tolist() == expected["brand"].repeat(2).tolist()


def test_the_model_does_not_depend_on_the_order_of_the_rows():
    frame, config = generate_catalog(generate_phone)[0], create_config(PHONE)
    assert train_model(frame, config, max_epochs=1).model_id == train_model(frame[::-1], config, max_epochs=1).model_id


def test_a_negative_percentage_in_the_text_matches_its_cell():
    frame, config = build_frame(["offset of -5% at rest"], offset=["-5%"]), create_config({"offset": {"unit": "%"}})
    (row,) = Annotator(resolve_attributes(config.attributes, "en"), [])(build_batch(frame, config)).to_pylist()
    assert [(label["value"], len(label["spans"])) for label in row["labels"]] == [(-5, 1)]


def test_an_unknown_unit_that_follows_no_number_is_an_input_error():
    with pytest.raises(InputError, match="'mAx' is not a known unit, and follows no number"):
        train_model(generate_catalog(generate_phone)[0], create_config({"battery": {"unit": "mAx"}}))
