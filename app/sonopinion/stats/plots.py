"""The plots of a diagnostic study, each an SVG element whose text takes the page's colour."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from sonopinion.stats.chart import Series, line_chart
from sonopinion.stats.estimate import Estimate
from sonopinion.stats.reliability import reliability
from sonopinion.stats.roc import Ranking

Curves = Mapping[str, tuple[ArrayLike, ArrayLike]]
"""The truth and the scores behind each named curve."""

_MOST_TICKS = 6


def roc_plot(curves: Curves) -> str:
    return line_chart(
        [
            Series(f"{name}: AUC {ranking.area():.3f}", *ranking.roc_curve())
            for name, ranking in _rankings(curves).items()
        ],
        title="ROC curves",
        x_label="1 − specificity",
        y_label="Sensitivity",
        diagonal=True,
    )


def precision_recall_plot(curves: Curves) -> str:
    return line_chart(
        [
            Series(
                f"{name}: average precision {ranking.average_precision():.3f}",
                *ranking.precision_recall_curve(),
            )
            for name, ranking in _rankings(curves).items()
        ],
        title="Precision-recall curves",
        x_label="Recall (sensitivity)",
        y_label="Precision (PPV)",
    )


def calibration_plot(curves: Curves) -> str:
    results = {name: reliability(*columns) for name, columns in curves.items()}
    return line_chart(
        [
            _estimates(
                f"{name}: calibration error {result.calibration_error:.3f}",
                [one.predicted for one in result.bins],
                [one.observed for one in result.bins],
            )
            for name, result in results.items()
            if result.bins
        ],
        title="Calibration",
        x_label="Predicted probability",
        y_label="Share that was malignant",
        diagonal=True,
    )


def trend_plot(
    labels: Sequence[str],
    trends: Mapping[str, Sequence[Estimate]],
    *,
    title: str,
    x_label: str,
    y_label: str,
) -> str:
    """Fractions with their intervals, one for each label, such as a month."""
    places = ((np.arange(len(labels)) + 0.5) / max(len(labels), 1)).tolist()
    every = max(math.ceil(len(labels) / _MOST_TICKS), 1)
    return line_chart(
        [_estimates(name, places, estimates) for name, estimates in trends.items()],
        title=title,
        x_label=x_label,
        y_label=y_label,
        x_ticks=dict(zip(places[::every], labels[::every], strict=True)),
    )


def _rankings(curves: Curves) -> dict[str, Ranking]:
    """Those that have both classes."""
    return {name: ranking for name, columns in curves.items() if (ranking := Ranking.of(*columns))}


def _estimates(name: str, places: Sequence[float], estimates: Sequence[Estimate]) -> Series:
    x, y, intervals = [], [], []
    for place, estimate in zip(places, estimates, strict=True):
        if estimate.value is None:
            continue
        x.append(place)
        y.append(estimate.value)
        if estimate.low is None or estimate.high is None:
            intervals.append((estimate.value, estimate.value))
        else:
            intervals.append((estimate.low, estimate.high))
    return Series(name, x, y, intervals)
