"""Structural alignment on the cluster. Seeds are sent to the executors, and only top matches are collected."""

from functools import cached_property

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from latexspark.comparisons.alignment import ALIGNMENTS, BEST_FIRST, Aligner, top
from latexspark.comparisons.parses import PARSES, parse
from latexspark.comparisons.recipe import Recipe
from latexspark.comparisons.reviews import sentences_of
from latexspark.comparisons.sentences import TOKENS, Sentences
from latexspark.comparisons.vectors import COOCCURRENCES, DIMENSIONS, MAX_WORDS, WordVectors, count_cooccurrences
from latexspark.progress import time_stage
from latexspark.spark.catalog.sampling import sample_lowest_hashes
from latexspark.spark.output.tables import TableName
from latexspark.spark.run.context import RunContext
from latexspark.spark.run.digests import compute_digest
from latexspark.spark.runtime.arrow_batches import (
    build_sort_columns,
    cache_frame,
    collect_table,
    count_cores,
    map_batches,
)

_SENTENCES = pa.schema([("text", pa.string())])


class SparkCorpus:
    """A `comparisons.corpus.Corpus` of a frame of reviews, whose one column is `text`."""

    def __init__(self, run: RunContext, reviews: DataFrame, recipe: Recipe) -> None:
        self._run, self._all_reviews, self._recipe = run, reviews, recipe

    @cached_property
    def _reviews(self) -> DataFrame:
        """Each review has at least one sentence, so `max_sentences` reviews are enough."""
        return _sample_texts(self._all_reviews, self._recipe.expansion.max_sentences)

    @cached_property
    def fingerprint(self) -> list[int]:
        return list(self._reviews.agg(F.count("*"), F.bit_xor(F.xxhash64("text"))).collect()[0])

    @cached_property
    def _sentences(self) -> DataFrame:
        language = self._recipe.language

        def split_sentences(batch: pa.RecordBatch) -> pa.Table:
            return pa.table([list(sentences_of(batch["text"].to_pylist(), language))], _SENTENCES)

        reviews = self._reviews.repartition(count_cores(self._run.spark))
        return _sample_texts(
            map_batches(reviews, split_sentences, _SENTENCES, keyed=False), self._recipe.expansion.max_sentences
        )

    @cached_property
    def _parses(self) -> DataFrame:
        run, pipeline = self._run, self._recipe.pipeline
        provenance = {
            "inputs": compute_digest(__name__, self.fingerprint, pipeline, self._recipe.expansion.max_sentences)
        }
        if run.full or run.output.read_provenance(TableName.PARSES) != provenance:
            with time_stage("Parsing sentences"):
                sentences = self._sentences.repartition(count_cores(run.spark))
                parses = map_batches(
                    sentences, lambda batch: parse(batch["text"].to_pylist(), pipeline), PARSES, keyed=False
                )
                run.output.write(TableName.PARSES, parses, provenance)
        return run.output.read(TableName.PARSES)

    def sample(self, size: int) -> list[str]:
        sentences = self._parses if self._recipe.k else self._sentences
        return [row.text for row in sentences.select("text").orderBy(F.md5("text")).limit(size).collect()]

    def vectors(self) -> WordVectors:
        def count_batch(batch: pa.RecordBatch) -> pa.Table:
            return count_cooccurrences(Sentences(pa.table(batch)))

        batch_counts = map_batches(self._parses.select(TOKENS.names), count_batch, COOCCURRENCES, keyed=False)
        counts = batch_counts.groupBy("word", "context").agg(F.sum("count").alias("count"))
        with time_stage("Counting neighbouring words"), cache_frame(counts):
            # The window is symmetric, so the most frequent words are the most frequent contexts too.
            totals = counts.groupBy("word").agg(F.sum("count").alias("total")).orderBy(F.desc("total"), "word")
            words = collect_table(totals.select("word").limit(MAX_WORDS), pa.schema([COOCCURRENCES[0]]))["word"]
            is_kept = F.col("context").isin(words[:DIMENSIONS].to_pylist())
            kept = counts.where(is_kept).join(F.broadcast(totals.limit(MAX_WORDS)), "word", "left_semi")
            return WordVectors.among(words.to_numpy(), collect_table(kept, COOCCURRENCES))

    def align(self, aligner: Aligner) -> pa.Table:
        alignments = map_batches(
            self._parses, lambda batch: top(aligner(pa.table(batch)), aligner.k), ALIGNMENTS, keyed=False
        )
        rank = F.row_number().over(Window.partitionBy("seed").orderBy(*build_sort_columns(BEST_FIRST)))
        with time_stage("Aligning"):
            best = alignments.withColumn("rank", rank).where(F.col("rank") <= aligner.k).drop("rank")
            return top(collect_table(best, ALIGNMENTS), aligner.k)


def _sample_texts(texts: DataFrame, size: int) -> DataFrame:
    """Return at most `size` distinct texts."""
    return sample_lowest_hashes(texts, F.md5("text"), size).distinct()
