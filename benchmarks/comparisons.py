"""Exact-match F1 on Camera-COQE.

python -m benchmarks.comparisons CORPUS [--split dev] [--detector dependency] [--seeds N] [--k K] [--model FOLDER]
"""

import argparse
import random
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path

import pandas as pd

from latexspark.comparisons.examples import read_examples
from latexspark.comparisons.finder import ComparisonFinder
from latexspark.comparisons.records import ELEMENTS, Comparison
from latexspark.progress import show_progress

Sentences = Sequence[Sequence[Comparison]]


def f1(found: set, true: set) -> float:
    return 200 * len(found & true) / max(len(found) + len(true), 1)


def scores(found: Sentences, true: Sentences) -> dict[str, float]:
    """An element counts once in its sentence, as in the corpus's paper."""

    def score(parts: Callable[[Comparison], Iterable[Hashable]]) -> float:
        return f1(
            *(
                {(at, part) for at, own in enumerate(side) for each in own for part in parts(each)}
                for side in (found, true)
            )
        )

    def elements(*names: str) -> float:
        return score(lambda each: [(name, span) for name in names if (span := getattr(each, name))])

    return {
        "sentence": score(lambda _: [True]),
        **{name: elements(name) for name in (*ELEMENTS[1:], ELEMENTS[0])},
        "micro": elements(*ELEMENTS),
        "whole": score(lambda each: [(*each.elements, each.label)]),
    }


def train(corpus: Path, options: argparse.Namespace) -> ComparisonFinder:
    rows = pd.read_parquet(corpus / "train.parquet").to_dict("records")
    if options.seeds:
        rows = random.Random(0).sample([row for row in rows if len(row["comparisons"])], options.seeds)
    unlabeled = pd.read_parquet(corpus / "unlabeled.parquet")["text"]
    expansion = {"k": options.k, "max_sentences": options.max_sentences}
    return ComparisonFinder.train(rows, unlabeled, detector=options.detector, expansion=expansion)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--detector")
    parser.add_argument("--seeds", type=int, help="learn from only this many sentences, all of them comparisons")
    parser.add_argument("--k", type=int)
    parser.add_argument("--max-sentences", type=int, default=200_000)
    parser.add_argument("--model", help="a saved detector, in place of training")
    options = parser.parse_args()
    show_progress()

    started = time.process_time()
    finder = ComparisonFinder.load(options.model) if options.model else train(options.corpus, options)
    examples, detector = read_examples(str(options.corpus / f"{options.split}.parquet")), finder.detector
    ready = time.process_time()
    found = finder.find(example.text for example in examples)
    rate = len(examples) / (time.process_time() - ready)
    print(f"{type(detector).__name__}: ready in {ready - started:.0f} core-seconds, {rate:.0f} sentences a core-second")
    print(pd.Series(scores(found, [example.comparisons for example in examples])).round(1).to_frame().T)


if __name__ == "__main__":
    main()
