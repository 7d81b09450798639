"""`sonopinion calibrate`."""

from contextlib import closing
from datetime import datetime
from typing import Annotated

import typer

from sonopinion import assembly
from sonopinion.accounts.roles import Caller
from sonopinion.cases.audit.figures import Period
from sonopinion.cases.audit.share import Share
from sonopinion.cases.recalibration import site
from sonopinion.cases.recalibration.fitting import FOLDS, Check, Refit, Setting, refit
from sonopinion.cases.recalibration.population import FOLLOW_UP_RISK
from sonopinion.errors import ConflictError
from sonopinion.settings import Settings

app = typer.Typer(add_completion=False)

_BY = Caller.system("command line")


@app.command()
def calibrate(
    name: Annotated[
        str | None, typer.Option(help="Of the new bundle.", show_default="NAME-site-1")
    ] = None,
    prevalence: Annotated[
        float | None,
        typer.Option(
            help="The share of all scored lesions that is malignant, such as 0.15.",
            show_default="estimated from outcomes and readings",
        ),
    ] = None,
    since: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], help="Use only examinations from this date on."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check, but write nothing.")] = False,
    activate: Annotated[
        bool, typer.Option("--activate", help="Have every replica use the new bundle.")
    ] = False,
) -> None:
    """Refit the active bundle's calibration and thresholds on this site's confirmed cases.

    The result is a new bundle. Opinions already given don't change.
    """
    with closing(assembly.open_service(Settings.load())) as service:
        bundle = site.active_bundle(service)
        name = site.free_name(service, bundle, name)
        gathered = site.gather(service, bundle, Period(since.date() if since else None))
        print(f"Bundle {bundle.name}")
        _print_counts(gathered, prevalence)

        present = Setting(bundle.manifest.calibration, bundle.manifest.thresholds)
        result = refit(gathered.lesions, present, prevalence=prevalence)
        _print_check(result, present)
        if objection := result.objection():
            raise ConflictError(f"no bundle was written: {objection}")
        if dry_run:
            return
        confirmed = int(gathered.lesions.confirmed.sum())
        written = site.write_refit(
            service, bundle, result.setting, name=name, confirmed=confirmed, by=_BY
        )
        print(f"\nWrote {written.name} to {written.folder}")
        if activate:
            service.bundles.activate(name, by=_BY)
            print("It now makes every new opinion.")
        else:
            print("To use it, activate it under Administration > Model bundle.")


def _print_counts(gathered: site.Gathered, prevalence: float | None) -> None:
    lesions = gathered.lesions
    counts = {
        "malignant": lesions.malignant.sum(),
        "benign": (lesions.confirmed & ~lesions.malignant).sum(),
        "awaiting biopsy, taken to be like those already biopsied": lesions.pending.sum(),
        f"signed as 1 to 3, taken as {FOLLOW_UP_RISK:.0%} malignant": lesions.followed.sum(),
        "left out: nothing says what they were": lesions.unknown.sum(),
        "left out: scored by other networks; rescore them to use them": gathered.other_networks,
        "outcomes not used: the networks were trained on them": gathered.in_training,
    }
    for meaning, count in counts.items():
        if count:
            print(f"{count:8,}  {meaning}")
    only_biopsied = (lesions.sampled | lesions.pending | lesions.unknown).all()
    if prevalence is None and only_biopsied and lesions.confirmed.any():
        print(
            "Warning: every confirmed lesion was biopsied and none was followed up. If the service "
            "also scores lesions that aren't biopsied, give --prevalence."
        )


def _print_check(result: Refit, present: Setting) -> None:
    before, after = _figures(present, result.before), _figures(result.setting, result.after)
    print(f"\nAUC {result.auc.as_decimal()}; {result.prevalence:.1%} of all lesions are malignant.")
    print(f"\n{'':28}{'Present':22}Refit, held out in {FOLDS} folds of patients")
    for title, figure in before.items():
        print(f"{title:28}{figure:22}{after[title]}")


def _figures(setting: Setting, check: Check) -> dict[str, str]:
    return {
        "Rule-out threshold": f"{setting.thresholds.rule_out:.1%}",
        "Suspicious threshold": f"{setting.thresholds.suspicious:.1%}",
        "Mean probability": f"{check.mean_probability:.1%}",
        "Brier score": f"{check.brier:.4f}",
        "Cancers called suspicious": _counted(check.cancers_suspicious),
        "Cancers below rule-out": _counted(check.cancers_ruled_out),
        "Benign below rule-out": _counted(check.benign_ruled_out),
    }


def _counted(share: Share) -> str:
    return f"{share.count}/{share.total} ({share.count / share.total:.1%})"
