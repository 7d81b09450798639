"""Learning what B-mode ultrasound looks like, from the training images alone."""

import numpy as np
from sklearn.model_selection import GroupKFold

from sonopinion.engine.bundle import branch_prefix, prefixed
from sonopinion.engine.declining import Likeness
from sonopinion.engine.manifest import Gate
from sonopinion.imaging.frame import Floats
from sonopinion.training.examples import Rows
from sonopinion.training.recipe import MemberRecipe, Views
from sonopinion.training.trainer import Trainer

PASSED_SHARE = 0.997
SHRINKAGE = 0.1


def fit_gate(trainer: Trainer, rows: Rows) -> tuple[Gate, dict[str, Floats]]:
    """The limit is the distance within which nearly all held-out images fall."""
    examples = trainer.examples
    views = Views(augment=("mirror", "scanner"), count=2)
    member = MemberRecipe(name="gate", backbone=trainer.recipe.gate, views=views)
    branch, weights, features = trainer.pooled_features(member)
    features = features[:, rows]
    apart = examples.sites[rows] if len(set(examples.sites[rows])) > 1 else examples.groups[rows]
    distances = np.zeros(len(rows))
    for seen, unseen in GroupKFold(min(len(set(apart)), 5)).split(rows, groups=apart):
        distances[unseen] = _likeness(features[:, seen]).distance(features[0, unseen])
    gate = Gate(branch=branch, limit=float(np.quantile(distances, PASSED_SHARE)))
    likeness = _likeness(features)
    tensors = {"mean": likeness.mean, "whitening": likeness.whitening}
    return gate, prefixed(tensors, "likeness.") | prefixed(weights, branch_prefix(0))


def _likeness(features: Floats) -> Likeness:
    samples = features.reshape(-1, features.shape[-1])
    variances, axes = np.linalg.eigh(np.cov(samples, rowvar=False))
    whitening = axes / np.sqrt(variances + SHRINKAGE * variances.mean())
    return Likeness(samples.mean(axis=0), np.ascontiguousarray(whitening, np.float32))
