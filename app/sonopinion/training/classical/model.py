"""Linear discriminant analysis of the features, then an SVM or AdaBoost."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from sonopinion.errors import InvalidInputError
from sonopinion.training.classical.features import lesion_features
from sonopinion.training.examples import Examples
from sonopinion.training.splits import Split

CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "classical-svm": lambda: CalibratedClassifierCV(SVC(), cv=3, ensemble=False),
    "classical-adaboost": lambda: AdaBoostClassifier(random_state=0),
}


class Classical:
    """It needs each lesion's outline when it scores, so it can be evaluated but never served."""

    def __init__(self, examples: Examples, name: str) -> None:
        features = []
        for item in examples.items:
            if item.mask is None:
                raise InvalidInputError(f"{name} needs a mask; lesion {item.lesion} has none")
            features.append(list(lesion_features(item.plane.frame.grey, item.mask).values()))
        self._features = np.array(features)
        self._labels = examples.labels
        self._classifier = CLASSIFIERS[name]

    def probabilities(self, split: Split) -> NDArray[np.float64]:
        """Of the split's test rows, once fitted on its training rows."""
        if np.bincount(self._labels[split.train], minlength=2).min() < 3:
            raise InvalidInputError(f"leaving out {split.name} leaves under 3 lesions of one label")
        model = make_pipeline(StandardScaler(), LinearDiscriminantAnalysis(), self._classifier())
        model.fit(self._features[split.train], self._labels[split.train])
        return np.asarray(model.predict_proba(self._features[split.test])[:, 1])
