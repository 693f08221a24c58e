"""Random histories of a catalog, checked against a plain Python model of who owns each cell.

LATEXSPARK_STATEFUL_EXAMPLES and LATEXSPARK_STATEFUL_SEED set the number of histories and their seed.
"""

import os
from dataclasses import dataclass
from enum import Enum, auto

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from latexspark.errors import InputError
from latexspark.spark.write_back.loss_causes import NEWEST_EXAMINED_COUNT
from tests.support.kettle_job import (
    ATTRIBUTES,
    UNINFORMATIVE_DESCRIPTION,
    KettleJob,
    describe_kettle,
    get_stated_values,
)

pytestmark = pytest.mark.end_to_end

EXAMPLE_COUNT = int(os.environ.get("LATEXSPARK_STATEFUL_EXAMPLES", "2"))
SEED = int(os.environ.get("LATEXSPARK_STATEFUL_SEED", "0"))
STEP_COUNT = 12
EMPTY_COUNT, FILLED_COUNT = 4, 8  # enough agreeing cells that people's values never look like a change of unit
PRODUCT_IDS = range(EMPTY_COUNT)
CELLS = [(product_id, name) for product_id in PRODUCT_IDS for name in ATTRIBUTES]
PERSON_VALUES = {"weight": 9.5, "power": 777}

cell_lists = st.lists(st.sampled_from(CELLS), min_size=1, max_size=3, unique=True)


@dataclass(frozen=True)
class Text:
    description: str
    variant: int | None = None  # of the values that it states

    def get_value(self, attribute):
        return None if self.variant is None else get_stated_values(self.variant)[attribute]


def create_text(variant):
    return Text(describe_kettle(get_stated_values(variant)), variant)


BLANK_TEXT = Text("")
TEXTS = [*map(create_text, (9, 15)), Text(UNINFORMATIVE_DESCRIPTION), BLANK_TEXT]


class Refill(Enum):
    """Whether `apply` fills an empty cell that has an accepted value."""

    REQUIRED = auto()
    FORBIDDEN = auto()
    UNSPECIFIED = auto()


class WriteBackMachine(RuleBasedStateMachine):
    """Starts after a first `backfill` and `apply`."""

    def __init__(self, job):
        super().__init__()
        self.job, self.original_cells = (
            job,
            {cell: value for cell, value in job.read_cells().items() if cell not in CELLS},
        )
        self.texts = {product_id: create_text(product_id) for product_id in PRODUCT_IDS}
        self.read_texts, self.max_power, self.read_max_power = dict(self.texts), None, None
        self.fills = {cell: self.texts[cell[0]].get_value(cell[1]) for cell in CELLS}
        self.person_values, self.refills = {}, dict.fromkeys(CELLS, Refill.REQUIRED)
        self.reloaded_cells, self.load_count, self.output_count = set(), 0, 0
        self.can_undo = True  # repeating `undo` does nothing, and takes seconds

    @invariant()
    def check_cells(self):
        assert self.job.read_cells() == self.original_cells | self.person_values | self.fills

    @rule(cells=cell_lists, clears=st.booleans())
    def edit_cells(self, cells, clears):
        for cell in cells:
            value = None if clears else PERSON_VALUES[cell[1]]
            self.job.update_product(cell[0], **{cell[1]: "NULL" if clears else str(value)})
            if self.fills.pop(cell, None):
                self.refills[cell] = Refill.FORBIDDEN
            self.person_values.pop(cell, None)
            self.person_values |= {} if clears else {cell: value}

    @rule(texts=st.dictionaries(st.sampled_from(PRODUCT_IDS), st.sampled_from(TEXTS), min_size=1))
    def edit_texts(self, texts):
        for product_id, text in texts.items():
            self.job.update_product(product_id, description=repr(text.description))
        self.texts |= texts

    # Beyond that many loads between two runs, a reload may be reported as `emptied`.
    @precondition(lambda self: self.load_count < NEWEST_EXAMINED_COUNT)
    @rule()
    def reload_without_fills(self):
        products = self.job.read_products()
        for product_id, name in self.fills:
            products[product_id][name] = None
        self.job.overwrite_catalog(products.values())
        self.reloaded_cells |= self.fills.keys()
        self.fills, self.load_count = {}, self.load_count + 1

    @precondition(lambda self: self.load_count < NEWEST_EXAMINED_COUNT)
    @rule(column_type=st.sampled_from([("power", pa.float64()), ("id", pa.int64()), ("weight", pa.float64())]))
    def change_column_type(self, column_type):
        self.job.overwrite_catalog(self.job.read_products().values(), **dict([column_type]))
        self.load_count += 1

    @rule(max_power=st.sampled_from([2050, 2500, None]))
    def change_config(self, max_power):
        self.job.config["attributes"]["power"]["max"] = self.max_power = max_power

    @rule(then_applies=st.booleans())
    def backfill(self, then_applies):
        self.job.extract()
        self.read_texts, self.read_max_power = dict(self.texts), self.max_power
        if then_applies:
            self.apply(refill=False)

    @rule(first_id=st.sampled_from(PRODUCT_IDS), then_applies=st.booleans())
    def backfill_slice_into_new_output(self, first_id, then_applies):
        self.output_count += 1
        self.job.output_directory = self.job.output_directory.with_name(f"out {self.output_count}")
        self.job.extract(where=f"id >= {first_id}")
        self.read_texts = {product_id: text for product_id, text in self.texts.items() if product_id >= first_id}
        self.read_max_power = self.max_power
        if then_applies:
            self.apply(refill=False)

    @rule(refill=st.booleans())
    def apply(self, refill):
        if self.max_power != self.read_max_power:
            with pytest.raises(InputError, match="Run `backfill`"):
                self.job.apply(refill=refill)
            return
        outcomes = self.job.apply(refill=refill)
        actual_cells = self.job.read_cells()
        for cell in (cell for cell in CELLS if cell not in self.person_values):
            assert actual_cells.get(cell) in self._list_valid_values(cell), (cell, outcomes.get(cell))
            if actual_cells.get(cell) != self.fills.get(cell):
                self.refills[cell] = Refill.REQUIRED
        self._adopt_fills(actual_cells)
        if any(outcome in ("fill", "update", "withdraw") for outcome in outcomes.values()):
            self.load_count, self.can_undo = 0, True

    def _list_valid_values(self, cell):
        (product_id, name), fill = cell, self.fills.get(cell)
        text = self.texts[product_id]
        if self.read_texts.get(product_id) != text or text == BLANK_TEXT:
            return [fill]
        value = text.get_value(name)
        if value and name == "power" and value > (self.max_power or value):
            value = None
        if self.refills[cell] == Refill.UNSPECIFIED:
            return [fill, value]
        return [fill] if self.refills[cell] == Refill.FORBIDDEN else [value]

    @precondition(lambda self: self.can_undo)
    @rule()
    def undo(self):
        outcomes, self.can_undo = self.job.undo(), False
        actual_cells = self.job.read_cells()
        for cell, outcome in outcomes.items():
            if outcome == "undo":  # a restored value is ours again, and changes only with its text
                self.refills[cell] = Refill.UNSPECIFIED if cell in actual_cells else Refill.FORBIDDEN
            elif cell in self.reloaded_cells and self.refills[cell] == Refill.REQUIRED and cell not in self.fills:
                self.refills[cell] = Refill.UNSPECIFIED
        untouched_cells = [cell for cell in CELLS if outcomes.get(cell) != "undo" and cell not in self.person_values]
        assert [actual_cells.get(cell) for cell in untouched_cells] == [
            self.fills.get(cell) for cell in untouched_cells
        ]
        self._adopt_fills(actual_cells)

    def _adopt_fills(self, actual_cells):
        self.fills = {
            cell: actual_cells[cell] for cell in CELLS if cell in actual_cells and cell not in self.person_values
        }

    def teardown(self):
        """Undoing every `apply`, newest first, leaves only the original cells and people's values."""
        changes = self.job.read_change_log()
        undone_run_ids = {row["undoes"] for row in changes if row["action"] == "undo"}
        run_ids = {row["run_id"] for row in changes if row["action"] in ("fill", "update", "withdraw")}
        for run_id in sorted(run_ids - undone_run_ids, reverse=True):
            self.job.undo(run_id=run_id)
        assert self.job.read_cells() == self.original_cells | self.person_values


def test_no_history_harms_a_cell(spark, tmp_path_factory):
    template = KettleJob(spark, tmp_path_factory.mktemp("template"))
    template.create_catalog(EMPTY_COUNT, FILLED_COUNT)
    template.extract()
    template.apply()

    @seed(SEED)
    def create_machine():
        return WriteBackMachine(template.copy_to(tmp_path_factory.mktemp("history")))

    run_state_machine_as_test(
        create_machine,
        settings=settings(
            max_examples=EXAMPLE_COUNT,
            stateful_step_count=STEP_COUNT,
            deadline=None,
            database=None,
            phases=[Phase.generate],  # shrinking would repeat minutes of Spark jobs for each attempt
            suppress_health_check=list(HealthCheck),
        ),
    )
