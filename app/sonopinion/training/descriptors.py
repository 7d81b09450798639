"""Learning BI-RADS descriptors from the rows for which a radiologist gave them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sonopinion.engine.descriptors import measure
from sonopinion.engine.manifest import DescriptorModel
from sonopinion.engine.opinion import DESCRIPTOR_NAMES, DescriptorName
from sonopinion.engine.outline import lesion_mask
from sonopinion.imaging.frame import Floats
from sonopinion.stats.agreement import cohen_kappa
from sonopinion.training.examples import Examples
from sonopinion.training.splits import Split
from sonopinion.training.trainer import Trainer

FOLDS = 5
FEWEST_ROWS = 50


def fit_descriptors(
    trainer: Trainer, splits: Sequence[Split], scores: Floats
) -> list[DescriptorModel]:
    """Measured with held-out outlines and scores, which are what a new lesion will have."""
    measured = {}
    for split in splits:
        fits = [trainer.fit(member, split.train) for member in trainer.recipe.served]
        for row in split.test.tolist():
            item = trainer.examples.items[row]
            drawn = [
                (fit.branches[0].crop_of(item.plane), fit.outlines[row])
                for fit in fits
                if fit.outlines is not None and item.descriptors
            ]
            if (mask := lesion_mask(drawn, item.plane.box)) is not None:
                measured[row] = measure(item.plane, mask, float(scores[row]))
    models = (_fit(name, trainer.examples, measured) for name in DESCRIPTOR_NAMES)
    return [model for model in models if model]


def _fit(
    name: DescriptorName, examples: Examples, measured: dict[int, Floats]
) -> DescriptorModel | None:
    given = {row: value for row in measured if (value := examples.items[row].descriptors.get(name))}
    counts = Counter(given.values())
    rows = [row for row, value in given.items() if counts[value] >= FOLDS]
    values = [given[row] for row in rows]
    if len(rows) < FEWEST_ROWS or len(set(values)) < 2:
        return None
    numbers = np.array([measured[row] for row in rows], float)
    scaler, logistic = StandardScaler(), LogisticRegression(C=0.5, max_iter=500)
    model = make_pipeline(scaler, logistic)
    folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0)
    predicted = cross_val_predict(model, numbers, values, groups=examples.groups[rows], cv=folds)
    kappa = cohen_kappa(values, predicted.tolist())
    model.fit(numbers, values)
    weights = logistic.coef_ / scaler.scale_
    biases = logistic.intercept_ - weights @ scaler.mean_
    if len(logistic.classes_) == 2:
        weights, biases = np.vstack([0 * weights, weights]), np.append(0, biases)
    return DescriptorModel(
        name=name,
        values=logistic.classes_.tolist(),
        weights=weights.tolist(),
        biases=biases.tolist(),
        kappa=kappa.value or 0,
        kappa_low=kappa.low or 0,
        kappa_high=kappa.high or 0,
    )
