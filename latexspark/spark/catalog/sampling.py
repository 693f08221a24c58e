"""Deterministic samples, drawn by hash so that they depend on neither row order nor partitioning."""

from collections.abc import Callable

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

_BYTES_PER_PRODUCT = 2_000  # a catalog of longer texts yields fewer products
_MIN_SAMPLE_SIZE = 100
_MIN_PRODUCTS_PER_CATEGORY = 12
_HASH_RANGE = 1 << 30


def sample_stratified(products: DataFrame, attributes: Column, size: int, required: Column | None = None) -> DataFrame:
    """Return about `size / 2` to `2 * size` products, keeping rare attributes, categories and languages.

    `attributes` lists those that a product has a value for. Variants stay together. Products that meet `required`
    are added to the sample. A catalog of at most `size` products is returned whole.
    """
    attribute_strata = F.transform(attributes, lambda name: F.concat_ws(" ", F.lit("attribute"), "language", name))
    strata = F.concat(F.array(F.lit("all"), F.concat_ws(" ", F.lit("category"), "category")), attribute_strata)
    length = F.aggregate("texts", F.lit(0).cast("long"), lambda total, entry: total + F.octet_length(entry["text"]))
    stratum = F.col("stratum")
    is_category = F.substring_index(stratum, " ", 1) == "category"
    members = products.select(F.explode(strata).alias("stratum"), length.alias("length"))
    counts = members.groupBy("stratum").agg(F.count("*").alias("products"), F.sum("length").alias("length"))
    # With more than `size` strata, the smallest categories get no quota.
    stratum_counts = counts.orderBy(is_category, F.desc("products"), stratum).limit(size).collect()
    if not stratum_counts:
        return products
    totals = next(row for row in stratum_counts if row.stratum == "all")
    size = min(size, max(size * _BYTES_PER_PRODUCT * totals.products // max(totals.length, 1), _MIN_SAMPLE_SIZE))
    if totals.products <= size:
        return products

    category_count = sum(row.stratum.startswith("category") for row in stratum_counts)
    category_quota = size / 3 / max(category_count, 1)
    quotas = {
        "all": size / 2,
        "attribute": size / 3 / max(len(stratum_counts) - category_count - 1, 1),
        "category": min(max(category_quota, _MIN_PRODUCTS_PER_CATEGORY), 4 * category_quota),
    }
    rates = {row.stratum: quotas[row.stratum.partition(" ")[0]] / row.products for row in stratum_counts}
    exponents = {name: _round_log2(rate / rates["all"]) for name, rate in rates.items()}
    # One predicate for each power of two of the rate: Spark tests `isin` in constant time, but scans a map.
    is_sampled = (_hash_family() < rates["all"]) | (F.lit(False) if required is None else required)
    for exponent in sorted(set(exponents.values()) - {0}):
        names = [name for name in exponents if exponents[name] == exponent]
        is_sampled |= (_hash_family() < rates["all"] * 2**exponent) & F.exists(strata, _match_any(names))
    return products.where(is_sampled)


def sample_uniformly(products: DataFrame, fraction: float) -> DataFrame:
    """Return about `fraction` of `products`. Variants stay together."""
    return products.where(_hash_family() < fraction)


def sample_lowest_hashes(rows: DataFrame, row_hash: Column, size: int) -> DataFrame:
    """Return the rows that have the `size` lowest distinct values of `row_hash`.

    Only hashes are sorted, so no task has to hold `size` rows.
    """
    lowest = rows.select(row_hash.alias("hash")).distinct().orderBy("hash").limit(size)
    return rows.where(row_hash <= lowest.agg(F.max("hash")).collect()[0][0])


def hash_to_fraction(*columns: Column | str) -> Column:
    """Return a hash of `columns` that is uniform in [0, 1)."""
    return F.pmod(F.xxhash64(*columns), F.lit(_HASH_RANGE)) / _HASH_RANGE


def _hash_family() -> Column:
    return hash_to_fraction(F.coalesce("family", F.to_json("key")))


def _round_log2(ratio: float) -> int:
    return max(int(ratio * 1.5).bit_length() - 1, 0)


def _match_any(names: list[str]) -> Callable[[Column], Column]:
    return lambda name: name.isin(names)
