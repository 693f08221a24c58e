from pyspark.sql import functions as F

from latexspark.spark.catalog.sampling import sample_lowest_hashes, sample_stratified


def test_a_sample_keeps_rare_attributes_and_categories(spark):
    products = spark.range(20_000).select(
        F.struct("id").alias("key"),
        F.expr("array(struct('text' as text))").alias("texts"),
        F.lit("en").alias("language"),
        F.expr("if(id < 20, 'rare', 'common')").alias("category"),
        F.lit(None).cast("string").alias("family"),
        F.expr("if(id between 100 and 129, array('usual', 'scarce'), array('usual'))").alias("names"),
    )
    ids = {row.key.id for row in sample_stratified(products, F.col("names"), 600).select("key").collect()}
    assert ids >= {*range(20), *range(100, 130)}
    assert 200 < len(ids) < 1200


def test_lowest_hashes_keeps_every_row_of_a_sampled_hash(spark):
    rows = sample_lowest_hashes(spark.range(30), F.col("id") % 10, 2).collect()
    assert sorted(row.id for row in rows) == [0, 1, 10, 11, 20, 21]
