"""Each reader against the outcomes, and what the opinion did to their advice on biopsy."""

from dataclasses import dataclass

import numpy as np

from sonopinion.cases.audit.comparison import Comparison, compare_calls
from sonopinion.cases.audit.record import Lesions, Readings, Record
from sonopinion.cases.audit.share import Share, share
from sonopinion.engine.advice import suggested_step
from sonopinion.stats.columns import Flags, Floats
from sonopinion.stats.performance import Performance, performance
from sonopinion.stats.readers import BIOPSY_THRESHOLD, BIRADS_SCORES, method_one


@dataclass(frozen=True, slots=True)
class Yield:
    """Of the biopsies that a signed reading of 4A or above recommended."""

    ppv2: Share
    """Cancers per biopsy recommended. It rises as the outstanding outcomes come in."""
    ppv3: Share
    """Cancers per biopsy performed."""
    outstanding: int


@dataclass(frozen=True, slots=True)
class Overrides:
    """Of the readings signed after seeing the opinion."""

    other_category: Share
    other_advice: Share
    """One of reader and opinion would biopsy, and the other not."""
    reader_right: Share
    """Of those with other advice and an outcome."""
    changed_mind: Share
    """Of those that had an unaided call too."""


@dataclass(frozen=True, slots=True)
class ReaderAudit:
    name: str
    comparison: Comparison
    signed: Performance
    biopsies: Yield
    overrides: Overrides


@dataclass(frozen=True, slots=True)
class Effect:
    """How advice on biopsy differs from the unaided calls, counted in readings."""

    benign_biopsies_avoided: Share
    cancers_missed: Share
    """Of the cancers that were sent to biopsy unaided."""
    cancers_gained: Share
    benign_biopsies_added: Share
    unconfirmed_avoided: int
    """Biopsies dropped whose lesions have no benign or malignant outcome yet."""


@dataclass(frozen=True, slots=True)
class Effects:
    method_two: Effect
    """What the readers really did."""
    suggested_steps: Effect
    """Had they taken every step that the opinion suggested."""
    method_one: Effect


def audit_readers(record: Record) -> list[ReaderAudit]:
    readings = record.readings
    names = sorted(set(readings.reader.tolist()), key=str.casefold)
    return [
        audit_reader(name, record.lesions, readings.where(readings.reader == name))
        for name in names
    ]


def audit_reader(name: str, lesions: Lesions, readings: Readings) -> ReaderAudit:
    judged = readings.where(lesions.confirmed[readings.lesion])
    malignant, patients = lesions.malignant[judged.lesion], lesions.patient[judged.lesion]
    comparison = compare_calls(
        malignant=malignant,
        probability=lesions.probability[judged.lesion],
        unaided=judged.unaided,
        aided=judged.aided,
        patients=patients,
    )
    made = np.isfinite(judged.signed)
    signed = performance(
        malignant[made], judged.signed[made], threshold=BIOPSY_THRESHOLD, patients=patients[made]
    )
    return ReaderAudit(
        name, comparison, signed, _yield(lesions, readings), _overrides(lesions, readings)
    )


def effects(record: Record) -> Effects:
    readings = record.readings.where(np.isfinite(record.readings.unaided))
    lesions = record.lesions.where(readings.lesion)
    stepped = method_one(readings.unaided, lesions.probability)
    return Effects(
        method_two=_effect(lesions, readings.unaided, readings.aided),
        suggested_steps=_effect(lesions, readings.unaided, _suggested(lesions, readings.unaided)),
        method_one=_effect(lesions, readings.unaided, stepped),
    )


def _yield(lesions: Lesions, readings: Readings) -> Yield:
    recommended = lesions.marking(readings.lesion[_biopsy(readings.signed)])
    return Yield(
        ppv2=share(lesions.malignant, of=recommended),
        ppv3=share(lesions.malignant, of=recommended & lesions.sampled),
        outstanding=int((recommended & ~lesions.confirmed & ~lesions.sampled).sum()),
    )


def _overrides(lesions: Lesions, readings: Readings) -> Overrides:
    advised = np.isfinite(readings.signed + readings.advised)
    opposed = advised & (_biopsy(readings.signed) != _biopsy(readings.advised))
    right = _biopsy(readings.signed) == lesions.malignant[readings.lesion]
    return Overrides(
        other_category=share(readings.signed != readings.advised, of=advised),
        other_advice=share(opposed, of=advised),
        reader_right=share(right, of=opposed & lesions.confirmed[readings.lesion]),
        changed_mind=share(readings.aided != readings.unaided, of=np.isfinite(readings.aided)),
    )


def _suggested(lesions: Lesions, unaided: Floats) -> Floats:
    calls = unaided.copy()
    ruled_out, suspicious = lesions.ruled_out, lesions.suspicious
    for birads, score in BIRADS_SCORES.items():
        if down := suggested_step("probably benign", birads):
            calls[ruled_out & (unaided == score)] = BIRADS_SCORES[down]
        if up := suggested_step("suspicious", birads):
            calls[suspicious & (unaided == score)] = BIRADS_SCORES[up]
    return calls


def _effect(lesions: Lesions, before: Floats, after: Floats) -> Effect:
    """The three have a row for each reading."""
    sent = np.isfinite(after) & _biopsy(before)
    spared = np.isfinite(after) & ~_biopsy(before)
    return Effect(
        benign_biopsies_avoided=share(~_biopsy(after), of=sent & lesions.benign),
        cancers_missed=share(~_biopsy(after), of=sent & lesions.malignant),
        cancers_gained=share(_biopsy(after), of=spared & lesions.malignant),
        benign_biopsies_added=share(_biopsy(after), of=spared & lesions.benign),
        unconfirmed_avoided=int((sent & ~_biopsy(after) & ~lesions.confirmed).sum()),
    )


def _biopsy(calls: Floats) -> Flags:
    return calls >= BIOPSY_THRESHOLD
