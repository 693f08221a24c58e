"""The `changes` table of the output directory: changes that another system makes, since we do not write its catalog."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from latexspark.spark.output.tables import TableName
from latexspark.spark.run.context import RunContext
from latexspark.spark.write_back.cell_encoding import holds_change
from latexspark.spark.write_back.cell_tables import CellTable
from latexspark.spark.write_back.change_log import State, has_state, resolve_attributes, upgrade_changes

PROPOSALS_TABLE = TableName.CHANGES


class Proposals:
    """A stored proposal is `applied` once the catalog has been seen to hold it, and `abandoned` until then."""

    def __init__(self, cell_table: CellTable) -> None:
        self._cell_table = cell_table
        self._stored = upgrade_changes(cell_table.run.output.read(PROPOSALS_TABLE), cell_table)
        self._logged_cells = self._stored.select("column", "attribute").distinct().collect()

    def read_all(self) -> DataFrame:
        """Return the rows about the run's attributes, in any state."""
        return resolve_attributes(self._stored, self._cell_table, self._logged_cells)

    def read_effective(self) -> DataFrame:
        """Return the observations, and the proposals that reached the catalog."""
        rows = self.read_with_present_states().where(has_state(State.APPLIED, State.OBSERVED))
        return resolve_attributes(rows, self._cell_table, self._logged_cells)

    def read_with_present_states(self) -> DataFrame:
        is_open, row_key = has_state(State.PROPOSED, State.ABANDONED), ["key", "column", "run_id"]
        cells = self._cell_table.join_cells(self.read_all().where(is_open))
        imported = (
            cells.where(holds_change(F.col("cell"), F.struct("new_value", "new_unit"))).select(row_key).distinct()
        )
        rows = self._stored.join(imported.withColumn("is_imported", F.lit(True)), row_key, "left")
        state = F.when(~is_open, F.col("state")).when(F.col("is_imported"), State.APPLIED.value)
        return rows.withColumn("state", state.otherwise(State.ABANDONED.value)).select(self._stored.columns)


def open_proposals(cell_table: CellTable) -> Proposals | None:
    return Proposals(cell_table) if cell_table.run.output.exists(PROPOSALS_TABLE) else None


def write_proposals(
    run: RunContext, changes: DataFrame, earlier: Proposals | None, observations: DataFrame | None
) -> None:
    """An earlier proposal stays unless it is made again, since it may yet be imported."""
    rows = changes.withColumn("state", F.lit(State.PROPOSED.value))
    if earlier:
        identity = F.struct("key", "column", "new_value")
        is_repeated = (identity == F.col("repeated")) & has_state(State.ABANDONED)
        repeated = changes.select(identity.alias("repeated"))
        rows = rows.unionByName(earlier.read_with_present_states().join(repeated, is_repeated, "left_anti"))
    run.output.write(PROPOSALS_TABLE, rows if observations is None else rows.unionByName(observations))
