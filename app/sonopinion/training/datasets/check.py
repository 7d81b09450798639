"""What would make a lesion table unfit to train or test on."""

from collections.abc import Iterator
from dataclasses import dataclass

from sonopinion.errors import InvalidInputError
from sonopinion.imaging.frame import Pixels
from sonopinion.tables.lesions import LesionRow, LesionTable
from sonopinion.training.datasets.duplicates import near_duplicates

_SAME_LESION_OVERLAP = 0.3


@dataclass(frozen=True, slots=True)
class Findings:
    faults: list[str]
    copies: int
    """Groups of near-duplicates that agree on patient and label, and so do no harm."""


def check_table(table: LesionTable) -> Findings:
    faults: list[str] = []
    readable: list[LesionRow] = []

    def greys() -> Iterator[Pixels]:
        for row in table.rows:
            try:
                grey = row.load().frame.grey
            except InvalidInputError as error:
                faults.append(str(error))
                continue
            if row.mask and not row.mask.is_file():
                faults.append(f"row {row.number}: the mask {row.cell('mask')} is missing")
            if row.patient is None or row.label is None:
                faults.append(
                    f"row {row.number}: needs a patient, and benign or malignant as label"
                )
            readable.append(row)
            yield grey

    copies = 0
    for group in near_duplicates(greys()):
        rows = [readable[position] for position in group]
        if conflicts := _conflicts(rows):
            listed = "; ".join(
                f"row {row.number} ({row.cell('image')}, {row.patient}, {row.cell('label')})"
                for row in rows
            )
            faults.append(f"nearly the same image under {' and '.join(conflicts)}: {listed}")
        else:
            copies += 1
    return Findings(faults, copies)


def _conflicts(rows: list[LesionRow]) -> list[str]:
    conflicts = []
    if len({row.patient for row in rows}) > 1:
        conflicts.append("different patients")
    benign, malignant = ([row for row in rows if row.label == label] for label in (0, 1))
    if any(not _two_lesions(one, other) for one in benign for other in malignant):
        conflicts.append("different labels")
    return conflicts


def _two_lesions(one: LesionRow, other: LesionRow) -> bool:
    """One image may rightly show a benign and a malignant lesion."""
    if one.image != other.image or one.box is None or other.box is None:
        return False
    return one.box.overlap(other.box) < _SAME_LESION_OVERLAP
