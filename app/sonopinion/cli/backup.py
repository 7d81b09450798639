"""`sonopinion backup`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from sonopinion.errors import SonopinionError

app = typer.Typer(add_completion=False)


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="The ZIP file to make.")]) -> None:
    """Copy the record, its images and the site's bundles to one file. The service may be running.

    The file holds patient data and isn't encrypted.
    """
    from sonopinion.assembly import open_service
    from sonopinion.cases.backup.write import write_backup
    from sonopinion.settings import Settings

    with closing(open_service(Settings.load())) as service:
        contents = write_backup(service, file)
    print(f"Saved {contents.cases:,} cases and {contents.images:,} files to {file}.")
    if contents.lost:
        raise SonopinionError(
            f"{len(contents.lost):,} more files are missing or damaged in the image store; "
            "backup.json in the backup lists them"
        )
