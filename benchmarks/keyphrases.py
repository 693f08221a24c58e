"""Keyphrase accuracy: python benchmarks/keyphrases.py CORPORA

CORPORA holds `semeval2010/` and `inspec/`, each with `train.parquet` and `test.parquet`.
"""

import argparse
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from nltk.stem import PorterStemmer

from latexspark import find_keyphrases

CUTOFFS = (5, 10, 15)
STEMMER_MODES = {"semeval2010": PorterStemmer.MARTIN_EXTENSIONS, "inspec": PorterStemmer.NLTK_EXTENSIONS}
WORDS = re.compile(r"\S+")
PARTS = re.compile(r"[^\s/-]+")  # SemEval's keys were stemmed so: "range-based" is "rang-base"


def texts(frame: pd.DataFrame) -> list[tuple[str, ...]]:
    return list(frame.filter(["title", "abstract", "body"]).itertuples(index=False))


def systems(train: pd.DataFrame) -> dict[str, dict[str, Any]]:
    return {
        "polyu": {"method": "polyu"},
        "polyu+": {"method": "polyu+"},
        "polyu++": {"method": "polyu++"},
        "polyu++, opening_weight 1": {"method": "polyu++", "opening_weight": 1},
        "ranked": {},
        "ranked, learned": {"examples": list(zip(texts(train), train["keys"], strict=True))},
    }


def stemmed(phrases: list[list[str]], stem: Callable[[str], str], units: re.Pattern[str]) -> list[list[str]]:
    return [[units.sub(lambda unit: stem(unit[0]), phrase.lower()) for phrase in row] for row in phrases]


def micro_scores(phrases: list[list[str]], keys: Sequence, cutoff: int) -> str:
    """Precision, recall and F. A document that gets fewer phrases than the cutoff is charged for the rest."""
    hits = 0
    for found, expected in zip(phrases, keys, strict=True):
        hits += sum(not set(forms).isdisjoint(found[:cutoff]) for forms in expected)
    offered, total = cutoff * len(phrases), sum(map(len, keys))
    return " / ".join(f"{100 * share:.1f}" for share in (hits / offered, hits / total, 2 * hits / (offered + total)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    directory = parser.parse_args().corpora
    print("| corpus | keys | system | P / R / F at", " | at ".join(map(str, CUTOFFS)), "| at 15, stemmed by parts |")
    for corpus, mode in STEMMER_MODES.items():
        train, test = (pd.read_parquet(directory / corpus / f"{split}.parquet") for split in ("train", "test"))
        stem = cache(PorterStemmer(mode).stem)
        for system, options in systems(train).items():
            phrases = [[found.phrase for found in row] for row in find_keyphrases(texts(test), **options)]
            for keys in test.filter(regex="^keys_.*_stem$"):
                scores = [micro_scores(stemmed(phrases, stem, WORDS), test[keys], cutoff) for cutoff in CUTOFFS]
                if corpus == "semeval2010":
                    scores.append(micro_scores(stemmed(phrases, stem, PARTS), test[keys], 15))
                print(f"| {corpus} | {keys.split('_')[1]} | {system} |", " | ".join(scores), "|", flush=True)


if __name__ == "__main__":
    main()
