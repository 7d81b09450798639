"""Telling which collections a folder holds."""

from collections.abc import Iterator
from pathlib import Path

from sonopinion.errors import InvalidInputError
from sonopinion.training.datasets.collection import Collection
from sonopinion.training.datasets.folders import label_folders, read_folders
from sonopinion.training.datasets.published import read_breast, read_bus_bra, read_busi, read_uclm

BUSI_DUPLICATES = "dataset_comment_list.csv"
_BY_TABLE = {
    "BrEaST*clinical*.xlsx": read_breast,
    "INFO.csv": read_uclm,
    "bus_data.csv": read_bus_bra,
}
_LEVELS_SEARCHED = 3


def read_collections(
    folder: Path, *, site: str | None = None, busi_duplicates: Path | None = None
) -> list[Collection]:
    """Every collection in the folder or a little below it. `site` names plain folders."""
    collections = list(_search(folder, site, busi_duplicates, _LEVELS_SEARCHED))
    if not collections:
        raise InvalidInputError(
            f"{folder} holds none of BUSI, BrEaST, BUS-UCLM and BUS-BRA, "
            "and no folders called benign and malignant"
        )
    return collections


def _search(
    folder: Path, site: str | None, busi_duplicates: Path | None, levels: int
) -> Iterator[Collection]:
    for pattern, read in _BY_TABLE.items():
        if table := next(folder.glob(pattern), None):
            yield read(table)
            return
    if (folder / "benign" / "benign (1)_mask.png").is_file() and site is None:
        yield read_busi(folder, busi_duplicates or _busi_duplicates_near(folder))
    elif label_folders(folder):
        yield read_folders(folder, site or folder.resolve().name)
    elif levels:
        for below in sorted(folder.iterdir()):
            if below.is_dir() and not below.name.startswith((".", "__")):
                yield from _search(below, site, busi_duplicates, levels - 1)


def _busi_duplicates_near(folder: Path) -> Path:
    for place in (folder, folder.resolve().parent):
        if (place / BUSI_DUPLICATES).is_file():
            return place / BUSI_DUPLICATES
    raise InvalidInputError(
        f"{folder} looks like BUSI, whose many duplicates would leak between folds. Put "
        f"{BUSI_DUPLICATES} (doi:10.1016/j.dib.2023.109247) in it or give --busi-duplicates. "
        "If these are your own images, give --site"
    )
