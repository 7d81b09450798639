"""What the commands that run networks have in common."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.", envvar="SONOPINION_DEVICE")]
BundleFolder = Annotated[
    Path | None,
    typer.Option(
        "--bundle",
        help="A bundle's folder.",
        envvar="SONOPINION_BUNDLE",
        show_default="the shipped one",
    ),
]


def progress_bars() -> Progress:
    """On standard error, so that a command's result can be piped."""
    return Progress(console=Console(stderr=True))
