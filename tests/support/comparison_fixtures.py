import random

import pytest

CAMERAS = ["D70", "Rebel", "A95", "S2", "FZ20", "Elph"]
PARTS = ["screen", "lens", "battery", "flash", "grip"]
GRADED = {"larger": "better", "sharper": "better", "faster": "better", "weaker": "worse", "slower": "worse"}
REMARKS = ["I bought the {camera} last week.", "The {part} came in a box.", "My wife uses the {camera} every day."]
VARIED = [
    "The {part} of the {camera} is {graded} than that of the {other}.",
    "I think that my {camera} is more compact than the {other}, and its {part} is {graded}.",
    "Compared to the {other}, the {camera} takes {graded} pictures.",
    "Plan for {graded} quality pictures with the {part}.",
    "It lasts for more than 300 shots, at least with the {camera}.",
    "The {camera} and the {other} have the same {part}.",
]


def fill_template(template, generator):
    camera, other = generator.sample(CAMERAS, 2)
    words = {
        "camera": camera,
        "other": other,
        "part": generator.choice(PARTS),
        "graded": generator.choice(list(GRADED)),
    }
    return template.format(**words), words


def generate_examples(count, seed):
    generator, rows = random.Random(seed), []
    for _ in range(count):
        text, words = fill_template("The {camera} has a {graded} {part} than the {other}.", generator)
        spans = {"predicate": "graded", "entity1": "camera", "entity2": "other", "aspect": "part"}
        comparison = {name: words[key] for name, key in spans.items()} | {"label": GRADED[words["graded"]]}
        rows += [
            {"text": text, "comparisons": [comparison]},
            {"text": fill_template(generator.choice(REMARKS), generator)[0], "comparisons": []},
        ]
    return rows


@pytest.fixture(scope="session")
def examples():
    return generate_examples(30, seed=0)


@pytest.fixture(scope="session")
def unlabeled():
    generator = random.Random(1)
    sentences = [fill_template(template, generator)[0] for template in [*VARIED, *REMARKS] * 12]
    return [f"{first} {row['text']}" for first, row in zip(sentences, generate_examples(54, seed=2), strict=True)]


@pytest.fixture(scope="session")
def finder(examples):
    from latexspark import ComparisonFinder

    return ComparisonFinder.train(examples, detector="dependency")
