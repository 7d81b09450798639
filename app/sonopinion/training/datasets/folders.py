"""Images sorted into folders called benign and malignant, each with a mask."""

import re
from collections import defaultdict
from pathlib import Path

from sonopinion.training.datasets.collection import LABELS, Collection

_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".dcm"}
_MASK_ENDING = re.compile(r"[_-]mask([_-]?\d+)?$", re.IGNORECASE)


def label_folders(folder: Path) -> list[Path]:
    return sorted(
        each for each in folder.iterdir() if each.is_dir() and each.name.lower() in LABELS
    )


def read_folders(folder: Path, site: str) -> Collection:
    """A mask is `NAME_mask` beside its image, or `NAME` in a folder called masks.

    Any other folder below benign or malignant is a patient.
    """
    collection = Collection(site)
    for label_folder in label_folders(folder):
        label = label_folder.name.lower()
        images, masks = _images_and_masks(label_folder)
        for image, key in images.items():
            patient, *below = key
            if not below:
                patient = f"{label}-{patient}"
                collection.warning = (
                    "images outside a patient's folder each count as a patient. If any share one, "
                    "correct the patient column, or cross-validation will flatter the model"
                )
            collection.add_outlined(image, masks[key], label, f"{site}-{patient}")
    return collection


Key = tuple[str, ...]


def _images_and_masks(folder: Path) -> tuple[dict[Path, Key], dict[Key, list[Path]]]:
    """An image and its masks have the same key: the patient's folders, and then the name."""
    images: dict[Path, Key] = {}
    masks: dict[Key, list[Path]] = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() not in _SUFFIXES or path.name.startswith("."):
            continue
        parents = path.relative_to(folder).parent.parts
        name = _MASK_ENDING.sub("", path.stem)
        key = (*(part for part in parents if part.lower() not in ("images", "masks")), name)
        if name != path.stem or "masks" in map(str.lower, parents):
            masks[key].append(path)
        else:
            images[path] = key
    return images, masks
