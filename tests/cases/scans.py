"""Small DICOM files with a chosen patient, and a look into the image store."""

import io

import numpy as np
from pydicom import Dataset, uid


def dicom(patient="P1", *, issuer="", accession="", number=1, frames=1):
    scan = Dataset()
    scan.SOPClassUID = uid.UltrasoundMultiFrameImageStorage
    scan.StudyInstanceUID = "2.25.1"
    scan.SOPInstanceUID = f"2.25.1.{number}"
    scan.InstanceNumber = number
    scan.Modality = "US"
    scan.PatientID, scan.IssuerOfPatientID, scan.PatientName = patient, issuer, "Test^Patient"
    scan.AccessionNumber = accession
    pixels = np.random.default_rng(number).integers(0, 255, (frames, 150, 200), np.uint8)
    scan.set_pixel_data(
        pixels if frames > 1 else pixels[0], "MONOCHROME2", 8, generate_instance_uid=False
    )
    file = io.BytesIO()
    scan.save_as(file, enforce_file_format=True)
    return file.getvalue()


def stored_files(settings):
    return [path for path in (settings.data_dir / "images").rglob("*") if path.is_file()]
