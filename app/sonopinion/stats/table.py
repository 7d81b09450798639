"""A user's table of outcomes and scores, as the columns that the statistics take."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from sonopinion.errors import InvalidInputError
from sonopinion.stats.readers import BIOPSY_THRESHOLD, BIRADS_SCORES
from sonopinion.tables.labels import parse_label
from sonopinion.tables.numbers import parse_number
from sonopinion.tables.sheet import Sheet, SheetRow, column_key, read_sheet

_MISSING = {"", "na", "n/a", "nan", "null", "none"}
_UNSETTLED = {"highrisk", "nondiagnostic"}
_NO_JUDGEMENT = {"0", "6"}
# Some sites and data sets do not divide category 4.
TYPED_SCORES = BIRADS_SCORES | {"4": BIOPSY_THRESHOLD}


@dataclass(frozen=True, slots=True)
class ScoredRows:
    truth: list[int]
    score: list[float]
    patients: list[str | int]
    are_birads: bool
    are_probabilities: bool
    threshold: float | None
    """The one asked for, or else the usual one for such scores, if they have one."""
    left_out: Counter[str]
    """Rows, by the reason."""


def read_scores(
    path: Path, *, truth: str, score: str, patient: str | None = None, threshold: str | None = None
) -> ScoredRows:
    """Rows are grouped by `patient`, or else by a column of that name if there is one."""
    sheet = read_sheet(path, required=[truth, score, patient] if patient else [truth, score])
    is_birads = _holds_birads(sheet, score)
    labels: list[int] = []
    scores: list[float] = []
    patients: list[str | int] = []
    left_out: Counter[str] = Counter()
    for row in sheet.rows:
        label = _label(sheet, row, truth)
        value = _category(sheet, row, score) if is_birads else _number(sheet, row, score)
        if label is None or value is None:
            left_out["no benign or malignant outcome" if label is None else "no score"] += 1
            continue
        labels.append(label)
        scores.append(value)
        patients.append(sheet.text(row, patient or "patient") or row.number)
    if not labels:
        raise InvalidInputError(f"{sheet.name}: no row has both a {truth} and a {score}")
    are_probabilities = not is_birads and min(scores) >= 0 and max(scores) <= 1
    if threshold is not None:
        cut: float | None = _threshold(threshold, is_birads)
    elif is_birads:
        cut = BIOPSY_THRESHOLD
    else:
        cut = 0.5 if are_probabilities else None
    return ScoredRows(labels, scores, patients, is_birads, are_probabilities, cut, left_out)


def birads_category(text: str) -> str:
    """`BI-RADS 4a` as `4A`."""
    return column_key(text).removeprefix("birads").upper()


def _holds_birads(sheet: Sheet, column: str) -> bool:
    texts = {sheet.text(row, column) for row in sheet.rows}
    telling = {"2", "3", "4", "5"} if "birads" in column_key(column) else set()
    return not (telling | {"4A", "4B", "4C"}).isdisjoint(map(birads_category, texts))


def _label(sheet: Sheet, row: SheetRow, column: str) -> int | None:
    text = sheet.text(row, column)
    label = parse_label(text)
    if label is None and column_key(text) not in _MISSING | _UNSETTLED:
        raise sheet.error(row, f"{column} {text[:60]!r} must be benign or malignant (0 or 1)")
    return label


def _category(sheet: Sheet, row: SheetRow, column: str) -> float | None:
    text = sheet.text(row, column)
    category = birads_category(text)
    if text.casefold() in _MISSING or category in _NO_JUDGEMENT:
        return None
    if category not in TYPED_SCORES:
        raise sheet.error(row, f"{column} {text[:60]!r} is not a BI-RADS category")
    return TYPED_SCORES[category]


def _number(sheet: Sheet, row: SheetRow, column: str) -> float | None:
    text = sheet.text(row, column)
    if text.casefold() in _MISSING:
        return None
    call = parse_label(text)
    return sheet.number(row, column) if call is None else call


def _threshold(given: str, is_birads: bool) -> float:
    if is_birads and birads_category(given) in TYPED_SCORES:
        return TYPED_SCORES[birads_category(given)]
    try:
        return parse_number(given, shown_mark="," if "," in given else ".")
    except InvalidInputError as error:
        raise InvalidInputError(f"the threshold {error}") from None
