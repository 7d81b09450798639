"""What the commands that train networks have in common."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_WORK = Path("runs")

LabelledTable = Annotated[
    Path, typer.Argument(help="A lesion table with patient and label.", exists=True, dir_okay=False)
]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", help="Change every member's setting, as in schedule.epochs=5."),
]
Work = Annotated[
    Path, typer.Option(help="Where checkpoints are kept. Run again to resume from them.")
]
