"""Turns the record's rows into replies, leaving out what is withheld from the caller."""

from dataclasses import dataclass
from typing import Annotated, Any, get_args

from fastapi import Depends, Request
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases.exposure import Sight, look_at
from sonopinion.cases.lookup import check_listed
from sonopinion.cases.readings import overrides
from sonopinion.cases.tables import Birads, Case, Channel, Image, Lesion, Opinion, Plane, Reading
from sonopinion.cases.worklist import Entry
from sonopinion.engine.advice import suggested_step
from sonopinion.web.api import replies
from sonopinion.web.api.fields import PREFIX, Blind
from sonopinion.web.dependencies import AnyCaller, channel_of


@dataclass(frozen=True, slots=True)
class Viewer:
    """Use it in a write transaction: showing an opinion to a reader is noted."""

    caller: Caller
    blind: bool
    channel: Channel

    def case(self, session: Session, case: Case) -> replies.Case:
        lesions = check_listed(case, self.caller).active_lesions
        sight = look_at(session, lesions, by=self.caller, blind=self.blind, channel=self.channel)
        return replies.Case(
            **_heading(case, withheld=bool(sight.withheld)),
            created_by=case.created_by,
            study_uid=case.study_uid,
            void_reason=case.void_reason,
            images=[_image(image) for image in case.images],
            lesions=[_lesion(lesion, sight) for lesion in lesions],
        )

    def lesion(self, session: Session, lesion: Lesion) -> replies.Lesion:
        check_listed(lesion.case, self.caller)
        sight = look_at(session, [lesion], by=self.caller, blind=self.blind, channel=self.channel)
        return _lesion(lesion, sight)


async def _viewer(request: Request, caller: AnyCaller, blind: Blind = False) -> Viewer:
    return Viewer(caller, blind, channel_of(request))


ViewerDep = Annotated[Viewer, Depends(_viewer)]


def case_row(entry: Entry) -> replies.CaseRow:
    return replies.CaseRow(
        **_heading(entry.case, withheld=entry.withheld),
        image_count=entry.image_count,
        lesion_count=entry.lesion_count,
        my_birads=entry.my_birads,
    )


def reading_reply(reading: Reading, lesion: Lesion, *, withheld: bool) -> replies.Reading:
    reply = replies.Reading.model_validate(reading)
    reply.override = not withheld and overrides(reading, lesion)
    return reply


def _heading(case: Case, *, withheld: bool) -> dict[str, Any]:
    return {
        "id": case.id,
        "created_at": case.created_at,
        "origin": case.origin,
        "simulated": case.simulated,
        "voided": case.voided_at is not None,
        "patient": {"id": case.patient_id, "issuer": case.issuer, "name": case.patient_name},
        "accession": case.accession,
        "study_date": case.study_date,
        "state": case.state,
        "awaiting_pathology": None if withheld else case.awaiting_pathology,
        "disagree": None if withheld else case.disagree,
    }


def _image(image: Image) -> replies.Image:
    return replies.Image(
        id=image.id,
        name=image.name,
        media_type=image.media_type,
        width=image.width,
        height=image.height,
        frame_count=image.frame_count,
        sha256=image.sha256,
        side=image.side,
        frames_url=f"{PREFIX}/images/{image.id}/frames",
    )


def _lesion(lesion: Lesion, sight: Sight) -> replies.Lesion:
    withheld = lesion.id in sight.withheld
    hidden = withheld and lesion.opinion.status == "scored"
    mine = [reading for reading in lesion.readings if reading.reader_id == sight.caller.id]
    others = {reading.reader for reading in lesion.readings if reading not in mine}
    readings = mine if withheld else lesion.readings
    opinions = [] if withheld else lesion.opinions
    outcomes = [] if withheld else list(map(replies.Outcome.model_validate, lesion.outcomes))
    return replies.Lesion(
        id=lesion.id,
        case_id=lesion.case_id,
        number=lesion.number,
        kind=lesion.kind,
        side=lesion.side,
        clock=lesion.clock,
        distance_cm=lesion.distance_cm,
        withdrawn=lesion.withdrawn_at is not None,
        planes=[replies.Plane(**_placement(plane)) for plane in lesion.opinion.planes],
        withheld=withheld,
        unaided=lesion.id in sight.unaided,
        opinion=_hidden(lesion.opinion) if hidden else opinion_reply(lesion.opinion),
        earlier_opinions=[opinion_reply(opinion) for opinion in opinions if not opinion.current],
        readings=[reading_reply(reading, lesion, withheld=withheld) for reading in readings],
        other_readers=sorted(others),
        pathology=outcomes[-1] if outcomes else None,
        earlier_pathology=outcomes[:-1],
    )


def _hidden(opinion: Opinion) -> replies.Opinion:
    return replies.Opinion(id=opinion.id, status="hidden")


def opinion_reply(opinion: Opinion) -> replies.Opinion:
    fields: dict[str, Any] = {
        "id": opinion.id,
        "status": opinion.status,
        "reason": opinion.reason,
        "probability": opinion.probability,
        "call": opinion.call,
        "category": opinion.category,
        "uncertain": opinion.uncertain,
        "bundle": opinion.bundle,
        "members": opinion.members,
        "descriptors": opinion.descriptors,
        "planes": [_finding(plane) for plane in opinion.planes],
        "overlays": [overlay for plane in opinion.planes for overlay in _overlays(plane)],
        "created_at": opinion.created_at,
        "created_by": opinion.created_by,
    }
    if opinion.call is not None:
        steps = {birads: suggested_step(opinion.call, birads) for birads in get_args(Birads)}
        fields["steps"] = {birads: step for birads, step in steps.items() if step}
        fields["thresholds"] = {
            "rule_out": opinion.rule_out_threshold,
            "suspicious": opinion.suspicious_threshold,
        }
    return replies.Opinion(**fields)


def _placement(plane: Plane) -> dict[str, Any]:
    return {
        "image": plane.image.position,
        "frame": plane.frame,
        "box": (plane.x, plane.y, plane.width, plane.height),
        "plane": plane.view,
        "mm_per_pixel": plane.mm_across,
        "scale_from": plane.scale_from,
    }


def _finding(plane: Plane) -> dict[str, Any]:
    return _placement(plane) | {
        "image_sha256": plane.image.sha256,
        "probability": plane.probability,
        "outline": plane.outline,
    }


def _overlays(plane: Plane) -> list[replies.Overlay]:
    return [
        replies.Overlay(
            image=plane.image.position,
            plane=plane.position,
            method=saliency.method,
            explains=saliency.explains,
            maps_kept=saliency.maps_kept,
            maps_total=saliency.maps_total,
            url=f"{PREFIX}/planes/{plane.id}/overlays/{saliency.method}",
        )
        for saliency in plane.maps
    ]
