"""An evaluation as JSON, and as one HTML page that needs no other file."""

import json
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from sonopinion import __version__
from sonopinion.stats.estimate import figure_text, p_text
from sonopinion.stats.performance import MEASURE_TITLES
from sonopinion.stats.plots import calibration_plot, precision_recall_plot, roc_plot
from sonopinion.training.evaluation.gallery import worst_mistakes
from sonopinion.training.evaluation.readers import Readings
from sonopinion.training.evaluation.results import ProtocolResults, Results
from sonopinion.training.evaluation.verdicts import columns

REPORT, RESULTS = "report.html", "results.json"

_MOST_SITE_CURVES = 5


def write_report(results: Results, table_name: str, folder: Path) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": figure_text, "p": p_text}
    page = environment.get_template("report.html").render(
        results=results,
        table_name=table_name,
        made=f"{datetime.now(UTC):%Y-%m-%d}, Sonopinion {__version__}",
        measures=MEASURE_TITLES,
        plots=_plots,
        reader_plot=_reader_plot,
        worst_mistakes=worst_mistakes,
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RESULTS).write_text(json.dumps(results.as_json(), indent=1, allow_nan=False), "utf-8")
    (folder / REPORT).write_text(page, "utf-8")


def _plots(results: ProtocolResults) -> dict[str, str]:
    curves = {"All lesions": columns(results.pooled.verdicts)[:2]}
    pooled = dict(curves)
    if 1 < len(results.sites) <= _MOST_SITE_CURVES:
        curves |= {name: columns(site.verdicts)[:2] for name, site in results.sites.items()}
    return {
        "ROC": roc_plot(curves),
        "Precision and recall": precision_recall_plot(curves),
        "Calibration": calibration_plot(pooled),
    }


def _reader_plot(name: str, readings: Readings) -> str:
    labels, probabilities, _ = columns(list(readings))
    return roc_plot({"Model": (labels, probabilities), name: (labels, list(readings.values()))})
