"""`sonopinion search`"""

from pathlib import Path
from typing import Annotated

import typer

from sonopinion.cli.options import Device
from sonopinion.cli.training_options import DEFAULT_WORK, Changes, LabelledTable, Work
from sonopinion.errors import InvalidInputError

app = typer.Typer(add_completion=False)


@app.command()
def search(
    table: LabelledTable,
    out: Annotated[Path, typer.Option(help="Where to write the best recipe.", dir_okay=False)],
    trials: Annotated[int, typer.Option(help="In all, over every run and worker.", min=1)] = 50,
    epochs: Annotated[tuple[int, int], typer.Option(help="The least and the most.")] = (50, 250),
    storage: Annotated[
        str | None,
        typer.Option(help="A database URL that workers share.", envvar="SONOPINION_SEARCH_STORAGE"),
    ] = None,
    sweep: Annotated[
        str | None, typer.Option(help="Sweep this recipe's tuned blocks instead.", metavar="RECIPE")
    ] = None,
    blocks: Annotated[str, typer.Option(help="The numbers of blocks to sweep.")] = "0,1,2,3,4,5",
    settings: Changes = None,
    work: Work = DEFAULT_WORK,
    device: Device = "auto",
) -> None:
    """Search BONet's settings, or sweep how many of a backbone's blocks to tune."""
    from sonopinion.training.examples import load_examples
    from sonopinion.training.recipe import load_recipe
    from sonopinion.training.search import Search, Trial, best
    from sonopinion.training.variants import parse_settings, varied, write_recipe

    def describe(trial: Trial) -> str:
        chosen = " ".join(f"{key}={value}" for key, value in trial.settings.items())
        return f"validation error {trial.error:.1%}, AUC {trial.auc:.3f}: {chosen}"

    def show(trial: Trial) -> None:
        print(describe(trial), flush=True)

    if not all(count.strip().isdecimal() for count in blocks.split(",")):
        raise InvalidInputError(f"--blocks {blocks!r} must be whole numbers, like 0,1,2")
    recipe = varied(load_recipe(sweep or "bonet"), parse_settings(settings or ()))
    searcher = Search(load_examples(table), recipe, work, device)
    if sweep:
        results = []
        for trial in searcher.sweep([int(count) for count in blocks.split(",")]):
            show(trial)
            results.append(trial)
    else:
        results = searcher.bayesian(trials=trials, epochs=epochs, storage=storage, on_trial=show)
    winner = best(results)
    chosen = {"description": f"The best of {len(results)} trials from {recipe.name}"}
    write_recipe(out, varied(recipe, winner.settings).model_copy(update=chosen))
    print(f"Best of {len(results)}: {describe(winner)}")
    print(f"Wrote {out}. It was chosen on this table, so test it on other patients.")
