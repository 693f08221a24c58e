"""The comparison paper's experiment, and the speed of alignment.

python -m benchmarks.expansion CORPUS OUT [--split dev] [--plot docs/expansion.svg]
python -m benchmarks.expansion CORPUS OUT --speed

OUT keeps the parses from one run to the next.
"""

import argparse
import random
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.comparisons import f1
from latexspark.comparisons.alignment import Aligner, top
from latexspark.comparisons.dependency_detector import LEAST_CHANCES, DependencyDetector
from latexspark.comparisons.examples import read_examples
from latexspark.comparisons.labelled import Labelled
from latexspark.comparisons.parses import PARSES, Parses, parse
from latexspark.comparisons.projection import project
from latexspark.comparisons.recipe import Recipe
from latexspark.comparisons.records import Comparison, Example
from latexspark.comparisons.selection import Selector
from latexspark.comparisons.vectors import WordVectors
from latexspark.config.comparisons import ExpansionConfig
from latexspark.progress import show_progress
from latexspark.spark.run.context import start_run
from latexspark.spark.runtime.arrow_batches import collect_table
from latexspark.spark.stages.comparison_corpus import SparkCorpus
from tests.support.reference_alignment import align_pairs

SEEDS, KS = (34, 85, 171, 342), (0, 1, 3, 10, 20)
PAPERS = ("path-flat", "dep-flat", "path-context", "dep-context")
SYSTEMS = {name.upper(): ExpansionConfig(variant=name, mended=False) for name in PAPERS} | {"mended": ExpansionConfig()}
THRESHOLDS = {"tuned": LEAST_CHANCES, "even": (0.5, 0.5)}
PLAIN_SHARE = 100  # the plain loop gets one sentence in so many


def comparative(corpus: Path, split: str) -> list[Example]:
    return [example for example in read_examples(str(corpus / f"{split}.parquet")) if example.comparisons]


def parsed(examples: Sequence[Example]) -> pa.Table:
    return parse([example.text for example in examples], "en_core_web_sm")


def arguments(parses: Parses, sentences: Sequence[Sequence[Comparison]]) -> set[tuple[int, int]]:
    """Argument identification: the heads of a predicate and of an argument, in any role."""
    return {
        (parses.head_of(at, each.predicate), parses.head_of(at, span))
        for at, own in enumerate(sentences)
        for each in own
        for span in filter(None, each.arguments)
    }


def experiment(corpus: Path, unlabelled: pa.Table, vectors: WordVectors, split: str, draws: int) -> Iterator[dict]:
    """A seed's alignments do not depend on the other seeds, so the draws' seeds are aligned once, together."""
    train, test = comparative(corpus, "train"), comparative(corpus, split)
    pool = random.Random(0).sample(train, SEEDS[-1])
    table, tested = parsed(pool), Parses(parsed(test))
    true = arguments(tested, [example.comparisons for example in test])
    samples = [
        (size, draw, sorted(random.Random(draw).sample(range(len(pool)), size)))
        for size in SEEDS
        for draw in range(draws if size == SEEDS[0] else 1)
    ]
    for system, config in SYSTEMS.items():
        aligner = Aligner(Parses(table), pool, vectors, config, KS[-1])
        alignments = top(aligner(unlabelled), KS[-1])
        for size, draw, chosen in samples:
            seeds = [pool[at] for at in chosen]
            own = alignments.filter(np.isin(aligner.seeds.parses.sentence[alignments["seed"].to_numpy()], chosen))
            # Only this draw's predicates may tell which other words of a sentence are unknown.
            aligner.selector = Selector(Labelled.of(Parses(table.take(chosen)), seeds), config.mended)
            for k in KS:
                best = top(own, k)
                projected = [projection.example for projection in project(aligner, best)]
                parses = Parses(pa.concat_tables([table.take(chosen), best.select(PARSES.names)]))
                detector = DependencyDetector.train(parses, seeds, projected, "en_core_web_sm")
                for name, least in THRESHOLDS.items():
                    score = f1(arguments(tested, detector.read(tested, least)), true)
                    yield {"thresholds": name, "seeds": size, "system": system, "k": k, "draw": draw, "f1": score}


def plot(means: pd.Series, file: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams["svg.fonttype"] = "none"
    figure, panels = pyplot.subplots(len(THRESHOLDS), len(SEEDS), figsize=(11, 5.5), sharex=True, sharey="row")
    for row, thresholds in zip(panels, THRESHOLDS, strict=True):
        row[0].set_ylabel(f"argument F1, {thresholds} thresholds")
        for panel, size in zip(row, SEEDS, strict=True):
            means[thresholds, size].unstack("system")[list(SYSTEMS)].plot(ax=panel, marker=".", legend=False)
            panel.set(title=f"{size} seeds", xticks=KS)
    figure.legend(list(SYSTEMS), loc="upper center", ncols=len(SYSTEMS), frameon=False)
    figure.tight_layout(rect=(0, 0, 1, 0.94))
    figure.savefig(file, metadata={"Date": None, "Creator": None})


def speed(corpus: Path, on_spark: SparkCorpus, unlabelled: pa.Table, vectors: WordVectors) -> None:
    seeds = random.Random(0).sample(comparative(corpus, "train"), SEEDS[-1])
    for system in ("mended", "DEP-CONTEXT"):
        aligner = Aligner(Parses(parsed(seeds)), seeds, vectors, SYSTEMS[system], 10)
        print(f"{system}, {len(unlabelled):,} sentences, on Spark: {seconds(on_spark.align, aligner):.0f} s")
    ours, share = seconds(aligner, unlabelled), unlabelled[: len(unlabelled) // PLAIN_SHARE]
    plain = PLAIN_SHARE * seconds(align_pairs, aligner.seeds, share, vectors, "dep-context", aligner.k)
    print(f"on one core: {ours:.0f} s; the plain loop, from its share: {plain:.0f} s, or {plain / ours:.0f} times")


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out")
    parser.add_argument("--split", default="test")
    parser.add_argument("--draws", type=int, default=5, help="of the fewest seeds")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    show_progress()

    with start_run(options.corpus / "config.yaml", options.out) as run:
        recipe = Recipe.of(run.config.comparisons, [], "en", run.config.training)
        reviews = run.spark.read.parquet(str(options.corpus / "unlabeled.parquet")).select("text")
        on_spark = SparkCorpus(run, reviews, recipe)
        vectors, unlabelled = on_spark.vectors(), collect_table(run.output.read("parses"), PARSES)
        if options.speed:
            return speed(options.corpus, on_spark, unlabelled, vectors)
    results = pd.DataFrame(experiment(options.corpus, unlabelled, vectors, options.split, options.draws))
    means = results.groupby(["thresholds", "seeds", "system", "k"])["f1"].mean()
    print(means.unstack("k").round(1).to_string())
    return options.plot and plot(means, options.plot)


if __name__ == "__main__":
    main()
