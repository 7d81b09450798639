"""When each reader could first have seen an opinion. Only an earlier reading is unaided."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases.tables import EVERYONE, Case, Channel, Exposure, Image, Lesion
from sonopinion.database import insert_new

# Boxes that overlap this much on one image are taken to mark the same lesion.
_SAME_LESION_OVERLAP = 0.25


def is_reader(caller: Caller) -> bool:
    return caller.role == "radiologist"


def note_exposure(
    session: Session, lesions: Iterable[Lesion], *, reader: Caller | None, channel: Channel
) -> None:
    """Commit this before the lesions' opinions leave. `reader` is None if anyone may see them."""
    if reader is not None and not is_reader(reader):
        return
    session.flush()  # new lesions get their ids
    seeing = {"reader_id": reader.id if reader else EVERYONE, "channel": channel}
    rows = [
        {"lesion_id": lesion.id, "case_id": lesion.case_id, **seeing}
        for lesion in lesions
        if lesion.first_scored_at is not None
    ]
    if rows:
        insert_new(session, Exposure, rows)


def withheld_lesions(session: Session, lesions: Sequence[Lesion], caller: Caller) -> set[str]:
    """The ids of the lesions with an opinion that this reader hasn't yet been shown."""
    if not lesions or not is_reader(caller):
        return set()
    ids = [lesion.id for lesion in lesions]
    return set(session.scalars(select(Lesion.id).where(Lesion.id.in_(ids), _unseen_by(caller))))


def case_is_withheld(reader: Caller) -> ColumnElement[bool]:
    """For a query on cases: some opinion in the case is still unseen by this reader."""
    return exists().where(
        Lesion.case_id == Case.id, Lesion.withdrawn_at.is_(None), _unseen_by(reader)
    )


def case_is_revealed(reader: Caller) -> ColumnElement[bool]:
    """The opposite of `case_is_withheld`, after a cheap test that rules out most other cases."""
    opened = exists().where(Exposure.reader_id == reader.id, Exposure.case_id == Case.id)
    return (~Case.scored | opened) & ~case_is_withheld(reader)


def aided_lesions(session: Session, case: Case, reader: Caller) -> set[str]:
    """The ids of the lesions that this reader can no longer read unaided."""
    known = [*case.lesions, *_voided_lesions_on_the_same_images(session, case)]
    exposed = set(
        session.scalars(
            select(Exposure.lesion_id).where(
                Exposure.lesion_id.in_([lesion.id for lesion in known]),
                Exposure.reader_id.in_([reader.id, EVERYONE]),
            )
        )
    )
    seen = [
        lesion
        for lesion in known
        if lesion.id in exposed or _scored_during_another_role(lesion, reader)
    ]
    return {lesion.id for lesion in case.lesions if any(_same(lesion, other) for other in seen)}


@dataclass(frozen=True, slots=True)
class Sight:
    """What a caller may be shown of a case, as sets of lesion ids."""

    caller: Caller
    withheld: Set[str]
    """Nothing that hints at these lesions' opinions may be shown, others' readings included."""
    unaided: Set[str]


def look_at(
    session: Session, lesions: Sequence[Lesion], *, by: Caller, blind: bool, channel: Channel
) -> Sight:
    """Decide what to show of some lesions of one case, and note what is shown."""
    if not lesions or not is_reader(by):
        return Sight(by, set(), set())
    if not blind:
        note_exposure(session, lesions, reader=by, channel=channel)
        if all(lesion.first_scored_at for lesion in lesions):
            return Sight(by, set(), set())
    withheld = withheld_lesions(session, lesions, by) if blind else set()
    aided = aided_lesions(session, lesions[0].case, by)
    return Sight(by, withheld, {lesion.id for lesion in lesions} - aided)


def shown_to(reader_id: object, lesion_id: object) -> ColumnElement[bool]:
    """For a query. Each id may be a value, a column or a parameter."""
    return exists().where(Exposure.lesion_id == lesion_id, Exposure.reader_id == reader_id)


def _unseen_by(reader: Caller) -> ColumnElement[bool]:
    return Lesion.first_scored_at.is_not(None) & ~shown_to(reader.id, Lesion.id)


def _voided_lesions_on_the_same_images(session: Session, case: Case) -> Sequence[Lesion]:
    """A mistaken case is often voided and then uploaded again."""
    if case.simulated:
        return []
    holders = select(Image.case_id).where(Image.sha256.in_({each.sha256 for each in case.images}))
    query = select(Lesion).join(Case).where(Case.id.in_(holders), Case.voided_at.is_not(None))
    return session.scalars(query).all()


def _scored_during_another_role(lesion: Lesion, reader: Caller) -> bool:
    """Other roles see opinions freely, in lists and exports too, and nothing notes it."""
    if lesion.first_scored_at is None or reader.role_changed_at is None:
        return False
    return lesion.first_scored_at < reader.role_changed_at


def _same(lesion: Lesion, other: Lesion) -> bool:
    """Drawing a lesion again doesn't make its reader forget the opinion."""
    return lesion is other or any(
        plane.image.sha256 == earlier.image.sha256
        and plane.box.overlap(earlier.box) > _SAME_LESION_OVERLAP
        for plane in lesion.opinion.planes
        for opinion in other.opinions
        for earlier in opinion.planes
    )
