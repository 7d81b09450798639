"""Writes a small data folder and its backup, from the simulated sample, for later versions to open.

Run `python -m tests.upgrade.make_fixture` at each release, and never change what it wrote before.
"""

import json
import shutil
import tempfile
from pathlib import Path

import cv2

from sonopinion import __version__
from sonopinion.cases.backup.write import write_backup
from sonopinion.imaging.box import Box
from sonopinion.imaging.sample import simulated_sample
from sonopinion.settings import Settings
from sonopinion.web.app import create_app
from tests.cases.bulk.packing import zipped
from tests.imaging.dicoms import encoded, ultrasound
from tests.service import PASSWORD, FakeEngine, add_account, client_for, post_case

SHRINK = 5


def small(plane):
    grey = cv2.resize(plane.frame.grey, None, fx=1 / SHRINK, fy=1 / SHRINK)
    box = plane.box
    return grey, str(Box(*(edge // SHRINK for edge in (box.x, box.y, box.width, box.height))))


def fill(app):
    """Returns what the API says of each case."""
    admin, reader = client_for(app, "admin", "admin"), client_for(app, "reader", "radiologist")
    add_account(app.state.service, "with password", "radiologist", PASSWORD)
    (first, first_box), (second, second_box) = map(small, simulated_sample())
    png = cv2.imencode(".png", first)[1].tobytes()
    dicom = encoded(ultrasound(second, mm_per_pixel=0.35, PatientName="Simulated^Sample"))

    read = post_case(reader, [png, ("b.dcm", dicom)], box=[first_box, second_box], blind=True)
    lesion = f"/api/v1/lesions/{read['lesions'][0]['id']}"
    reader.post(f"{lesion}/readings", json={"birads": "4A", "signed": False}).raise_for_status()
    reader.post(f"{lesion}/reveal").raise_for_status()
    reader.post(f"{lesion}/readings", json={"birads": "4B", "comment": "é"}).raise_for_status()
    admin.post(f"{lesion}/pathology", json={"result": "malignant"}).raise_for_status()
    unboxed = post_case(admin, [png], box=[], patient_id="SIMULATED-2")

    table = f"image,x,y,width,height,patient\na.png,{first_box},SIMULATED-3"
    waiting = zipped({"lesions.csv": table, "a.png": png})
    admin.post("/api/v1/batches", files={"file": waiting}).raise_for_status()
    return [admin.get(f"/api/v1/cases/{case['id']}").json() for case in (read, unboxed)]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        app = create_app(Settings(data_dir=folder / "data", database_url=None), FakeEngine())
        (folder / "cases.json").write_text(json.dumps(fill(app), indent=1))
        write_backup(app.state.service, folder / "backup.zip")
        app.state.service.close()
        print(shutil.make_archive(Path(__file__).parent / __version__, "zip", folder))


if __name__ == "__main__":
    main()
