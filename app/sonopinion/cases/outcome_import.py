"""Outcomes from a table. Nothing is recorded until every row names exactly one lesion."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar, get_args

from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases.audit.record import AnyRow, from_clinical_lesions
from sonopinion.cases.outcomes import record_outcome
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Basis, Case, Lesion, Outcome, Result, Side
from sonopinion.errors import InvalidInputError, TooLargeError
from sonopinion.tables.labels import parse_label
from sonopinion.tables.sheet import Sheet, SheetRow, column_key, read_sheet

MAX_CHANGES = 10_000
_LONGEST_DIAGNOSIS = 10_000
_FAULTS_NAMED = 10
_KEYS_A_QUERY = 1000
_CHANGES_A_TRANSACTION = 50  # so that readers' own writes don't wait for a long table

_HEADINGS = {
    "lesion": ("lesion", "lesion_id"),
    "accession": ("accession", "accession_number"),
    "patient_id": ("patient_id", "patient"),
    "issuer": ("issuer",),
    "number": ("lesion_number",),
    "side": ("side", "laterality"),
    "result": ("result", "outcome"),
    "diagnosis": ("diagnosis",),
    "basis": ("basis",),
}
_KEYS = {"lesion": Lesion.id, "accession": Case.accession, "patient_id": Case.patient_id}
_REQUIRED = [_HEADINGS["result"], tuple(name for key in _KEYS for name in _HEADINGS[key])]

_RESULTS: dict[str, Result] = {column_key(result): result for result in get_args(Result)}
_BASES: dict[str, Basis] = {column_key(basis): basis for basis in get_args(Basis)}
_SIDES: dict[str, Side] = {"left": "left", "l": "left", "right": "right", "r": "right"}

_CANDIDATES = from_clinical_lesions(
    Lesion.id.label("lesion"),
    Lesion.number,
    Lesion.side,
    Case.accession,
    Case.patient_id,
    Case.issuer,
    Outcome.result,
    Outcome.diagnosis,
    Outcome.basis,
)

Effect = Literal["new", "amends", "replaces"]
Word = TypeVar("Word")


@dataclass(frozen=True, slots=True)
class Change:
    row: int
    lesion_id: str
    lesion_number: int
    patient_id: str | None
    accession: str | None
    result: Result
    diagnosis: str
    basis: Basis | None
    effect: Effect
    """`amends` keeps the recorded result, and changes its diagnosis or basis."""


@dataclass(frozen=True, slots=True)
class OutcomeImport:
    changes: list[Change]
    unchanged: int
    """Rows whose outcome is already recorded."""
    blank: int
    """Rows with no result."""


@dataclass(frozen=True, slots=True)
class _Entry:
    source: SheetRow
    keys: dict[str, str]
    """Those of `_KEYS` that the row gives, the most exact first."""
    issuer: str
    number: int | None
    side: Side | None
    result: Result
    diagnosis: str
    basis: Basis | None


def plan_import(service: Service, table: bytes, name: str) -> OutcomeImport:
    sheet = read_sheet(table, name, required=_REQUIRED)
    if not sheet.rows:
        raise InvalidInputError(f"{name}: there are no rows below the header")
    faults: dict[int, InvalidInputError] = {}
    entries = []
    for row in sheet.rows:
        try:
            entries.append(_read(sheet, row))
        except InvalidInputError as fault:
            faults[row.number] = fault
    given = list(filter(None, entries))
    with service.database.read() as session:
        candidates = _candidates(session, given)

    changes: list[Change] = []
    matched: dict[str, _Entry] = {}
    for entry in given:
        try:
            lesion = _match(sheet, entry, candidates)
            earlier = matched.setdefault(lesion.lesion, entry)
            if earlier is not entry:
                cause = f"row {earlier.source.number} is for the same lesion; keep one of them"
                raise sheet.error(entry.source, cause)
            changes += filter(None, [_change(entry, lesion)])
        except InvalidInputError as fault:
            faults[entry.source.number] = fault
    _refuse(name, [faults[number] for number in sorted(faults)])
    if len(changes) > MAX_CHANGES:
        raise TooLargeError(f"{name}: a table may bring at most {MAX_CHANGES:,} new outcomes")
    return OutcomeImport(changes, len(given) - len(changes), len(entries) - len(given))


def record_changes(service: Service, changes: Sequence[Change], *, by: Caller) -> None:
    """If this is interrupted, importing the table again records the rest."""
    for start in range(0, len(changes), _CHANGES_A_TRANSACTION):
        with service.database.write() as session:
            for change in changes[start : start + _CHANGES_A_TRANSACTION]:
                record_outcome(
                    service,
                    session,
                    by=by,
                    lesion_id=change.lesion_id,
                    result=change.result,
                    diagnosis=change.diagnosis,
                    basis=change.basis,
                )


def _read(sheet: Sheet, row: SheetRow) -> _Entry | None:
    cells = {
        name: sheet.text(row, next(filter(sheet.column, headings), name))
        for name, headings in _HEADINGS.items()
    }

    def word(name: str, words: Mapping[str, Word]) -> Word | None:
        if cells[name] and column_key(cells[name]) not in words:
            expected = ", ".join(dict.fromkeys(map(str, words.values())))
            raise sheet.error(row, f"{name} {cells[name][:60]!r} must be one of {expected}")
        return words.get(column_key(cells[name]))

    label = parse_label(cells["result"])
    result = word("result", _RESULTS) if label is None else ("benign", "malignant")[label]
    if result is None:
        return None
    if any("\0" in cell for cell in cells.values()):
        raise sheet.error(row, "it holds a NUL character")
    if len(cells["diagnosis"]) > _LONGEST_DIAGNOSIS:
        raise sheet.error(row, f"the diagnosis is over {_LONGEST_DIAGNOSIS:,} characters long")
    numbered = "lesion_number" if cells["number"] else None
    if cells["lesion"].isdecimal():  # its number within the case, rather than its id
        numbered, cells["lesion"] = next(filter(sheet.column, _HEADINGS["lesion"])), ""
    keys = {key: cells[key] for key in _KEYS if cells[key]}
    if not keys:
        raise sheet.error(row, "it needs a lesion id, an accession number or a patient ID")
    number = sheet.number(row, numbered) if numbered else None
    if number is not None and not number.is_integer():
        raise sheet.error(row, f"{numbered} must be a whole number")
    return _Entry(
        source=row,
        keys=keys,
        issuer=cells["issuer"],
        number=None if number is None else int(number),
        side=word("side", _SIDES),
        result=result,
        diagnosis=cells["diagnosis"],
        basis=word("basis", _BASES),
    )


def _candidates(session: Session, entries: Iterable[_Entry]) -> dict[tuple[str, str], list[AnyRow]]:
    """The lesions that have each entry's most exact key."""
    wanted = defaultdict(set)
    for entry in entries:
        key, value = next(iter(entry.keys.items()))
        wanted[key].add(value)
    found = defaultdict(list)
    for key, distinct in wanted.items():
        values = list(distinct)
        for start in range(0, len(values), _KEYS_A_QUERY):
            query = _CANDIDATES.where(_KEYS[key].in_(values[start : start + _KEYS_A_QUERY]))
            for lesion in session.execute(query):
                found[key, getattr(lesion, key)].append(lesion)
    return found


def _match(
    sheet: Sheet, entry: _Entry, candidates: Mapping[tuple[str, str], list[AnyRow]]
) -> AnyRow:
    key, value = next(iter(entry.keys.items()))
    named = f"{key.replace('_id', ' ID')} {value[:60]!r}"
    found = candidates.get((key, value))
    if not found:
        raise sheet.error(entry.source, f"no lesion in the record has the {named}")
    fitting = [lesion for lesion in found if _agrees(entry, lesion)]
    if not fitting:
        cause = f"the row's patient, accession, side or lesion number doesn't fit the {named}"
        raise sheet.error(entry.source, cause)
    if len(fitting) > 1:
        cause = f"{len(fitting)} lesions fit the {named}; add the accession, side or lesion_number"
        raise sheet.error(entry.source, cause)
    return fitting[0]


def _agrees(entry: _Entry, lesion: AnyRow) -> bool:
    """Whether nothing that the row says of the lesion contradicts the record."""
    stored = {key: getattr(lesion, key) for key in entry.keys}
    return (
        all(_same_id(entry.keys[key], value) for key, value in stored.items() if value)
        and (not entry.issuer or _same_id(entry.issuer, lesion.issuer))
        and entry.number in (None, lesion.number)
        and (entry.side is None or lesion.side in (None, entry.side))
    )


def _same_id(given: str, stored: str) -> bool:
    """Spreadsheets drop leading zeros, and our export puts ' before what looks like a formula."""
    return given.lstrip("'0") == stored.lstrip("'0")


def _change(entry: _Entry, lesion: AnyRow) -> Change | None:
    """None if the row adds nothing. What it leaves blank of the same result is kept."""
    diagnosis, basis = entry.diagnosis, entry.basis
    effect: Effect = "replaces" if lesion.result else "new"
    if entry.result == lesion.result:
        effect = "amends"
        if diagnosis in ("", f"'{lesion.diagnosis}"):
            diagnosis = lesion.diagnosis
        basis = basis or lesion.basis
        if (diagnosis, basis) == (lesion.diagnosis, lesion.basis):
            return None
    return Change(
        row=entry.source.number,
        lesion_id=lesion.lesion,
        lesion_number=lesion.number,
        patient_id=lesion.patient_id,
        accession=lesion.accession,
        result=entry.result,
        diagnosis=diagnosis,
        basis=basis,
        effect=effect,
    )


def _refuse(name: str, faults: list[InvalidInputError]) -> None:
    if faults:
        lines = [str(fault).removeprefix(f"{name}, ") for fault in faults[:_FAULTS_NAMED]]
        if len(faults) > _FAULTS_NAMED:
            lines.append(f"and {len(faults) - _FAULTS_NAMED:,} more rows")
        raise InvalidInputError("\n".join([f"{name}: nothing was recorded.", *lines]))
