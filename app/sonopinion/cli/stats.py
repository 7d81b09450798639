"""`sonopinion stats`"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from sonopinion.stats.estimate import Estimate, figure_text
from sonopinion.stats.performance import MEASURE_TITLES, RATES, Performance, performance
from sonopinion.stats.readers import BIRADS_SCORES
from sonopinion.stats.reliability import Reliability, reliability
from sonopinion.stats.table import ScoredRows, read_scores

app = typer.Typer(add_completion=False)

_NO_THRESHOLD = Estimate(None, note="the scores aren't probabilities: give --threshold")


@app.command()
def stats(
    table: Annotated[Path, typer.Argument(help="CSV or xlsx.", exists=True, dir_okay=False)],
    truth: Annotated[str, typer.Option(help="The column of outcomes: benign or malignant.")],
    score: Annotated[str, typer.Option(help="The column of scores or BI-RADS categories.")],
    threshold: Annotated[
        str | None,
        typer.Option(help="Scores at or above it are positive.", show_default="0.5, or 4A"),
    ] = None,
    patient: Annotated[
        str | None,
        typer.Option(help="The column that groups rows by patient.", show_default="patient"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Give the accuracy of a column of scores against the truth, with 95% intervals."""
    rows = read_scores(table, truth=truth, score=score, patient=patient, threshold=threshold)
    result = performance(
        rows.truth, rows.score, threshold=rows.threshold or 0, patients=rows.patients
    )
    calibration = reliability(rows.truth, rows.score) if rows.are_probabilities else None
    if as_json:
        print(json.dumps(_json(rows, result, calibration), indent=2))
    else:
        _print_text(rows, result, calibration)


def _json(rows: ScoredRows, result: Performance, calibration: Reliability | None) -> dict[str, Any]:
    figures = result.as_json() | {"left_out": rows.left_out}
    if rows.threshold is None:
        figures |= dict.fromkeys(RATES, _NO_THRESHOLD.as_json())
        figures |= dict.fromkeys(("f1", "mcc", "threshold", "confusion"))
    return figures | (calibration.as_json() if calibration else {})


def _print_text(rows: ScoredRows, result: Performance, calibration: Reliability | None) -> None:
    counts = result.confusion
    lines = {"Lesions": f"{result.lesions} ({counts.malignant} malignant, {counts.benign} benign)"}
    if rows.left_out:
        lines["Left out"] = ", ".join(f"{count} with {why}" for why, count in rows.left_out.items())
    lines["Intervals"] = "95%"
    if result.bootstrapped:
        lines["Intervals"] += f", by a bootstrap over {result.patients} patients"
    lines["AUC"] = result.auc.as_decimal()
    if rows.threshold is None:
        lines["Threshold"] = _NO_THRESHOLD.as_decimal()
    else:
        categories = {score: name for name, score in BIRADS_SCORES.items() if rows.are_birads}
        lines["Threshold"] = f"{categories.get(rows.threshold, rows.threshold)} and above"
        lines["Calls"] = f"TP {counts.tp}, FN {counts.fn}, TN {counts.tn}, FP {counts.fp}"
        lines |= {MEASURE_TITLES[name]: getattr(result, name).as_percent() for name in RATES}
        lines |= {"F1": figure_text(result.f1), "MCC": figure_text(result.mcc)}
    if calibration:
        lines["Brier score"] = figure_text(calibration.brier)
        lines["Calibration error"] = figure_text(calibration.calibration_error)
    for title, text in lines.items():
        print(f"{title:<19}{text}")
