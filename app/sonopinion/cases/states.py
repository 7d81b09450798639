"""What the worklist filters by. It is kept on the case's row, which makes lists quick."""

import unicodedata

from sonopinion.cases.tables import Case, Lesion, Reading

BIOPSY = frozenset({"4A", "4B", "4C", "5"})
NO_BIOPSY = frozenset({"1", "2", "3"})

_LONGEST_SEARCH_TEXT = 600  # PostgreSQL can't index a value of much more than 2,400 bytes


def disagrees(birads: str, category: str | None) -> bool:
    """Whether one of the two would biopsy and the other would not."""
    both = {birads, category}
    return bool(both & BIOPSY and both & NO_BIOPSY)


def searchable(text: str) -> str:
    """The text without letter case or accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def refresh(case: Case) -> None:
    known_by = (case.patient_id, case.patient_name, case.accession)
    case.search_text = searchable(" ".join(filter(None, known_by)))[:_LONGEST_SEARCH_TEXT]

    lesions = case.active_lesions
    case.scored = any(lesion.first_scored_at for lesion in lesions)
    if not lesions:
        case.state = "needs-boxes"
    else:
        case.state = "read" if all(map(_standing_readings, lesions)) else "unread"

    standing = [(lesion, reading) for lesion in lesions for reading in _standing_readings(lesion)]
    case.disagree = any(
        disagrees(reading.birads, lesion.opinion.category) for lesion, reading in standing
    )
    case.awaiting_pathology = any(
        reading.birads in BIOPSY and not _diagnosed(lesion) for lesion, reading in standing
    )


def _standing_readings(lesion: Lesion) -> list[Reading]:
    """Each reader's latest signed reading."""
    latest = {reading.reader_id: reading for reading in lesion.readings if reading.signed}
    return list(latest.values())


def _diagnosed(lesion: Lesion) -> bool:
    return lesion.outcome is not None and lesion.outcome.result != "non-diagnostic"
