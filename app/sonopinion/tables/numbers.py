"""Numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Iterable

from sonopinion.errors import InvalidInputError

_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_FRACTION = re.compile(r"[+-]?\d*([.,])\d+(e[+-]?\d+)?%?", re.IGNORECASE)
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'’\s])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
# Full-width forms, as East Asian keyboards type them, and the typographic minus.
_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {ord("−"): ord("-")}


def decimal_mark_of(texts: Iterable[str]) -> str | None:
    """The one decimal mark that these cells show beyond doubt, if there is one."""
    marks = {
        fraction[1]
        for text in texts
        if (fraction := _FRACTION.fullmatch(text)) and not _EITHER_WAY.fullmatch(text)
    }
    return marks.pop() if len(marks) == 1 else None


def parse_number(text: str, *, shown_mark: str | None = None, usual_mark: str = ".") -> float:
    """Read a finite number. `85%` is 0.85.

    Whether `1,234` is a thousand or a little over one is settled by the mark that the rest of its
    column shows. Failing that, it must use the mark that is usual in such a file.
    """
    written = text.translate(_TO_ASCII)
    digits = written.removesuffix("%").strip()
    doubtful = _EITHER_WAY.fullmatch(digits)
    if doubtful and shown_mark is None and doubtful[1] != usual_mark:
        raise InvalidInputError(
            f"{text!r} could be a decimal or a thousand; write it without a thousands separator"
        )
    is_decimal = doubtful and doubtful[1] == (shown_mark or usual_mark)
    if not is_decimal and (grouped := _GROUPED.fullmatch(digits)):
        digits = digits.replace(grouped[1], "")
    if not _PLAIN.fullmatch(digits) or not math.isfinite(value := float(digits.replace(",", "."))):
        raise InvalidInputError(f"{text[:60]!r} is not a number")
    return value / 100 if written.endswith("%") else value
