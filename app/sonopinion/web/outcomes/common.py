"""What the audit's and the studies' routes share."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends
from fastapi.responses import StreamingResponse

from sonopinion.accounts.roles import Caller
from sonopinion.cases.audit.comparison import ENOUGH_OF_EACH, too_few
from sonopinion.stats.estimate import p_text
from sonopinion.stats.performance import MEASURE_TITLES
from sonopinion.web.dependencies import Allow

Person = Annotated[Caller, Depends(Allow("admin", "radiologist"))]

FIGURE_HELPERS: dict[str, object] = {
    "measures": MEASURE_TITLES,
    "enough_of_each": ENOUGH_OF_EACH,
    "too_few": too_few,
    "p_text": p_text,
}
"""For templates/outcomes/figures.html."""


def csv_download(pieces: Iterator[str], name: str) -> StreamingResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(pieces, media_type="text/csv", headers=headers)
