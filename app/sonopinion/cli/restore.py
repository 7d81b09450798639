"""`sonopinion restore`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(add_completion=False)


@app.command()
def restore(
    file: Annotated[
        Path, typer.Argument(help="Made by `sonopinion backup`.", exists=True, dir_okay=False)
    ],
) -> None:
    """Fill an empty service from a backup, whichever database and image store each one uses."""
    from sonopinion.assembly import open_service
    from sonopinion.cases.backup.restore import restore_backup
    from sonopinion.settings import Settings

    with closing(open_service(Settings.load())) as service:
        contents = restore_backup(service, file)
    print(
        f"Restored {contents.cases:,} cases and {contents.images:,} files, "
        f"as they stood on {contents.made_at:%Y-%m-%d at %H:%M} UTC."
    )
    if contents.lost:
        print(f"{len(contents.lost):,} more files had been lost before the backup was made.")
