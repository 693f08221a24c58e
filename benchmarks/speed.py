"""Products a second on one core, against the paper's model and other tools: python -m benchmarks.speed CATALOGS"""

import argparse
import os
import re
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from benchmarks.catalogs import Catalog
from benchmarks.paper_comparisons import Experiment
from benchmarks.paper_model import BiLstm, PaperModel, tokenize
from benchmarks.synthetic import descriptions, generate_spec_sheets, generate_variations
from latexspark import Extractor

SLOW_SAMPLE = 1_500  # the slower tools read a random part of the texts


def measure_rate(work: Callable[[pd.DataFrame], object], frame: pd.DataFrame) -> float:
    """One timed pass, after a warm-up on other rows."""
    work(frame[:50])
    started = time.perf_counter()
    work(frame[50:])
    return (len(frame) - 50) / (time.perf_counter() - started)


def join_texts(frame: pd.DataFrame) -> list[str]:
    return [" ".join(row) for row in frame.drop(columns="id").to_numpy()]


def compare_rates(name: str, extractor: Extractor, frame: pd.DataFrame, others: bool = True) -> None:
    frame = frame.assign(id=range(len(frame)))
    sample = frame.sample(SLOW_SAMPLE, random_state=0)
    paper = PaperModel(BiLstm([tokenize(text) for text in join_texts(sample)]), len(extractor.config.attributes))
    rates = {
        "latexspark": measure_rate(extractor.extract, frame),
        "the paper's model": measure_rate(
            lambda part: paper.extract([tokenize(text) for text in join_texts(part)]), sample
        ),
    }
    if others:
        import spacy
        from quantulum3 import classifier, parser

        classifier.USE_CLF = False
        ner, scan = spacy.load("en_core_web_sm", enable=["ner"]), re.compile(r"(\d+(?:[.,]\d+)?) ?([^\W\d]+|\")")
        rates["spaCy's NER"] = measure_rate(lambda part: list(ner.pipe(join_texts(part))), sample[:500])
        rates["quantulum3"] = measure_rate(lambda part: list(map(parser.parse, join_texts(part))), sample[:250])
        rates["a regex scan"] = measure_rate(lambda part: list(map(scan.findall, join_texts(part))), frame)
    ours, theirs, *_ = rates.values()
    print(f"{name}: {ours / theirs:.0f} times the paper's model")
    print("  " + ", ".join(f"{tool} {each:,.0f}" for tool, each in rates.items()), flush=True)


def compare_training(directory: Path, seconds: float) -> None:
    """The paper's model reads the same catalog's auto-aliased labels, and is scored every 50 steps."""
    torch.optim.Adam([torch.zeros(1)])  # the first optimiser imports for seconds, whichever model it is for
    catalog, started = Catalog.load(directory), time.perf_counter()
    extractor = catalog.train_extractor()
    ours, rows = time.perf_counter() - started, extractor.extract(catalog.products)
    print(f"training: F1 {100 * catalog.score_rows(rows[rows['accepted']]).f1:.1f} in {ours:.1f} s, with mining")

    experiment = Experiment(directory, max_tokens=10_000)
    texts, tags = experiment.examples("auto", limit=len(catalog.products))
    torch.manual_seed(0)
    paper = PaperModel(BiLstm(texts), len(tags[0]))
    steps, spent = paper.fit(texts, tags), 0.0
    while spent < seconds:
        started = time.perf_counter()
        list(islice(steps, 50))
        spent += time.perf_counter() - started
        print(f"  the paper's model: F1 {experiment.f1(paper):.1f} in {spent:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogs", type=Path)
    parser.add_argument("--training", type=float, metavar="SECONDS", help="compare training, giving the paper so long")
    options = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    threadpool_limits(1)
    if options.training:
        return compare_training(options.catalogs / "laptops_en", options.training)

    english, french = (Catalog.load(options.catalogs / name) for name in ("laptops_en", "laptops_fr"))
    extractor = english.train_extractor()
    compare_rates("descriptions", extractor, pd.DataFrame({"title": descriptions(options.catalogs)}))
    dense = {field: generate_variations(french.products[field], 20_000) for field in french.config.catalog.text}
    compare_rates("laptops_fr", french.train_extractor(), pd.DataFrame(dense))
    titles = generate_variations(english.products["title"], 30_000)
    compare_rates("short titles", extractor, pd.DataFrame({"title": titles}), others=False)
    pages = generate_variations(
        pd.read_parquet(options.catalogs / "electronics_en/products.parquet")["description"].dropna(), 10_000
    )
    compare_rates("HTML descriptions", extractor, pd.DataFrame({"title": pages}), others=False)
    compare_rates("spec sheets", extractor, pd.DataFrame({"title": generate_spec_sheets(titles[:5_000])}), others=False)

    started = time.perf_counter()
    for row in range(200):
        extractor.extract(pd.DataFrame({"id": [row], "title": [titles[row]]}))
    print(f"one product a call: {5 * (time.perf_counter() - started):.1f} ms")
    return None


if __name__ == "__main__":
    main()
