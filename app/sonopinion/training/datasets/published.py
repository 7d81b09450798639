"""The public data sets, in the layouts in which they are downloaded."""

from dataclasses import replace
from pathlib import Path

from sonopinion.imaging.decode import open_image
from sonopinion.stats.table import birads_category
from sonopinion.tables.sheet import read_sheet
from sonopinion.training.datasets.collection import LABELS, Collection, yes_or_no
from sonopinion.training.datasets.duplicates import joined_patients, near_duplicates

_BUSI_OBJECTIONS = {"multiclass": "copies with different labels", "needle": "biopsy needle"}
# A margin may have several of these. The table takes the first, which is the most suspicious.
_MARGINS = ("spiculated", "microlobulated", "angular", "indistinct", "circumscribed")


def read_busi(folder: Path, duplicates_table: Path) -> Collection:
    """BUSI names no patients, so each group of duplicates stands for one."""
    sheet = read_sheet(duplicates_table, required=("Filename", "Objection", "Annotation"))
    busi = Collection("BUSI")
    for group, row in enumerate(sheet.rows):
        objection, annotation = sheet.text(row, "Objection"), sheet.text(row, "Annotation")
        for name in sheet.text(row, "Filename").strip("{}").split("&"):
            label = name.partition(" ")[0]
            if label not in LABELS:
                busi.left_out[label or "no label"] += 1
            elif objection:
                busi.left_out[_BUSI_OBJECTIONS.get(objection, objection)] += 1
            elif "doppler" in annotation:
                busi.left_out["Doppler"] += 1
            else:
                masks = [folder / label / f"{name}_mask{n}.png" for n in ("", "_1", "_2")]
                calipers = yes_or_no("measurement" in annotation)
                image = folder / label / f"{name}.png"
                busi.add_outlined(image, masks, label, f"busi-{group:03}", calipers=calipers)
    return busi


def read_breast(workbook: Path) -> Collection:
    sheet = read_sheet(workbook, required=("CaseID", "Image_filename", "Classification"))
    files = {path.name: path for path in workbook.parent.rglob("case*.png")}
    breast = Collection("BrEaST")
    for row in sheet.rows:
        label = sheet.text(row, "Classification")
        if label not in LABELS:
            breast.left_out[label or "no label"] += 1
            continue
        image, mask = (
            files.get(name, workbook.parent / name)
            for name in (sheet.text(row, "Image_filename"), sheet.text(row, "Mask_tumor_filename"))
        )
        posterior = sheet.text(row, "Posterior_features")
        breast.add_outlined(
            image,
            [mask],
            label,
            f"breast-{sheet.text(row, 'CaseID'):0>3}",
            calipers="no",
            birads=birads_category(sheet.text(row, "BIRADS")),
            mm_per_pixel=round(10 * sheet.number(row, "Pixel_size"), 8),  # given in centimetres
            shape=sheet.text(row, "Shape"),
            margin=next((word for word in _MARGINS if word in sheet.text(row, "Margin")), None),
            echo_pattern=sheet.text(row, "Echogenicity"),
            posterior_features="none" if posterior == "no" else posterior,
        )
    return breast


def read_uclm(info: Path) -> Collection:
    sheet = read_sheet(info, required=("Image", "Label", "Doppler", "Marks", "Combined"))
    uclm = Collection("BUS-UCLM")
    for row in sheet.rows:
        name, label = sheet.text(row, "Image"), sheet.text(row, "Label").lower()
        patient = name.partition("_")[0]
        doppler, combined, marks = (
            sheet.text(row, column).startswith("Y") for column in ("Doppler", "Combined", "Marks")
        )
        if label not in LABELS:
            uclm.left_out[label or "no label"] += 1
        elif doppler or combined:
            uclm.left_out["Doppler" if doppler else "two pictures in one"] += 1
        elif patient == "HESN":
            uclm.left_out["published mask doesn't fit"] += 1
        else:
            image, mask = (info.parent / folder / name for folder in ("images", "masks"))
            uclm.add_outlined(image, [mask], label, f"uclm-{patient}", calipers=yes_or_no(marks))

    # The set files one picture under two patients.
    greys = (open_image(entry.image, str(entry.image)).frame().grey for entry in uclm.entries)
    patients = joined_patients([entry.patient for entry in uclm.entries], near_duplicates(greys))
    uclm.entries = [
        replace(entry, patient=patient)
        for entry, patient in zip(uclm.entries, patients, strict=True)
    ]
    return uclm


def read_bus_bra(table: Path) -> Collection:
    sheet = read_sheet(table, required=("ID", "Case", "Pathology"))
    bra = Collection("BUS-BRA")
    for row in sheet.rows:
        name, label = sheet.text(row, "ID"), sheet.text(row, "Pathology").lower()
        if label not in LABELS:
            raise sheet.error(row, f"Pathology {label!r} must be benign or malignant")
        bra.add_outlined(
            table.parent / "Images" / f"{name}.png",
            [table.parent / "Masks" / f"{name.replace('bus', 'mask', 1)}.png"],
            label,
            f"bra-{sheet.text(row, 'Case'):0>4}",
            birads=sheet.text(row, "BIRADS"),
            scanner=sheet.text(row, "Device"),
        )
    return bra
