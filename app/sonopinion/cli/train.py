"""`sonopinion train`"""

from pathlib import Path
from typing import Annotated

import typer

from sonopinion.cli.options import Device, progress_bars
from sonopinion.cli.training_options import DEFAULT_WORK, Changes, LabelledTable, Work
from sonopinion.errors import ConflictError

app = typer.Typer(add_completion=False)


@app.command()
def train(
    table: LabelledTable,
    out: Annotated[Path, typer.Option(help="A new or empty folder for the bundle.")],
    recipe: Annotated[
        str, typer.Option(help="A recipe file, or a shipped one's name.")
    ] = "release",
    settings: Changes = None,
    work: Work = DEFAULT_WORK,
    device: Device = "auto",
) -> None:
    """Make a calibrated bundle from a lesion table and a recipe."""
    from sonopinion.training.examples import load_examples
    from sonopinion.training.recipe import load_recipe
    from sonopinion.training.release import make_bundle
    from sonopinion.training.trainer import Trainer
    from sonopinion.training.variants import parse_settings, varied

    if out.exists() and any(out.iterdir()):
        raise ConflictError(f"{out} is not empty, and opinions may rest on a bundle in it")
    chosen = varied(load_recipe(recipe), parse_settings(settings or []))
    examples = load_examples(table)
    with progress_bars() as progress:
        trainer = Trainer(examples, chosen, work, device, progress)
        bundle = make_bundle(trainer, examples.all_rows, out)
    if trainer.hardware.leads:
        training = bundle.manifest.training
        print(f"Wrote {bundle.name} to {out}, from {training.images} images.")
        print(f"Calibrated on {training.calibrated_on}; the AUC there was {training.auc:.3f}.")
