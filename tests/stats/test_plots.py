from xml.etree import ElementTree

import numpy as np
import pytest

from sonopinion.stats.estimate import Estimate
from sonopinion.stats.plots import calibration_plot, precision_recall_plot, roc_plot, trend_plot

PLOTS = [roc_plot, precision_recall_plot, calibration_plot]


def words(svg):
    return " ".join(ElementTree.fromstring(svg).itertext())


@pytest.mark.parametrize("plot", PLOTS)
def test_names_stay_text_and_size_does_not_grow_with_the_data(plot):
    probability = np.random.default_rng(0).random(100_000)
    truth = np.random.default_rng(1).random(100_000) < probability
    svg = plot({"<script>": (truth, probability)})
    assert "<script>" in words(svg) and "<script>" not in svg
    assert "style" not in svg and len(svg) < 40_000


@pytest.mark.parametrize("plot", PLOTS)
def test_an_empty_plot_says_so(plot):
    assert "Too few lesions" in words(plot({"Model": ([], [])}))


def test_a_trend_skips_months_without_a_figure():
    months = [Estimate(0.8, 0.6, 0.9), Estimate(None, note="none"), Estimate(0.7)]
    svg = trend_plot(["May", "June", "July"], {"AUC": months}, title="", x_label="", y_label="")
    assert svg.count("<circle") == 2 and "June" in words(svg)
