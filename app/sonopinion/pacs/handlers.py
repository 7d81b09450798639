"""The background jobs of DICOM traffic."""

from collections.abc import Callable

from sonopinion.cases.job_attempts import Attempt
from sonopinion.cases.service import Service
from sonopinion.pacs.deliveries import SEND, send
from sonopinion.pacs.pulls import PULL, pull_study
from sonopinion.pacs.studies import SCORE_BOXES


def _score_boxes(service: Service, attempt: Attempt) -> None:
    from sonopinion.pacs.markings import score_boxes  # keeps pydicom off the start-up path

    score_boxes(service, attempt)


HANDLERS: dict[str, Callable[[Service, Attempt], None]] = {
    SEND: send,
    PULL: pull_study,
    SCORE_BOXES: _score_boxes,
}
