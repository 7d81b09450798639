"""`sonopinion predict`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sonopinion.cli.options import BundleFolder, Device, progress_bars
from sonopinion.engine.ensemble import Engine
from sonopinion.engine.predictions import PredictionTable, as_json
from sonopinion.errors import InvalidInputError
from sonopinion.imaging.box import Box
from sonopinion.imaging.decode import open_image
from sonopinion.imaging.frame import Plane
from sonopinion.imaging.image_file import check_one_patient
from sonopinion.tables.lesions import read_lesion_table
from sonopinion.tables.writing import csv_lines, write_csv

app = typer.Typer(add_completion=False)

_IMAGE_SUFFIXES = {".bmp", ".dcm", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


@app.command()
def predict(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="TABLE | IMAGE...",
            help="A lesion table, or the images of one lesion.",
            exists=True,
            dir_okay=False,
        ),
    ],
    boxes: Annotated[
        list[str] | None, typer.Option("--box", help="X,Y,W,H, once for each image.")
    ] = None,
    frame: Annotated[int, typer.Option(help="Of a cine loop, counted from 0.")] = 0,
    out: Annotated[
        Path | None, typer.Option(help="The file to write.", show_default="standard output")
    ] = None,
    bundle: BundleFolder = None,
    device: Device = "auto",
) -> None:
    """Score a table into CSV, or the images of one lesion into JSON. No server is needed."""
    if out and out.exists() and any(out.samefile(source) for source in sources):
        raise InvalidInputError(f"--out would overwrite {out}, which is being read")
    if boxes:
        planes = _planes(sources, boxes, frame)
        text = as_json(Engine.load(bundle, device).assess(planes)) + "\n"
        if out:
            out.write_text(text, "utf-8")
        else:
            sys.stdout.write(text)
    elif len(sources) > 1 or sources[0].suffix.lower() in _IMAGE_SUFFIXES:
        raise InvalidInputError("give --box X,Y,W,H for each image, or give one lesion table")
    else:
        _predict_table(sources[0], out, bundle, device)


def _planes(images: list[Path], boxes: list[str], frame: int) -> list[Plane]:
    if len(boxes) != len(images):
        raise InvalidInputError(f"{len(images)} images need {len(images)} boxes, not {len(boxes)}")
    files = [open_image(path, path.name) for path in images]
    check_one_patient(files)
    return [file.plane(Box.parse(box), frame) for file, box in zip(files, boxes, strict=True)]


def _predict_table(source: Path, out: Path | None, bundle: Path | None, device: str) -> None:
    table = PredictionTable(read_lesion_table(source))
    rows = table.rows(Engine.load(bundle, device))
    if out is None:
        sys.stdout.writelines(csv_lines(table.columns, rows))
    else:
        with progress_bars() as progress:
            write_csv(out, table.columns, progress.track(rows, len(table), description="Scoring"))
    print(", ".join(f"{count} {status}" for status, count in table.counts.items()), file=sys.stderr)
