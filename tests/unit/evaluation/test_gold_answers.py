import pytest

from latexspark.attributes.metrics import MatchCounts
from latexspark.errors import InputError
from latexspark.evaluation.gold_answers import GoldAnswer, read_gold_answers, score_gold_answers
from tests.support.frames import create_config


@pytest.fixture
def read_answers(tmp_path, config):
    def read_content(content):
        (path := tmp_path / "answers.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_gold_answers(str(path), config)

    return read_content


@pytest.mark.parametrize(
    "content",
    [
        "id,attribute,answers,tolerance\n a,weight,1.5|2,0.1\nb,colour,red\n\nc,weight,,\n",
        "\ufeffID;Attribute;Answers;Tolerance\r\n\u200ea;weight;1,5 | 2;0,1\r\nb;colour;red;\r\nc;weight;;\r\n",
    ],
)
def test_each_dialect_gives_the_same_answers(read_answers, content):
    assert read_answers(content) == [
        GoldAnswer(("a",), "weight", [1.5, 2.0], 0.1),
        GoldAnswer(("b",), "colour", ["red"], 0),
        GoldAnswer(("c",), "weight", [], 0),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,attribute,answer\na,weight,1", "no column 'answers'. Did you mean 'answer'"),
        ("sku,attribute,answers\na,weight,1", "no id column 'id'"),
        ("id,attribute,answers\na,weight,1,5", "line 2, has 4 fields"),
        ("id,attribute,answers\na,wieght,1", "Did you mean 'weight'"),
        ("id,attribute,answers\na,weight,2 kg", "the weight of 'a': '2 kg' is not a plain number"),
        (b"id,attribute,answers\na,colour,cr\xe8me", "as CSV UTF-8"),
    ],
)
def test_invalid_file_raises_with_the_cause(read_answers, content, message):
    with pytest.raises(InputError, match=message):
        read_answers(content)


@pytest.mark.parametrize(
    ("attribute", "actual", "accepted_values", "tolerance", "expected"),
    [
        ("weight", 100.19, [100.0], 0, MatchCounts(1, 1, 1)),
        ("weight", 100.3, [100.0], 0, MatchCounts(0, 1, 1)),
        ("weight", 2.0, [2.4], 0, MatchCounts(0, 1, 1)),
        ("weight", 2.0, [2.4], 0.5, MatchCounts(1, 1, 1)),
        ("weight", 2.0, [1.0, 2.0], 0, MatchCounts(1, 1, 1)),
        ("weight", 2.0, [], 0, MatchCounts(0, 1, 0)),
        ("weight", None, [2.0], 0, MatchCounts(0, 0, 1)),
        ("colour", "RED", ["red"], 0, MatchCounts(1, 1, 1)),
        ("colour", "dark red", ["red"], 0, MatchCounts(0, 1, 1)),
    ],
)
def test_counts_of_one_answer(config, attribute, actual, accepted_values, tolerance, expected):
    answers = [GoldAnswer(("a",), attribute, accepted_values, tolerance)]
    actual_values = [] if actual is None else [(("a",), attribute, actual)]
    assert score_gold_answers(answers, actual_values, config) == {attribute: expected}


def test_ids_of_extractions_are_trimmed(config):
    counts = score_gold_answers([GoldAnswer(("a",), "weight", [2.0], 0)], [(("\u200ea ",), "weight", 2.0)], config)
    assert counts == {"weight": MatchCounts(1, 1, 1)}


def test_each_value_of_a_multiple_attribute_counts(tmp_path):
    config = create_config({"fabrics": {"type": "categorical", "multiple": True}, "lined": {"type": "boolean"}})
    (tmp_path / "answers.csv").write_text("id,attribute,answers\n1,fabrics,Wool;Flax|Linen;Silk;Jute\n1,lined,Yes\n")
    actual_values = [(("1",), "fabrics", value) for value in ("wool", "Linen", "Hemp")] + [(("1",), "lined", "true")]
    counts = score_gold_answers(read_gold_answers(str(tmp_path / "answers.csv"), config), actual_values, config)
    assert counts == {"fabrics": MatchCounts(2, 3, 4), "lined": MatchCounts(1, 1, 1)}
