"""python -m benchmarks.model_card TABLE [NORMAL_IMAGE...] prints the card's tables as Markdown."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.model_card import probes, tables
from benchmarks.model_card.trials import Trial, run_trial
from sonopinion.cli.options import progress_bars
from sonopinion.engine.ensemble import Engine
from sonopinion.training.examples import load_examples
from sonopinion.training.recipe import load_recipe
from sonopinion.training.release import make_bundle
from sonopinion.training.splits import by_site
from sonopinion.training.trainer import Trainer


def main(
    table: Path,
    normals: Annotated[list[Path] | None, typer.Argument()] = None,
    recipe: str = "release",
    work: Path = Path("runs"),
) -> None:
    """NORMALS are images without a lesion, each below a folder named for its site."""
    examples = load_examples(table)
    trials: list[Trial] = []
    engines: dict[str, Engine] = {}
    with progress_bars() as progress, ThreadPoolExecutor(4) as pool:
        trainer = Trainer(examples, load_recipe(recipe), work, progress=progress)
        for split in by_site(examples, examples.all_rows):
            bundle = make_bundle(trainer, split.train, work / "left-out" / split.name)
            engine = engines[split.name] = Engine.load(bundle.folder)
            results = pool.map(partial(run_trial, engine, examples), split.test.tolist())
            trials += progress.track(results, len(split.test), description=split.name)
    tables.print_all(trials)
    probes.print_stacking(engines, examples)
    probes.print_false_proposals(engines, normals or [])


typer.run(main)
