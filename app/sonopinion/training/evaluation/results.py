"""An evaluation's figures. The JSON file and the report both show these."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, Self

from sonopinion.stats.performance import RATES, Performance, performance
from sonopinion.stats.reliability import Reliability, reliability
from sonopinion.training.evaluation.protocols import Evaluation, Protocol
from sonopinion.training.evaluation.readers import ReaderResults, against_readers
from sonopinion.training.evaluation.verdicts import Verdict, columns

_OF_CALLS = (*RATES, "confusion")


@dataclass(frozen=True, slots=True)
class Figures:
    """Of any set of lesions."""

    verdicts: Sequence[Verdict]
    at_half: Performance
    """At a probability of 0.5, as the papers report."""
    reliability: Reliability
    suspicious: Performance | None
    """Of the call "suspicious", where the bundle has thresholds of its own."""
    not_ruled_out: Performance | None
    """Likewise of every call but "probably benign"."""

    @classmethod
    def of(cls, verdicts: Sequence[Verdict]) -> Self:
        labels, probabilities, groups = columns(verdicts)

        def of_calls(*positive: str) -> Performance | None:
            if all(verdict.call is None for verdict in verdicts):
                return None
            calls = [verdict.call in positive for verdict in verdicts]
            return performance(labels, calls, patients=groups)

        return cls(
            verdicts,
            performance(labels, probabilities, patients=groups),
            reliability(labels, probabilities),
            of_calls("suspicious"),
            of_calls("suspicious", "indeterminate"),
        )

    @property
    def declined(self) -> int:
        return sum(verdict.declined for verdict in self.verdicts)

    def as_json(self) -> dict[str, Any]:
        figures = self.at_half.as_json() | self.reliability.as_json() | {"declined": self.declined}
        for name, calls in (("suspicious", self.suspicious), ("not_ruled_out", self.not_ruled_out)):
            if calls:
                figures[name] = {
                    key: value for key, value in calls.as_json().items() if key in _OF_CALLS
                }
        return figures


@dataclass(frozen=True, slots=True)
class ProtocolResults:
    pooled: Figures
    sites: dict[str, Figures]
    folds: dict[str, Figures]
    readers: ReaderResults

    @classmethod
    def of(cls, protocol: Protocol, verdicts: Sequence[Verdict]) -> Self:
        return cls(
            Figures.of(verdicts),
            _grouped(verdicts, lambda verdict: verdict.lesion.first_row.site or ""),
            _grouped(verdicts, lambda verdict: verdict.part) if protocol == "k-fold" else {},
            against_readers(verdicts),
        )

    @property
    def mean_site_auc(self) -> float | None:
        """Over the sites that have both labels."""
        areas = [site.at_half.auc.value for site in self.sites.values()]
        known = [area for area in areas if area is not None]
        return fmean(known) if known else None

    def as_json(self) -> dict[str, Any]:
        return {
            "pooled": self.pooled.as_json(),
            "mean_site_auc": self.mean_site_auc,
            "sites": {name: figures.as_json() for name, figures in self.sites.items()},
            "folds": {name: figures.as_json() for name, figures in self.folds.items()},
            **self.readers.as_json(),
            "scores": [
                {
                    "lesion": verdict.lesion.first_row.lesion,
                    "held_out_with": verdict.part,
                    "label": verdict.label,
                    "probability": verdict.probability,
                    "declined": verdict.declined,
                }
                for verdict in self.pooled.verdicts
            ],
        }


@dataclass(frozen=True, slots=True)
class Results:
    evaluation: Evaluation
    protocols: dict[Protocol, ProtocolResults]

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        by_protocol = evaluation.verdicts.items()
        return cls(evaluation, {name: ProtocolResults.of(name, each) for name, each in by_protocol})

    @property
    def gap(self) -> dict[str, dict[str, float]]:
        """How far each figure falls from the training sites to others. Empty without both."""
        pairs: dict[str, tuple[float | None, float | None]] = {}
        if test := self.protocols.get("test"):
            pairs["auc"] = self.evaluation.training_auc, test.pooled.at_half.auc.value
        elif len(self.protocols) == 2:
            inside, outside = (results.pooled.at_half for results in self.protocols.values())
            for name in ("auc", "sensitivity", "specificity", "accuracy"):
                pairs[name] = getattr(inside, name).value, getattr(outside, name).value
        return {
            name: {"internal": internal, "external": external, "gap": internal - external}
            for name, (internal, external) in pairs.items()
            if internal is not None and external is not None
        }

    def as_json(self) -> dict[str, Any]:
        recipe = self.evaluation.recipe
        return {
            "name": self.evaluation.name,
            "recipe": recipe.model_dump(mode="json") if recipe else None,
            "notes": self.evaluation.notes,
            "model": asdict(self.evaluation.facts),
            "gap": self.gap,
            "protocols": {name: results.as_json() for name, results in self.protocols.items()},
        }


def _grouped(verdicts: Sequence[Verdict], key: Callable[[Verdict], str]) -> dict[str, Figures]:
    groups: dict[str, list[Verdict]] = {}
    for verdict in verdicts:
        groups.setdefault(key(verdict), []).append(verdict)
    return {name: Figures.of(members) for name, members in sorted(groups.items()) if name}
