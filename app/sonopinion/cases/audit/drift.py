"""The model's behaviour within each month, scanner or bundle."""

from dataclasses import dataclass

import numpy as np

from sonopinion.cases.audit.comparison import ENOUGH_OF_EACH
from sonopinion.cases.audit.record import Lesions, Texts
from sonopinion.cases.audit.share import Share, share
from sonopinion.stats.columns import codes
from sonopinion.stats.estimate import Estimate
from sonopinion.stats.roc import auc


@dataclass(frozen=True, slots=True)
class Stratum:
    """Its intervals take lesions as independent."""

    name: str
    declined: Share
    suspicious: Share
    """This and `declined` need no outcome, so they show a change first."""
    auc: Estimate
    sensitivity: Share
    """Of the suspicious call, as is the specificity."""
    specificity: Share
    too_few: bool


def strata(lesions: Lesions, names: Texts) -> list[Stratum]:
    """In the order of their names, of which there is one for each lesion."""
    numbers = codes(names.tolist())
    groups = np.split(np.argsort(numbers), np.bincount(numbers).cumsum())[:-1]
    found = [_stratum(names[rows[0]], lesions.where(rows)) for rows in groups]
    return sorted(found, key=lambda stratum: stratum.name.casefold())


def _stratum(name: str, lesions: Lesions) -> Stratum:
    judged = lesions.scored & lesions.confirmed
    sensitivity = share(lesions.suspicious, of=judged & lesions.malignant)
    specificity = share(~lesions.suspicious, of=judged & lesions.benign)
    return Stratum(
        name=name,
        declined=share(~lesions.scored, of=np.ones(len(lesions), bool)),
        suspicious=share(lesions.suspicious, of=lesions.scored),
        auc=auc(lesions.malignant[judged], lesions.probability[judged]),
        sensitivity=sensitivity,
        specificity=specificity,
        too_few=min(sensitivity.total, specificity.total) < ENOUGH_OF_EACH,
    )
