import io
import re
import subprocess
from datetime import timedelta

from pydicom import dcmread, uid

from sonopinion.database import now
from tests.imaging.dicoms import encoded, speckle, ultrasound
from tests.servers import program
from tests.service import post_case

BOX = [20, 30, 50, 40]
SCANNER = {
    "name": "Scanner",
    "protocol": "dimse",
    "ae_title": "SCANNER",
    "host": "127.0.0.1",
    "may_send": True,
}


def study(count=2, pictures=None, **attributes):
    """Images of one series of a new patient."""
    study_uid = uid.generate_uid()
    shared = {
        "StudyInstanceUID": study_uid,
        "SeriesInstanceUID": uid.generate_uid(),
        "PatientID": f"P{study_uid[-8:]}",
        "AccessionNumber": f"A{study_uid[-8:]}",
        "mm_per_pixel": 0.2,
    }
    pictures = pictures or [speckle(seed) for seed in range(count)]
    return [
        ultrasound(picture, InstanceNumber=number, **shared | attributes)
        for number, picture in enumerate(pictures, start=1)
    ]


def connect(admin, *forms, **fields):
    form = {name: value for each in (*forms, fields) for name, value in each.items()}
    response = admin.post("/api/v1/pacs/connections", json=form)
    assert response.status_code == 201, response.text
    return response.json()


def later(minutes=10):
    return now() + timedelta(minutes=minutes)


def cases(client):
    rows = client.get("/api/v1/cases").json()["items"]
    return [client.get(f"/api/v1/cases/{row['id']}").json() for row in rows]


def boxes_of(lesion):
    return [(plane["image"], plane["box"]) for plane in lesion["planes"]]


def uploaded_lesion(client, images=None, **fields):
    images = images or study()
    fields.setdefault("box", [",".join(map(str, BOX))] * len(images))
    return post_case(client, list(map(encoded, images)), **fields)["lesions"][0]


def sign(reader, lesion, birads="4B", **fields):
    path = f"/api/v1/lesions/{lesion['id']}/readings"
    return reader.post(path, json={"birads": birads, **fields}).raise_for_status().json()


def traffic(client, case_id):
    return client.get(f"/api/v1/cases/{case_id}/pacs").raise_for_status().json()


def download(client, lesion, kind, **parameters):
    response = client.get(f"/api/v1/lesions/{lesion['id']}/dicom/{kind}", params=parameters)
    return dcmread(io.BytesIO(response.raise_for_status().content))


def run(*command):
    """The exit status of a DICOM tool, and what it printed."""
    words = [program(command[0]), *map(str, command[1:])]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=120)
    return done.returncode, done.stdout + done.stderr


def files_of(datasets, folder):
    paths = [folder / f"{each.SOPInstanceUID}.dcm" for each in datasets]
    for dataset, path in zip(datasets, paths, strict=True):
        path.write_bytes(encoded(dataset))
    return paths


def assert_valid(dataset, folder):
    [path] = files_of([dataset], folder)
    _, output = run("dciodvfy", path)
    assert not [line for line in output.splitlines() if line.startswith(("Error", "Abort"))], output
    assert any(word in output for word in ("ComprehensiveSR", "SCImage", "PresentationState"))


def report_text(report, folder):
    status, output = run("dsrdump", "+Pl", "+Pc", "+U8", *files_of([report], folder))
    assert status == 0 and not re.search(r"^E:|violates", output, re.MULTILINE), output
    return output
