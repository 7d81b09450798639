"""BONet's Bayesian search, and the sweep over how many blocks to tune.

Both score a recipe on a fifth of the table's patients, which it wasn't trained on.
"""

import hashlib
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import optuna
from optuna.samplers import GPSampler
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import SQLAlchemyError

from sonopinion.engine.networks.papers import BONET_CONVOLUTIONS
from sonopinion.errors import InvalidInputError
from sonopinion.stats.roc import auc
from sonopinion.training.examples import Examples
from sonopinion.training.recipe import Recipe
from sonopinion.training.splits import by_fold
from sonopinion.training.trainer import Trainer
from sonopinion.training.variants import varied

RANDOM_STARTS = 4
_HEARTBEAT_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Trial:
    settings: Mapping[str, Any]
    error: float
    """The share of validation images that are misclassified at 0.5."""
    auc: float


def best(trials: Sequence[Trial]) -> Trial:
    return min(trials, key=lambda trial: (trial.error, -trial.auc))


@dataclass(frozen=True, slots=True)
class Search:
    examples: Examples
    recipe: Recipe
    work: Path
    device: str = "auto"

    def sweep(self, blocks: Sequence[int]) -> Iterator[Trial]:
        for count in blocks:
            yield self._validate({"backbone.tuned_blocks": count}, self.work)

    def bayesian(
        self,
        *,
        trials: int,
        epochs: tuple[int, int],
        storage: str | None,
        on_trial: Callable[[Trial], None],
    ) -> list[Trial]:
        """Go on until the study has this many trials, counting earlier runs and other workers."""
        if not 1 <= epochs[0] <= epochs[1]:
            raise InvalidInputError("give the least epochs, at least 1, and then the most")
        self.work.mkdir(parents=True, exist_ok=True)
        study = self._study(storage or f"sqlite:///{self.work / 'search.db'}", epochs)
        # Workers may share `work`, so each keeps its views and checkpoints apart.
        with TemporaryDirectory(dir=self.work) as scratch:

            def objective(trial: optuna.Trial) -> float:
                # With one seed, every worker and every restart would draw the same starts.
                study.sampler = _sampler(self.recipe.seed, trial.number)
                result = self._validate(_suggest(trial, epochs), Path(scratch))
                trial.set_user_attr("settings", result.settings)
                trial.set_user_attr("auc", result.auc)
                on_trial(result)
                return result.error

            while len(_finished(study)) < trials:
                study.optimize(objective, n_trials=1)
        return [
            Trial(trial.user_attrs["settings"], trial.values[0], trial.user_attrs["auc"])
            for trial in _finished(study)
        ]

    def _study(self, url: str, epochs: tuple[int, int]) -> optuna.Study:
        """Named by what it depends on, so that only like searches are ever joined."""
        causes = f"{self.examples.digest} {self.recipe.model_dump_json()} {epochs}"
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)
        try:
            return optuna.create_study(
                study_name=f"bonet-{hashlib.sha256(causes.encode()).hexdigest()[:12]}",
                storage=RDBStorage(url, heartbeat_interval=_HEARTBEAT_SECONDS),
                sampler=_sampler(self.recipe.seed, 0),
                direction="minimize",
                load_if_exists=True,
            )
        except SQLAlchemyError as error:
            raise InvalidInputError(
                f"can't open the study's database ({type(error).__name__}); its URL must be "
                "sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME"
            ) from error

    def _validate(self, settings: Mapping[str, Any], work: Path) -> Trial:
        split = by_fold(self.examples, self.examples.all_rows, 5, self.recipe.seed)[0]
        trainer = Trainer(self.examples, varied(self.recipe, settings), work, self.device)
        # A run that diverged has said nothing about any image.
        logits = np.nan_to_num(trainer.scores(split.train)[split.test])
        labels = self.examples.labels[split.test]
        area = auc(labels, logits).value
        if area is None:
            raise InvalidInputError("too few patients: the validation images all have one label")
        return Trial(settings, float(np.mean((logits > 0) != labels)), area)


def _sampler(seed: int, trial: int) -> GPSampler:
    mixed = int(np.random.SeedSequence([seed, trial]).generate_state(1)[0])
    return GPSampler(seed=mixed, n_startup_trials=RANDOM_STARTS)


def _suggest(trial: optuna.Trial, epochs: tuple[int, int]) -> dict[str, Any]:
    convolutions = trial.suggest_int("B", min(BONET_CONVOLUTIONS), max(BONET_CONVOLUTIONS))
    return {
        "backbone.architecture": f"bonet-{convolutions}",
        "schedule.optimiser": trial.suggest_categorical("optimiser", ["adam", "sgdm", "rmsprop"]),
        "schedule.l2": trial.suggest_float("l2", 1e-10, 1e-2, log=True),
        "schedule.batch_size": trial.suggest_categorical("batch_size", [32, 64, 128]),
        "schedule.epochs": trial.suggest_int("epochs", *epochs),
    }


def _finished(study: optuna.Study) -> list[FrozenTrial]:
    return study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
