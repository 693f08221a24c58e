# latexspark comparisons conf/comparisons.yaml -o out. docs/comparisons.md has every key.
catalog:
  source: reviews.parquet
  id: review_id
  text: [title, body]
  language: en
comparisons:
  examples: examples.jsonl  # a sentence a line, with its comparisons
  # detector: dependency    # far quicker than the transformer, and less exact
