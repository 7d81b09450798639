"""Small DICOM files of one study, and a look into the image store."""

import numpy as np

from tests.imaging.dicoms import encoded, ultrasound


def dicom(patient="P1", *, issuer="", accession="", number=1, frames=1):
    pixels = np.random.default_rng(number).integers(0, 255, (frames, 150, 200), np.uint8)
    scan = ultrasound(
        pixels if frames > 1 else pixels[0],
        StudyInstanceUID="2.25.1",
        SOPInstanceUID=f"2.25.1.{number}",
        InstanceNumber=number,
        PatientID=patient,
        IssuerOfPatientID=issuer,
        AccessionNumber=accession,
    )
    return encoded(scan)


def stored_files(settings):
    return [path for path in (settings.data_dir / "images").rglob("*") if path.is_file()]
