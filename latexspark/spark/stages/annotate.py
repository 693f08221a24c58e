"""The `annotate` stage."""

from collections.abc import Sequence

from pyspark.sql import functions as F

from latexspark.attributes.annotation import Annotator
from latexspark.attributes.attribute import Alias
from latexspark.attributes.schema import ANNOTATIONS
from latexspark.progress import time_stage
from latexspark.spark.output.tables import Provenance, TableName
from latexspark.spark.run.digests import compute_digest
from latexspark.spark.runtime.arrow_batches import map_batches
from latexspark.spark.stages.training_inputs import TrainingInputs


def compute_annotations_provenance(inputs: TrainingInputs, aliases: Sequence[Alias]) -> Provenance:
    return {"inputs": compute_digest(__name__, inputs.digest, aliases)}


def write_annotations(inputs: TrainingInputs, aliases: Sequence[Alias]) -> None:
    run = inputs.run
    with time_stage("Annotating"):
        annotations = map_batches(inputs.sample, Annotator(inputs.attributes, aliases), ANNOTATIONS)
        if run.selection.attributes and run.output.exists(TableName.ANNOTATIONS):
            # A row holds the labels of all attributes, and those of the unselected ones are kept.
            others = F.filter("labels", lambda label: ~label["attribute"].isin(list(run.attributes)))
            previous = run.output.read(TableName.ANNOTATIONS).select("key", "texts", others.alias("others"))
            labels = F.coalesce(F.concat("labels", "others"), "labels")
            annotations = annotations.join(previous, ["key", "texts"], "left").withColumn("labels", labels)
            annotations = annotations.select("key", *ANNOTATIONS.names)
        provenance = compute_annotations_provenance(inputs, aliases)
        run.output.replace_slice(TableName.ANNOTATIONS, annotations, run.catalog.keys, None, provenance)
