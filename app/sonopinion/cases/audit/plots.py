"""The plots of the audit and of a reader study, each an SVG element."""

import numpy as np

from sonopinion.cases.audit.figures import Audit
from sonopinion.cases.audit.record import Record
from sonopinion.stats.columns import Flags, Floats
from sonopinion.stats.plots import calibration_plot, roc_plot, trend_plot
from sonopinion.stats.readers import method_one

_MONTHS = 24


def audit_plots(record: Record, audit: Audit) -> dict[str, str]:
    lesions, judged = record.lesions, record.lesions.judged()
    readings = record.readings.where(lesions.confirmed[record.readings.lesion])
    model = {"Model": (judged.malignant, judged.probability)}
    months = audit.by_month[-_MONTHS:]
    labels = [month.name for month in months]
    calls = {
        "Called suspicious": [month.suspicious.rate for month in months],
        "Declined": [month.declined.rate for month in months],
    }
    accuracy = {"AUC": [month.auc for month in months]}
    return {
        "model": roc_plot(model),
        "calibration": calibration_plot(model),
        "readers": readers_plot(
            malignant=lesions.malignant[readings.lesion],
            probability=lesions.probability[readings.lesion],
            unaided=readings.unaided,
            aided=readings.aided,
        ),
        "calls": trend_plot(
            labels, calls, title="Calls by month", x_label="Month", y_label="Share of lesions"
        ),
        "accuracy": trend_plot(
            labels, accuracy, title="AUC by month", x_label="Month", y_label="AUC"
        ),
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
