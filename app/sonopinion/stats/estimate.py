"""A figure with its 95% interval. What can't be computed is None with a reason, never NaN."""

from dataclasses import dataclass

TAIL = 0.025
Z = 1.959963984540054


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    note: str | None = None
    """Why the value or its interval is missing."""

    def as_json(self) -> dict[str, float | str | None]:
        figures = {"value": self.value, "low": self.low, "high": self.high}
        return {**figures, "note": self.note} if self.note else {**figures}

    def as_decimal(self) -> str:
        return self._text(scale=1, digits=3, unit="")

    def as_percent(self) -> str:
        return self._text(scale=100, digits=1, unit="%")

    def _text(self, *, scale: int, digits: int, unit: str) -> str:
        if self.value is None:
            return f"– ({self.note})"
        value = f"{self.value * scale:.{digits}f}{unit}"
        if self.low is None or self.high is None:
            return f"{value} ({self.note})" if self.note else value
        between = " to " if self.low < 0 else "–"
        return f"{value} ({self.low * scale:.{digits}f}{between}{self.high * scale:.{digits}f})"


def figure_text(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def p_text(p: float | None) -> str:
    if p is None:
        return "–"
    return "< 0.0001" if p < 0.0001 else f"{p:.4f}"
