import numpy as np
import pytest
from scipy.stats import chi2_contingency, norm
from statsmodels.stats.contingency_tables import mcnemar as reference_mcnemar

from sonopinion.stats.roc import auc
from sonopinion.stats.significance import PValues, chi_square, compare, delong, mcnemar


def delong_by_definition(truth, scores):
    """Areas and their covariance from every pair of lesions, as in the 1988 paper."""
    pairs = np.array([(np.sign(score[truth][:, None] - score[~truth]) + 1) / 2 for score in scores])
    covariance = (
        np.cov(pairs.mean(axis=2)) / truth.sum() + np.cov(pairs.mean(axis=1)) / (~truth).sum()
    )
    return pairs.mean(axis=(1, 2)), covariance


@pytest.fixture
def two_models():
    random = np.random.default_rng(0)
    truth = random.random(150) < 0.4
    first = (truth + random.normal(0, 0.7, 150)).round(1)
    return truth, first, (first + random.normal(0, 0.6, 150)).round(1)


def test_delong_matches_its_definition(two_models):
    truth, first, second = two_models
    areas, covariance = delong_by_definition(truth, [first, second])
    z = (areas[0] - areas[1]) / np.sqrt([1, -1] @ covariance @ [1, -1])
    assert delong(truth, first, second) == pytest.approx(2 * norm.sf(abs(z)))
    estimate = auc(truth, first)
    expected = norm.interval(0.95, areas[0], np.sqrt(covariance[0, 0]))
    assert (estimate.low, estimate.high) == pytest.approx(expected)


def test_copies_of_a_patients_image_add_no_significance(two_models):
    once = compare(*two_models)
    copies = [np.tile(column, 6) for column in two_models]
    grouped = compare(*copies, patients=np.tile(np.arange(150), 6))
    assert grouped.auc == pytest.approx(once.auc, rel=0.1)
    assert grouped.accuracy > once.accuracy / 2 > compare(*copies).accuracy


def test_mcnemar_is_exact():
    assert mcnemar(8, 0) == pytest.approx(0.0078, abs=0.00005)
    assert mcnemar(12, 25) == pytest.approx(reference_mcnemar([[0, 12], [25, 0]]).pvalue)
    assert mcnemar(0, 0) == mcnemar(4, 4) == 1


def test_chi_square_reproduces_the_published_ppv_comparison():
    assert chi_square((79, 20), (87, 53)) == pytest.approx(0.0036, abs=0.0002)
    expected = chi2_contingency([[79, 20], [87, 53]], correction=False).pvalue
    assert chi_square((79, 20), (87, 53)) == pytest.approx(expected)


def test_nothing_to_test_is_none_and_no_difference_is_one(two_models):
    truth, first, _ = two_models
    assert compare([], [], []) == PValues(*[None] * 6)
    assert compare(truth, first, first) == PValues(*[1] * 6)
    assert compare([0, 0], [0.1, 0.2], [0.1, 0.9]).sensitivity is None
