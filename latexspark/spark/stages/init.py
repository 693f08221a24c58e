"""`init`: a bounded sample of a catalog, profiled on the driver."""

import json
from collections.abc import Sequence

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from latexspark.catalog.delimited import PARSE_ERROR_COLUMN
from latexspark.config.catalog import SourceConfig
from latexspark.errors import InputError
from latexspark.profiling.profile import CatalogProfile, profile_catalog
from latexspark.profiling.sample import build_sample_frame
from latexspark.progress import time_stage
from latexspark.spark.catalog.column_paths import resolve_path
from latexspark.spark.catalog.sources import read_source
from latexspark.spark.runtime.errors import reraise_input_errors
from latexspark.spark.runtime.sql import get_column

_SAMPLE_CHARACTERS = 50_000_000  # a catalog of long rows yields fewer of them


def profile_source(spark: SparkSession, origin: SourceConfig, size: int, language: str | None = None) -> CatalogProfile:
    with time_stage("Profiling"), reraise_input_errors():
        source = read_source(spark, origin, [])
        columns = [
            get_column(name)
            for name, data_type in source.frame.dtypes
            if name != PARSE_ERROR_COLUMN and data_type != "binary"
        ]
        row = F.to_json(F.struct(*columns))
        is_valid = source.parse_error.isNull()
        product_count, malformed_count, parse_error = source.frame.agg(
            F.count_if(is_valid), F.count_if(~is_valid), F.min(source.parse_error)
        ).collect()[0]
        if malformed_count > product_count:
            raise InputError(
                f"Most rows cannot be read: {parse_error[:300]}\n"
                "If there are lines above the header, give its line as --header-row."
            )
        if not product_count:
            raise InputError(f"{origin.source or origin.table} has no rows.")
        rows = source.frame.where(is_valid)
        texts = rows.select(row.alias("row"))
        mean_length = texts.limit(1_000).agg(F.avg(F.length("row"))).collect()[0][0]
        size = min(size, max(int(_SAMPLE_CHARACTERS / mean_length), 100))
        # Sampled before serialization, then truncated by content hash, so that no file is favoured.
        sampled = rows.sample(fraction=min(1.5 * size / product_count, 1.0), seed=0).select(row.alias("row"))
        frame = build_sample_frame(json.loads(record.row) for record in sampled.orderBy(F.xxhash64("row")).take(size))

        def measure_uniqueness(names: Sequence[str]) -> float:
            ids = rows.select(*(resolve_path(rows.schema, name, "id").value for name in names))
            return ids.distinct().count() / product_count

        return profile_catalog(
            frame, origin, product_count, measure_uniqueness if len(frame) < product_count else None, language
        )
