import csv

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from sonopinion.cli.dataset import app
from sonopinion.errors import InvalidInputError
from sonopinion.imaging.box import Box
from sonopinion.tables.lesions import read_lesion_table
from sonopinion.training.datasets.duplicates import joined_patients, near_duplicates


def dataset(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def tissue(seed):
    noise = np.random.default_rng(seed).normal(size=(200, 240)).astype(np.float32)
    layers = cv2.GaussianBlur(noise, (0, 0), 2) + 4 * cv2.GaussianBlur(noise, (0, 0), 12)
    return cv2.normalize(layers, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), pixels)


def mask(*boxes, level=255):
    pixels = np.zeros((200, 240), np.uint8)
    for box in boxes:
        pixels[box.slices] = level
    return pixels


def test_the_public_downloads_give_the_benchmark_table(shared, tmp_path):
    dataset("import", shared / "data", "--out", tmp_path / "lesions.csv")

    def facts(path):
        return {
            (
                row.image.resolve(),
                row.mask.resolve(),
                row.box,
                row.label,
                row.patient,
                row.site,
                row.cell("calipers"),
                row.cell("birads"),
            )
            for row in read_lesion_table(path).rows
        }

    assert facts(tmp_path / "lesions.csv") == facts(shared / "data" / "lesions.csv")
    rows = csv.DictReader((tmp_path / "lesions.csv").read_text().splitlines())
    second = next(row for row in rows if row["patient"] == "breast-002")
    described = [second[name] for name in ("shape", "margin", "echo_pattern", "posterior_features")]
    assert described == ["oval", "indistinct", "hypoechoic", "none"]
    assert float(second["mm_per_pixel"]) == pytest.approx(0.0646, abs=0.0001)


def test_plain_folders_take_patients_from_subfolders_and_the_largest_lesion(tmp_path):
    large, small = Box(20, 30, 60, 40), Box(150, 150, 10, 10)
    for name in ("Benign/ann/1.png", "Benign/ann/2.png", "malignant/images/=x.png"):
        save(tmp_path / "clinic" / name, tissue(0))
    save(tmp_path / "clinic/Benign/ann/1_mask.png", mask(small))
    save(tmp_path / "clinic/Benign/ann/1_mask_1.png", mask(large, level=1))
    save(tmp_path / "clinic/malignant/masks/=x.png", mask(large, small))
    output = dataset("import", tmp_path / "clinic", "--out", tmp_path / "table.csv").stdout
    rows = read_lesion_table(tmp_path / "table.csv").rows
    assert [(row.patient, row.label, row.load().box) for row in rows] == [
        ("clinic-ann", 0, large),
        ("clinic-malignant-=x", 1, large),
    ]
    assert "left out 1: no mask" in output and "each count as a patient" in output
    with pytest.raises(InvalidInputError, match="--overwrite"):
        dataset("import", tmp_path / "clinic", "--out", tmp_path / "table.csv")


def test_bus_bra_on_a_made_up_folder(tmp_path):
    box = Box(50, 60, 70, 30)
    lines = ["ID,Case,Histology,Pathology,BIRADS,Device,Width,Height,Side,BBOX"]
    for side in "lr":
        save(tmp_path / f"Images/bus_0007-{side}.png", tissue(0))
        save(tmp_path / f"Masks/mask_0007-{side}.png", mask(box))
        lines.append(f'bus_0007-{side},7,carcinoma,malignant,4,GE,240,200,left,"[{box}]"')
    (tmp_path / "bus_data.csv").write_text("\n".join(lines))
    dataset("import", tmp_path, "--out", tmp_path / "table.csv")
    rows = read_lesion_table(tmp_path / "table.csv").rows
    assert [(row.patient, row.label, row.box) for row in rows] == [("bra-0007", 1, box)] * 2


def test_busi_is_refused_without_its_duplicates_table(tmp_path):
    save(tmp_path / "busi/benign/benign (1)_mask.png", mask())
    with pytest.raises(InvalidInputError, match="--busi-duplicates"):
        dataset("import", tmp_path, "--out", tmp_path / "table.csv")


def test_a_mask_of_another_size_is_refused(tmp_path):
    save(tmp_path / "benign/a.png", tissue(0))
    save(tmp_path / "benign/a_mask.png", mask()[:100])
    with pytest.raises(InvalidInputError, match="240×100, but its image is 240×200"):
        dataset("import", tmp_path, "--out", tmp_path / "table.csv")


def test_changed_copies_are_found_and_other_pictures_are_not():
    pictures = [tissue(seed) for seed in range(12)]
    marked = cv2.drawMarker(pictures[3].copy(), (120, 100), 255, cv2.MARKER_CROSS, 12)
    lossy = cv2.imdecode(cv2.imencode(".jpg", pictures[4], [cv2.IMWRITE_JPEG_QUALITY, 40])[1], 0)
    copies = [pictures[0][::2, ::2], pictures[1][:, ::-1], pictures[2][3:-1, 4:], marked, lossy]
    blanks = [np.zeros((50, 50), np.uint8), np.full((50, 50), 90, np.uint8)]
    assert near_duplicates(pictures + copies + blanks) == [[n, n + 12] for n in range(5)]


def test_patients_who_share_a_picture_become_one():
    assert joined_patients(list("aabcd"), [[1, 2], [0, 3]]) == list("ccccd")


def test_check_names_copies_under_two_patients_or_labels(tmp_path):
    for name, seed in zip("abcdef", [0, 0, 1, 1, 2, 3], strict=True):
        save(tmp_path / f"{name}.png", tissue(seed))
    rows = ["a.png,9,p1,0", "b.png,9,p2,0", "c.png,9,p3,0", "d.png,9,p3,1", "gone.png,9,p4,0"]
    two_lesions = ["e.png,9,p5,0", "e.png,99,p5,1"]
    header = "image,x,patient,label,y,width,height\n"
    table = tmp_path / "table.csv"
    table.write_text(header + "".join(f"{row},9,40,40\n" for row in rows + two_lesions))
    result = dataset("check", table)
    assert result.exit_code == 1 and "Faults: 3" in result.stdout
    assert "different patients: row 2 (a.png, p1, 0); row 3" in result.stdout
    assert "different labels: row 4" in result.stdout and "row 6: gone.png" in result.stdout
    table.write_text(header + "".join(f"{row},9,40,40\n" for row in two_lesions))
    assert dataset("check", table).exit_code == 0
