"""`sonopinion models`"""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from sonopinion.cli.options import BundleFolder
from sonopinion.engine import pretrained
from sonopinion.engine.bundle import Bundle
from sonopinion.engine.runtimes.conversions import cache_folder, converted

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    help="Inspect a bundle, or fetch its backbones for a closed network.",
)


@app.command()
def show(folder: BundleFolder = None) -> None:
    """Check a bundle's files and say what is in it."""
    bundle = Bundle.open(folder)
    manifest, training = bundle.manifest, bundle.manifest.training
    print(bundle.name)
    print(
        f"Trained on {training.images} images ({training.malignant} malignant) of "
        f"{training.patients} patients; sites: {', '.join(training.sites) or 'not given'}"
    )
    print(f"Calibrated on {training.calibrated_on}")
    thresholds = manifest.thresholds
    print(
        f"Rules out below {thresholds.rule_out:.1%}; suspicious above {thresholds.suspicious:.1%}"
    )
    for member in manifest.members:
        inputs = " + ".join(
            f"{b.architecture}, {b.crop} crop, {b.size} px" for b in member.branches
        )
        print(f"  {member.name}: {inputs}{', planes stacked' if member.planes == 'stack' else ''}")
    for model in manifest.descriptors:
        kappa = f"kappa {model.kappa:.2f} ({model.kappa_low:.2f}–{model.kappa_high:.2f})"
        print(f"Descriptor {model.name}: {kappa}{'' if model.beats_chance else ', not shown'}")


@app.command()
def pull(
    target: Annotated[Path, typer.Argument(help="The folder to fill.")], folder: BundleFolder = None
) -> None:
    """Download a bundle's pretrained backbones into a folder that can be carried elsewhere."""
    branches = (network.branch for network in Bundle.open(folder).networks.values())
    for published in {branch.pretrained for branch in branches if branch.pretrained}:
        source = pretrained.verified(pretrained.download(published.repository), published.sha256)
        copy = target / published.repository / pretrained.FILE_NAME
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
    print(f"Set {pretrained.FOLDER_VARIABLE} to {target.resolve()} to use them.")


@app.command()
def prepare(folder: BundleFolder = None) -> None:
    """Convert a bundle's networks for the CPU now, so that the first start is quick."""
    networks = converted(Bundle.open(folder))
    print(f"{len(networks)} networks are ready in {cache_folder()}.")
