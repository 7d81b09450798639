"""The case that a PACS study became, and the boxes in it."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from sonopinion.cases.tables import Case, Opinion
from sonopinion.imaging.box import Box

SCORE_BOXES = "pacs.score"
"""The job that scores the boxes sent with a study. Its subject is the case."""


def case_of_study(session: Session, study_uid: str) -> Case | None:
    return session.scalar(
        select(Case).where(
            Case.study_uid == study_uid, Case.origin == "pacs", Case.voided_at.is_(None)
        )
    )


def boxes_of(opinion: Opinion) -> set[tuple[int, int, Box]]:
    """Each as its image's position, its frame and itself."""
    return {(plane.image.position, plane.frame, plane.box) for plane in opinion.planes}
