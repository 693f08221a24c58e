"""The aggregates of a catalog and its extractions that the report shows. Their size is independent of the catalog's."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from latexspark.attributes.schema import CellStatus
from latexspark.report.examples import Example

# Values are counted in groups: the catalog's cells, the accepted rows of each `CellStatus`, and the rejected values
# of empty cells for each `RejectionReason`.
CATALOG = "catalog"
FILLS = CellStatus.MISSING.value
CONFLICTS = CellStatus.CONFLICTS.value

# Examples are in these groups and in `CONFLICTS`.
RANDOM_FILLS = "sample"
LOWEST_CONFIDENCE_FILLS = "lowest_confidence"


class ValueCounts(NamedTuple):
    total: int
    cells: list[dict[str, Any]]  # a sample of the distinct values: `text`, `number`, `unit`, `language` and `weight`


@dataclass
class ReportStatistics:
    product_count: int = 0
    value_counts: dict[tuple[str, str], ValueCounts] = field(default_factory=dict)  # by attribute and group
    examples: dict[tuple[str, str], list[Example]] = field(default_factory=dict)  # by attribute and group
    applicable_fractions: dict[str, float] = field(default_factory=dict)  # of the products, by attribute; else 1
    selection_description: str = ""

    def get_value_counts(self, attribute: str, group: str) -> ValueCounts:
        return self.value_counts.get((attribute, group), ValueCounts(0, []))
