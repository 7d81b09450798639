"""The report as PDF/A, set by Typst, which shapes and orders text in any script."""

import json
import re
from dataclasses import asdict
from functools import cache
from pathlib import Path
from shutil import copy
from typing import Any
from uuid import uuid4

import typst

from sonopinion.cases.report.content import CAVEAT, TITLE, Report
from sonopinion.cases.report.pictures import Picture
from sonopinion.cases.scratch import scratch_folder
from sonopinion.errors import ConflictError

_HERE = Path(__file__).parent
_NO_GLYPH = re.compile(r"the text `(.+)` could not be displayed")


def as_pdf(report: Report, pictures: list[list[list[Picture]]]) -> bytes:
    """`pictures` goes by finding, and then by plane."""
    content: dict[str, Any] = asdict(report) | {"title": TITLE, "caveat": CAVEAT}
    with scratch_folder() as scratch:
        for finding, planes in zip(content["findings"], pictures, strict=True):
            finding["planes"] = [[_placed(each, scratch) for each in plane] for plane in planes]
        return _typeset(content, scratch)


def _placed(picture: Picture, folder: str) -> dict[str, str | float]:
    name = f"{uuid4()}.jpg"
    Path(folder, name).write_bytes(picture.jpeg)
    return {"file": name, "aspect": picture.aspect, "caption": picture.caption}


def _typeset(content: dict[str, Any], folder: str) -> bytes:
    template = copy(_HERE / "report.typ", folder)
    # Text reaches the template as data, so nothing that a user wrote is ever read as markup.
    inputs = {"report": json.dumps(content)}
    try:
        # PDF/A forbids the empty box that stands in for a missing letter, so Typst refuses.
        return typst.compile(template, font_paths=_fonts(), sys_inputs=inputs, pdf_standards="a-2b")
    except typst.TypstError as error:
        missing = _NO_GLYPH.search(error.message)
        if missing is None:
            raise
        raise ConflictError(
            f"no font on the server can print {missing[1]}. Use the plain-text report, or ask an "
            "administrator to install a font for this script (on Debian, fonts-noto-cjk or "
            "fonts-noto-core) and restart the service"
        ) from None


@cache
def _fonts() -> typst.Fonts:
    """Ours for the common scripts, and the system's for the rest."""
    return typst.Fonts(include_embedded_fonts=False, font_paths=[str(_HERE / "fonts")])
