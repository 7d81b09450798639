"""Fitting probabilities and thresholds to held-out scores. Training and a site's refit share it."""

import math

import numpy as np
from numpy.typing import ArrayLike

from sonopinion.engine.advice import Thresholds
from sonopinion.engine.manifest import Calibration

RULE_OUT_MISSES = 0.02
SUSPICIOUS_SENSITIVITY = 0.9
# Scores that carry no signal give every lesion the base rate, rather than a reversed order.
_FLATTEST = 1e-3


def fit_calibration(
    scores: ArrayLike, labels: ArrayLike, weights: ArrayLike | None = None
) -> Calibration:
    """Platt scaling. His softened labels keep a few well-separated cases from giving certainty."""
    from scipy.optimize import minimize
    from scipy.special import expit, log_expit

    x, malignant = np.asarray(scores, float), np.asarray(labels, bool)
    shares = np.ones_like(x) if weights is None else np.asarray(weights, float)
    shares = shares / shares.sum()
    cancers, others = malignant.sum(), (~malignant).sum()
    targets = np.where(malignant, (cancers + 1) / (cancers + 2), 1 / (others + 2))

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        logits = line[0] * x + line[1]
        errors = shares * (expit(logits) - targets)
        entropy = -shares @ (targets * log_expit(logits) + (1 - targets) * log_expit(-logits))
        return entropy, np.array([errors @ x, errors.sum()])

    best = minimize(loss, [1, 0], jac=True, bounds=[(_FLATTEST, None), (None, None)], tol=1e-12)
    return Calibration(slope=best.x[0], intercept=best.x[1])


def fit_thresholds(probabilities: ArrayLike, labels: ArrayLike) -> Thresholds:
    """Set by rank among the cancers, so that each promise holds on average for the next one.

    Of n cancers, a new one falls below the k-th lowest k / (n + 1) of the time. With fewer
    than 49 no rank is safe enough, and nothing is ruled out.
    """
    cancers = np.sort(np.asarray(probabilities, float)[np.asarray(labels, bool)])

    def missing(share: float) -> float:
        rank = math.floor(share * (len(cancers) + 1) + 1e-9)
        return float(np.nextafter(cancers[rank - 1], 0)) if rank else 0.0

    return Thresholds(
        rule_out=missing(RULE_OUT_MISSES), suspicious=missing(1 - SUSPICIOUS_SENSITIVITY)
    )
