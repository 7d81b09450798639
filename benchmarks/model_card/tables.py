"""The card's tables, with 95% intervals from a bootstrap over each site's patients."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import get_args

import numpy as np

from benchmarks.model_card.trials import Trial
from sonopinion.engine.opinion import SALIENCY_METHODS, Category
from sonopinion.stats.confusion import proportion
from sonopinion.stats.estimate import Estimate
from sonopinion.stats.reliability import reliability
from sonopinion.stats.roc import auc

RESAMPLES = 1000

Trials = Sequence[Trial]
Cell = Callable[[Trials], str]


def print_all(trials: Trials) -> None:
    sites = _grouped(trials, lambda trial: trial.example.site)
    smallest = [
        trial
        for site in sites.values()
        for trial in sorted(site, key=lambda each: each.example.plane.box.area)[: len(site) // 3]
    ]
    columns = sites | {"Pooled": list(trials)}
    print(f"Mean AUC over the sites: {_interval(trials, _mean_auc).as_decimal()}\n")
    _print(columns | {"Smallest third": smallest}, _accuracy())
    _print(columns, _categories())
    _print(columns, _steadiness(trials[0].changes))
    _print(columns, _beyond_a_number())
    _print({"Pooled": list(trials)}, _maps())
    _print(columns, _members(next(trial for trial in trials if trial.opinion)))


def _accuracy() -> dict[str, Cell]:
    def suspicious(trial: Trial) -> bool:
        return trial.probability > trial.thresholds.suspicious

    def ruled_out(trial: Trial) -> bool:
        return trial.probability < trial.thresholds.rule_out

    return {
        "Cancers + benign": lambda t: f"{sum(map(_cancer, t))} + {sum(map(_benign, t))}",
        "AUC": lambda trials: _interval(trials, _auc).as_decimal(),
        "Sensitivity": _share(suspicious, _cancer),
        "Specificity": _share(lambda trial: not suspicious(trial), _benign),
        "Calibration error": lambda trials: _interval(trials, _calibration_error).as_decimal(),
        "Cancers below the rule-out threshold": _share(ruled_out, _cancer),
        "Benign lesions below it": _share(ruled_out, _benign),
        "Cancers called probably benign": _share(_probably_benign, _cancer),
        "Benign lesions so called": _share(_probably_benign, _benign),
    }


def _categories() -> dict[str, Cell]:
    def given(category: str) -> Callable[[Trial], bool]:
        return lambda trial: bool(trial.opinion and trial.opinion.category == category)

    return {f"Cancers in category {c}": _count(_cancer, given(c)) for c in get_args(Category)}


def _steadiness(alterations: Iterable[str]) -> dict[str, Cell]:
    return {how: _mean(lambda trial, how=how: trial.changes[how]) for how in alterations}


def _beyond_a_number() -> dict[str, Cell]:
    def uncertain(trial: Trial) -> bool:
        return bool(trial.opinion and trial.opinion.uncertain)

    def wrong(trial: Trial) -> bool:
        return (trial.probability > 0.5) != _cancer(trial)

    def stepped_down(trial: Trial) -> bool:
        return trial.example.birads == "4A" and _probably_benign(trial)

    def biopsied(trial: Trial) -> bool:
        return trial.example.birads[:1] in ("4", "5")

    return {
        "Outline, Dice": _mean(lambda trial: trial.dice),
        "Top proposed box at IoU 0.5": _share(lambda trial: trial.found),
        "Declined": _share(lambda trial: trial.opinion is None),
        "Marked uncertain": _share(uncertain),
        "Wrong at 0.5, when marked": _share(wrong, uncertain),
        "Wrong at 0.5, when not": _share(wrong, lambda trial: not uncertain(trial)),
        "Benign biopsies saved by 4A to 3": _count(
            stepped_down, lambda t: biopsied(t) and _benign(t)
        ),
        "Cancers missed by that step": _count(stepped_down, lambda t: biopsied(t) and _cancer(t)),
    }


def _maps() -> dict[str, Cell]:
    checks = {
        "hottest_hidden": "fall in the logit, hottest tenth hidden",
        "random_hidden": "fall in the logit, the same regions moved at random",
        "random_head": "correlation with the map of a shuffled head",
    }
    return {
        f"{method}: {title}": _mean(
            lambda trial, m=method, c=check: getattr(trial.maps[m], c), lambda t: bool(t.maps)
        )
        for method in SALIENCY_METHODS
        for check, title in checks.items()
    }


def _members(scored: Trial) -> dict[str, Cell]:
    def member_auc(number: int) -> Cell:
        def cell(trials: Trials) -> str:
            votes = [(t.example.label, t.opinion.members[number]) for t in trials if t.opinion]
            return f"{auc([v[0] for v in votes], [v[1].probability for v in votes]).value:.3f}"

        return cell

    assert scored.opinion
    return {f"AUC of {vote.name}": member_auc(n) for n, vote in enumerate(scored.opinion.members)}


def _cancer(trial: Trial) -> bool:
    return trial.example.label == 1


def _benign(trial: Trial) -> bool:
    return trial.example.label == 0


def _probably_benign(trial: Trial) -> bool:
    return bool(trial.opinion and trial.opinion.call == "probably benign")


def _auc(trials: Trials) -> float:
    return auc([t.example.label for t in trials], [t.probability for t in trials]).value or np.nan


def _mean_auc(trials: Trials) -> float:
    return float(np.mean([_auc(s) for s in _grouped(trials, lambda t: t.example.site).values()]))


def _calibration_error(trials: Trials) -> float:
    labels, probabilities = [t.example.label for t in trials], [t.probability for t in trials]
    return reliability(labels, probabilities).calibration_error or 0


def _share(
    counted: Callable[[Trial], bool], among: Callable[[Trial], bool] = lambda _: True
) -> Cell:
    """The bootstrap has no width at 0 or 100%, so the exact binomial interval is its floor."""

    def cell(trials: Trials) -> str:
        chosen = list(filter(among, trials))
        exact = proportion(sum(map(counted, chosen)), len(chosen))
        drawn = _interval(chosen, lambda sample: float(np.mean(list(map(counted, sample)))))
        low, high = min(exact.low or 0, drawn.low or 0), max(exact.high or 0, drawn.high or 0)
        return Estimate(exact.value, low, high).as_percent()

    return cell


def _count(counted: Callable[[Trial], bool], among: Callable[[Trial], bool]) -> Cell:
    def cell(trials: Trials) -> str:
        chosen = list(filter(among, trials))
        return f"{sum(map(counted, chosen))} of {len(chosen)}" if chosen else "–"

    return cell


def _mean(value: Callable[..., float], among: Callable[[Trial], bool] = lambda _: True) -> Cell:
    def mean(trials: Trials) -> float:
        return float(np.mean(list(map(value, trials))))

    return lambda trials: _interval(list(filter(among, trials)), mean).as_decimal()


def _interval(trials: Trials, statistic: Callable[[Trials], float]) -> Estimate:
    sites = _grouped(trials, lambda trial: trial.example.site).values()
    patients = [list(_grouped(site, lambda t: t.example.patient).values()) for site in sites]
    rng = np.random.default_rng(0)
    resamples = [
        statistic([t for p in patients for n in rng.integers(len(p), size=len(p)) for t in p[n]])
        for _ in range(RESAMPLES)
    ]
    low, high = np.nanquantile(resamples, [0.025, 0.975]).tolist()
    return Estimate(statistic(trials), low, high)


def _grouped(trials: Trials, key: Callable[[Trial], str]) -> dict[str, list[Trial]]:
    groups = defaultdict(list)
    for trial in trials:
        groups[key(trial)].append(trial)
    return dict(groups)


def _print(columns: dict[str, list[Trial]], rows: dict[str, Cell]) -> None:
    print(f"| | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for title, cell in rows.items():
        print(f"| {title} | {' | '.join(cell(trials) for trials in columns.values())} |")
    print(flush=True)
