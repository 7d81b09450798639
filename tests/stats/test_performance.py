import json

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from sonopinion.errors import InvalidInputError
from sonopinion.stats.performance import MEASURES, RATES, performance
from sonopinion.stats.roc import Ranking, auc

# Table 2 of the multicentre study: counts, the five rates in percent, F1 and MCC.
PUBLISHED = [
    (
        (183, 206, 160, 191),
        [
            (88.84, 83.72, 92.79),
            (83.77, 77.76, 88.70),
            (85.51, 81.00, 89.10),
            (87.43, 82.48, 91.13),
            (86.40, 82.63, 89.61),
        ],
        (0.871, 0.728),
    ),
    (
        (88, 100, 83, 97),
        [
            (88.00, 79.98, 93.64),
            (85.57, 76.97, 91.88),
            (86.28, 79.39, 91.12),
            (87.37, 80.17, 92.21),
            (86.80, 81.26, 91.19),
        ],
        (0.871, 0.736),
    ),
]


def noisy_scores(rows, seed=0):
    random = np.random.default_rng(seed)
    truth = random.random(rows) < 0.35
    return truth, (0.3 + 0.3 * truth + random.normal(0, 0.2, rows)).round(2)


@pytest.mark.parametrize(("counts", "rates", "summaries"), PUBLISHED)
def test_reproduces_the_published_table(counts, rates, summaries):
    tp, malignant, tn, benign = counts
    truth = [1] * malignant + [0] * benign
    calls = [1] * tp + [0] * (malignant - tp + tn) + [1] * (benign - tn)
    result = performance(truth, calls)
    for name, percents in zip(RATES, rates, strict=True):
        rate = getattr(result, name)
        assert np.multiply([rate.value, rate.low, rate.high], 100) == pytest.approx(
            percents, abs=0.02
        )
    assert (result.f1, result.mcc) == pytest.approx(summaries, abs=0.0005)


def test_areas_match_scikit_learn_with_ties():
    truth, score = noisy_scores(500)
    assert auc(truth, score).value == pytest.approx(roc_auc_score(truth, score))
    precision = Ranking.of(truth, score).average_precision()
    assert precision == pytest.approx(average_precision_score(truth, score))


@pytest.mark.parametrize("patients", [False, True])
@pytest.mark.parametrize(
    ("truth", "score"),
    [
        ([], []),
        ([1], [0.9]),
        ([0, 0, 0], [0.1, 0.2, 0.9]),
        ([1, 1, 1], [0.1, 0.2, 0.3]),
        ([0, 1, 0, 1], [0.5] * 4),
        ([0, 0, 0, 1], [0.1, 0.2, 0.3, 0.4]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_degenerate_tables_say_why_and_hold_no_nan(truth, score, patients):
    groups = [row // 2 for row in range(len(truth))] if patients else None
    result = performance(truth, score, patients=groups)
    json.dumps(result.as_json(), allow_nan=False)
    for name in MEASURES:
        estimate = getattr(result, name)
        assert estimate.note or estimate.low <= estimate.value <= estimate.high


def test_a_perfect_result_on_few_lesions_is_not_shown_as_certain():
    result = performance([0, 0, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.7, 0.8, 0.9])
    assert all(getattr(result, name).low < 0.6 for name in MEASURES)


def test_a_perfect_result_gains_nothing_from_repeated_images():
    once = performance([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9])
    repeated = performance([0, 0, 1, 1] * 9, [0.1, 0.2, 0.8, 0.9] * 9, patients=list("abcd") * 9)
    assert all(getattr(once, name) == getattr(repeated, name) for name in MEASURES)


@pytest.mark.parametrize("rows", [400, 20_000])
def test_copies_of_a_patients_image_do_not_narrow_the_intervals(rows):
    truth, score = noisy_scores(rows)
    once = performance(truth, score)
    copied = performance(np.tile(truth, 5), np.tile(score, 5), patients=np.tile(np.arange(rows), 5))
    assert copied.bootstrapped and copied.patients == rows
    for name in ("auc", "sensitivity", "specificity", "accuracy"):
        expected, actual = getattr(once, name), getattr(copied, name)
        assert actual.high - actual.low == pytest.approx(expected.high - expected.low, rel=0.15)


def test_the_auc_interval_matches_a_plain_bootstrap_over_patients():
    truth, score = noisy_scores(60)
    random = np.random.default_rng(1)
    patients = np.repeat(np.arange(60), random.integers(1, 8, 60))
    truth, score = truth[patients], score[patients] + random.normal(0, 0.05, len(patients))
    rows_of = [np.flatnonzero(patients == patient) for patient in range(60)]
    areas = []
    for drawn in random.integers(60, size=(2000, 60)):
        rows = np.concatenate([rows_of[patient] for patient in drawn])
        areas.append(Ranking.of(truth[rows], score[rows]).area())
    result = performance(truth, score, patients=patients).auc
    assert (result.low, result.high) == pytest.approx(np.quantile(areas, [0.025, 0.975]), abs=0.015)


def test_the_bootstrap_ignores_row_order_and_patients_names():
    truth, score = noisy_scores(3000)
    patients = np.arange(3000) // 2
    order = np.random.default_rng(2).permutation(3000)
    renamed = [f"patient {number * 7}" for number in patients[order]]
    assert performance(truth, score, patients=patients) == performance(
        truth[order], score[order], patients=renamed
    )


@pytest.mark.parametrize(
    ("truth", "score", "cause"),
    [([0, 2], [0, 1], "0 .benign. or 1"), ([0, 1], [0, np.nan], "finite"), ([0], [0, 1], "paired")],
)
def test_refuses_unusable_columns(truth, score, cause):
    with pytest.raises(InvalidInputError, match=cause):
        performance(truth, score)
