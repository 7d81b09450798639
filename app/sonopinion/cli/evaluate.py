"""`sonopinion evaluate`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sonopinion.cli.options import BundleFolder, Device, progress_bars
from sonopinion.cli.training_options import DEFAULT_WORK, Changes, LabelledTable, Work
from sonopinion.errors import InvalidInputError

app = typer.Typer(add_completion=False)


@app.command()
def evaluate(
    context: typer.Context,
    table: LabelledTable,
    out: Annotated[
        Path, typer.Option(help="The folder for report.html and results.json.", file_okay=False)
    ],
    recipe: Annotated[
        str | None,
        typer.Option(help="A recipe file or name, classical-svm or classical-adaboost."),
    ] = None,
    bundle: BundleFolder = None,
    protocol: Annotated[
        Literal["k-fold", "leave-one-site-out"] | None,
        typer.Option(help="Run only this one.", show_default="both, given several sites"),
    ] = None,
    folds: Annotated[int, typer.Option(min=2)] = 5,
    calibrate: Annotated[
        bool, typer.Option(help="Calibrate inside each split, as train does. It takes more fits.")
    ] = True,
    settings: Changes = None,
    work: Work = DEFAULT_WORK,
    device: Device = "auto",
) -> None:
    """Cross-validate a recipe or, without --recipe, test a bundle on images it never saw."""
    from sonopinion.training.classical.model import CLASSIFIERS
    from sonopinion.training.evaluation import protocols
    from sonopinion.training.evaluation.cohort import Cohort
    from sonopinion.training.evaluation.report import REPORT, RESULTS, write_report
    from sonopinion.training.evaluation.results import Results
    from sonopinion.training.recipe import load_recipe
    from sonopinion.training.trainer import Trainer
    from sonopinion.training.variants import parse_settings, varied

    source = context.get_parameter_source("bundle")
    if recipe and source and source.name == "COMMANDLINE":
        raise InvalidInputError("give either --recipe or --bundle")
    if recipe is None and (protocol or settings):
        raise InvalidInputError("--protocol and --set need --recipe")

    cohort = Cohort(table)
    evaluation: protocols.Evaluation | None
    with progress_bars() as progress:
        if recipe is None:
            evaluation = protocols.evaluate_bundle(cohort, bundle, device, progress)
        elif recipe in CLASSIFIERS:
            splits = protocols.plan(cohort.examples, protocol, folds, seed=0)
            evaluation = protocols.cross_validate_classical(cohort, recipe, splits)
        else:
            chosen = varied(load_recipe(recipe), parse_settings(settings or []))
            trainer = Trainer(cohort.examples, chosen, work, device, progress)
            splits = protocols.plan(cohort.examples, protocol, folds, chosen.seed)
            evaluation = protocols.cross_validate(
                cohort, trainer, splits, progress, calibrate=calibrate
            )
    if evaluation is None:
        return
    results = Results.of(evaluation)
    write_report(results, table.name, out)
    for name, each in results.protocols.items():
        print(f"{name}: pooled AUC {each.pooled.at_half.auc.as_decimal()}")
        for site, figures in each.sites.items():
            print(f"  {site}: {figures.at_half.auc.as_decimal()}")
    print(f"Wrote {out / REPORT} and {out / RESULTS}")
