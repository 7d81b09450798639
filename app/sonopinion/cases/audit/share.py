"""A count out of a total, kept beside its rate so that no percentage is shown bare."""

from dataclasses import dataclass

from sonopinion.stats.columns import Flags
from sonopinion.stats.confusion import proportion
from sonopinion.stats.estimate import Estimate


@dataclass(frozen=True, slots=True)
class Share:
    count: int
    total: int
    rate: Estimate


def share(counted: Flags, *, of: Flags) -> Share:
    count, total = int((counted & of).sum()), int(of.sum())
    return Share(count, total, proportion(count, total))
