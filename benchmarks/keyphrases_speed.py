"""Papers a second against yake, on one core: OMP_NUM_THREADS=1 python benchmarks/keyphrases_speed.py CORPORA

Our time includes counting the corpus. Loading spaCy's pipeline, and yake's stop words, is left out.
"""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import yake
from keyphrases import texts

from latexspark import find_keyphrases


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """On the clock, and of CPU."""
    clock, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - clock, time.process_time() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    directory = parser.parse_args().corpora / "semeval2010"
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    papers, train = texts(pd.read_parquet(directory / "test.parquet")), pd.read_parquet(directory / "train.parquet")
    examples = list(zip(texts(train), train["keys"], strict=True))
    extractor = yake.KeywordExtractor(lan="en", top=15)
    find_keyphrases(["Load the pipeline."])

    taken = {
        "yake": seconds(lambda: [extractor.extract_keywords("\n".join(paper)) for paper in papers]),
        "ranked": seconds(lambda: find_keyphrases(papers)),
        "polyu++": seconds(lambda: find_keyphrases(papers, method="polyu++")),
    }
    for system, (clock, cpu) in taken.items():
        print(
            f"{system:8} {len(papers) / clock:5.1f} papers a second, {taken['yake'][0] / clock:.1f} times yake "
            f"({taken['yake'][1] / cpu:.1f} times by CPU time)"
        )
    clock, _ = seconds(lambda: find_keyphrases(papers, examples=examples))
    print(f"learning from {len(examples)} papers and ranking {len(papers)}: {clock:.1f} s")


if __name__ == "__main__":
    main()
