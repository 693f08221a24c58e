"""The `evaluate` stage."""

from pyspark.sql import functions as F

from latexspark.attributes.metrics import MatchCounts
from latexspark.attributes.serialization import SerializedModel
from latexspark.evaluation.gold_answers import read_gold_answers, score_gold_answers
from latexspark.spark.catalog.corrections import format_key
from latexspark.spark.output.tables import TableName
from latexspark.spark.run.context import RunContext


def score_held_out(run: RunContext, model: SerializedModel) -> dict[str, MatchCounts]:
    """Return the scores of `model` on its held-out catalog values, for the selected attributes."""
    return {
        name: score
        for name, score in model.deserialize().count_held_out_matches(run.config).items()
        if name in run.attributes
    }


def score_extractions(run: RunContext, answers_file: str) -> dict[str, MatchCounts]:
    """Return the scores of the accepted extractions, on the products and attributes in `answers_file`."""
    answers = read_gold_answers(answers_file, run.config)
    answers = [answer for answer in answers if answer.attribute in run.attributes]
    answer_keys = {answer.key for answer in answers}
    answer_ids = run.spark.createDataFrame([(list(key),) for key in answer_keys], "id array<string>")
    accepted = run.output.read(TableName.EXTRACTIONS).where("accepted")
    if (keys := run.catalog.keys) is not None:
        accepted = accepted.join(keys, "key", "left_semi")
        selected_ids = keys.select(format_key(keys).alias("id")).join(answer_ids, "id")
        selected_keys = {tuple(row.id) for row in selected_ids.collect()}
        answers = [answer for answer in answers if answer.key in selected_keys]
    values = accepted.select(format_key(accepted).alias("id"), "attribute", "value", "text_value")
    rows = values.join(F.broadcast(answer_ids), "id").collect()
    accepted_values = [(row.id, row.attribute, row.text_value or row.value) for row in rows]
    return score_gold_answers(answers, accepted_values, run.config)
