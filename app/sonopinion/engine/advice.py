"""The one rule that turns a probability into a call, a category and a suggested step."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from sonopinion.engine.opinion import Call, Category


class Thresholds(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    rule_out: float = Field(ge=0, le=1)
    suspicious: float = Field(ge=0, le=1)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.rule_out > self.suspicious:
            raise ValueError("the rule-out threshold is above the suspicious one")
        return self


def disagree(probabilities: Sequence[float], thresholds: Thresholds, furthest: float) -> bool:
    """Whether they are far apart, or one rules out what another finds suspicious."""
    low, high = min(probabilities), max(probabilities)
    return high - low > furthest or (low < thresholds.rule_out and high > thresholds.suspicious)


def advise(probability: float, thresholds: Thresholds, *, uncertain: bool) -> tuple[Call, Category]:
    if probability < thresholds.rule_out and not uncertain:
        return "probably benign", "3"
    call: Call = "suspicious" if probability > thresholds.suspicious else "indeterminate"
    if probability >= 0.95:
        return call, "5"
    if probability > 0.5:
        return call, "4C"
    return call, "4B" if probability > 0.1 else "4A"


def suggested_step(call: Call, birads: str) -> Category | None:
    """The category that a reader who said `birads` may move to, if any."""
    if call == "probably benign" and birads == "4A":
        return "3"
    if call == "suspicious" and birads in ("2", "3"):
        return "4A"
    return None
