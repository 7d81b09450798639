"""The command line's root. A command's module is imported only when that command runs."""

import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from sonopinion import __version__
from sonopinion.errors import SonopinionError

# Each is a module of this package, with a Typer named `app`.
COMMANDS = {
    "serve": "Run the service.",
    "worker": "Run background jobs for a service on several machines.",
    "user": "Add and manage users.",
    "token": "Create and revoke API tokens.",
    "predict": "Score a lesion table or one image, with no server.",
    "stats": "Give the accuracy of a column of scores against the truth.",
    "dataset": "Import and check lesion tables.",
    "train": "Make a bundle from a lesion table and a recipe.",
    "search": "Search for a network's settings.",
    "evaluate": "Cross-validate a recipe, or test a bundle.",
    "calibrate": "Refit calibration and thresholds on this site's confirmed cases.",
    "models": "Inspect a bundle, or fetch its backbones for a closed network.",
    "backup": "Copy the record and its images to one file.",
    "restore": "Fill an empty service from a backup.",
}


class _LazyGroup(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        """A stand-in that is enough for the list in `--help`."""
        return TyperCommand(cmd_name, help=COMMANDS[cmd_name]) if cmd_name in COMMANDS else None

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        command = typer.main.get_command(import_module(f"sonopinion.cli.{name}").app)
        return name, command, rest


app = typer.Typer(
    cls=_LazyGroup, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, help="Print the version."
    ),
) -> None:
    """A second opinion for breast ultrasound. Research software, not a cleared medical device."""


def main() -> None:
    try:
        app(prog_name="sonopinion")
    except (SonopinionError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
