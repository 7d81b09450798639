"""`sonopinion dataset`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from sonopinion.errors import InvalidInputError
from sonopinion.tables.lesions import read_lesion_table
from sonopinion.training.datasets.check import check_table
from sonopinion.training.datasets.collection import Collection, Entry, write_table
from sonopinion.training.datasets.discovery import read_collections

app = typer.Typer(
    add_completion=False, no_args_is_help=True, help="Import and check lesion tables."
)


@app.command("import")
def import_(
    out: Annotated[Path, typer.Option(help="The lesion table to write, as CSV.", dir_okay=False)],
    folders: Annotated[
        list[Path] | None,
        typer.Argument(help="Unpacked downloads, or their parent.", exists=True, file_okay=False),
    ] = None,
    site: Annotated[
        str | None, typer.Option(help="The site of your own folders or confirmed cases.")
    ] = None,
    busi_duplicates: Annotated[
        Path | None,
        typer.Option(help="BUSI's table of duplicates, if elsewhere.", exists=True, dir_okay=False),
    ] = None,
    confirmed: Annotated[
        bool, typer.Option("--confirmed", help="Take this service's pathology-confirmed lesions.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the table.")] = False,
) -> None:
    """Make a lesion table from BUSI, BrEaST, BUS-UCLM, BUS-BRA or benign and malignant folders."""
    if out.exists() and not overwrite:
        raise InvalidInputError(f"{out} exists; give --overwrite to replace it")
    collections = [
        collection
        for folder in folders or ()
        for collection in read_collections(folder, site=site, busi_duplicates=busi_duplicates)
    ]
    if confirmed:
        collections.append(_confirmed(out.with_name(f"{out.stem}-images"), site or "local"))
    for collection in collections:
        _describe(collection)
    entries = [entry for collection in collections for entry in collection.entries]
    if not entries:
        raise InvalidInputError("there is no lesion to import")
    write_table(out, entries)
    print(f"Wrote {len(entries)} rows to {out}")


@app.command()
def check(table: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Find bad rows, and nearly the same image under two patients or two labels."""
    lesions = read_lesion_table(table)
    findings = check_table(lesions)
    for fault in findings.faults:
        print(fault)
    print(
        f"Rows: {len(lesions.rows)}. Faults: {len(findings.faults)}. "
        f"Groups of copies that agree on patient and label: {findings.copies}."
    )
    raise typer.Exit(1 if findings.faults else 0)


def _confirmed(folder: Path, site: str) -> Collection:
    from sonopinion.accounts.roles import Caller
    from sonopinion.assembly import open_service
    from sonopinion.cases.confirmed_planes import confirmed_planes
    from sonopinion.settings import Settings

    collection = Collection(site)
    with closing(open_service(Settings())) as service:
        for plane in confirmed_planes(service, by=Caller.system("dataset import")):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            image = folder / f"{plane.id}.png"
            image.write_bytes(plane.png)
            more = {
                "lesion": plane.lesion,
                "plane": plane.view,
                "birads": plane.birads,
                "birads_aided": plane.birads_aided,
            }
            collection.entries.append(
                Entry(image, plane.box, plane.label, plane.patient, site, more)
            )
            collection.warning = f"the images in {folder} may show names that the scanner burned in"
    return collection


def _describe(collection: Collection) -> None:
    entries = collection.entries
    malignant = sum(entry.label == "malignant" for entry in entries)
    patients = len({entry.patient for entry in entries})
    print(
        f"{collection.site}: {len(entries) - malignant} benign and {malignant} malignant images "
        f"of {patients} patients"
    )
    for reason, count in collection.left_out.most_common():
        print(f"  left out {count}: {reason}")
    if collection.warning:
        print(f"  warning: {collection.warning}")
