catalog:
  source: reviews.jsonl
  id: id
  text: text
comparisons:
  detector: dependency
  examples: examples.jsonl
  unlabeled: unlabeled.jsonl
  expansion:
    k: 1
