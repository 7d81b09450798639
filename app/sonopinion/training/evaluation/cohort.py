"""A labelled table as whole lesions, which are what an evaluation counts."""

from dataclasses import dataclass
from pathlib import Path

from sonopinion.imaging.frame import Plane
from sonopinion.tables.lesions import LesionRow, read_lesion_table
from sonopinion.training.examples import Rows, load_examples


@dataclass(frozen=True, slots=True, eq=False)
class Lesion:
    planes: list[Plane]
    rows: list[int]
    """Each plane's position among the examples."""
    label: int
    group: int
    first_row: LesionRow


class Cohort:
    def __init__(self, table: Path) -> None:
        self.examples = load_examples(table)
        self.table_rows = read_lesion_table(table).rows

    def lesions(self, rows: Rows) -> list[Lesion]:
        examples = self.examples
        rows_of: dict[str, list[int]] = {}
        for row in rows.tolist():
            rows_of.setdefault(examples.items[row].lesion, []).append(row)
        return [
            Lesion(
                planes=[examples.items[row].plane for row in own],
                rows=own,
                label=int(examples.labels[own[0]]),
                group=int(examples.groups[own[0]]),
                first_row=self.table_rows[own[0]],
            )
            for own in rows_of.values()
        ]
