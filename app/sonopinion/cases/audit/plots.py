"""The plots of the audit and of a reader study, each an SVG element."""

from operator import attrgetter

import numpy as np

from sonopinion.cases.audit.drift import Stratum
from sonopinion.cases.audit.figures import Audit
from sonopinion.cases.audit.record import Record
from sonopinion.database import now
from sonopinion.stats.columns import Flags, Floats
from sonopinion.stats.estimate import Estimate
from sonopinion.stats.plots import calibration_plot, roc_plot, trend_plot
from sonopinion.stats.readers import method_one

_MONTHS = 24
_NO_LESION = Estimate(None, note="no lesion")


def audit_plots(record: Record, audit: Audit) -> dict[str, str]:
    lesions, judged = record.lesions, record.lesions.judged()
    readings = record.readings.where(lesions.confirmed[record.readings.lesion])
    model = {"Model": (judged.malignant, judged.probability)}
    months = _calendar(audit.by_month)

    def trend(title: str, y_label: str, lines: dict[str, str]) -> str:
        """`lines` gives each line's name and its attribute of a month."""
        trends = {
            name: [attrgetter(figure)(month) if month else _NO_LESION for month in months.values()]
            for name, figure in lines.items()
        }
        return trend_plot(list(months), trends, title=title, x_label="Month", y_label=y_label)

    calls = {"Called suspicious": "suspicious.rate", "Declined": "declined.rate"}
    rates = {"Sensitivity": "sensitivity.rate", "Specificity": "specificity.rate"}
    return {
        "model": roc_plot(model),
        "calibration": calibration_plot(model),
        "readers": readers_plot(
            malignant=lesions.malignant[readings.lesion],
            probability=lesions.probability[readings.lesion],
            unaided=readings.unaided,
            aided=readings.aided,
        ),
        "calls": trend("Calls by month", "Share of lesions", calls),
        "accuracy": trend("AUC by month", "AUC", {"AUC": "auc"}),
        "threshold": trend("The suspicious call by month", "Share of lesions", rates),
    }


def readers_plot(*, malignant: Flags, probability: Floats, unaided: Floats, aided: Floats) -> str:
    """ROC curves of pooled readings. A call that wasn't made is NaN."""
    once, twice = np.isfinite(unaided), np.isfinite(aided)
    return roc_plot(
        {
            "Model": (malignant[once], probability[once]),
            "Unaided": (malignant[once], unaided[once]),
            "Method one": (malignant[once], method_one(unaided[once], probability[once])),
            "Method two": (malignant[twice], aided[twice]),
        }
    )


def _calendar(by_month: list[Stratum]) -> dict[str, Stratum | None]:
    """The latest months by their labels, with the empty ones, so that time runs evenly."""
    # A scanner whose clock is years ahead mustn't push the real months off the plot.
    known = {month.name: month for month in by_month if month.name <= f"{now():%Y-%m}"}
    if not known:
        return {}
    first, last = np.datetime64(min(known), "M"), np.datetime64(max(known), "M")
    months = np.arange(first, last + np.timedelta64(1, "M"))[-_MONTHS:]
    return {f"{month.item():%b %y}": known.get(str(month)) for month in months}
