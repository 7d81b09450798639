"""Ultrasound DICOM files made for tests."""

import io

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid


def speckle(seed=0, height=96, width=128):
    """A grey picture that uses the whole range, and that no flip or turn leaves the same."""
    rng = np.random.default_rng(seed)
    ramp = np.add.outer(np.linspace(0, 60, height), np.linspace(0, 150, width))
    grey = (ramp + rng.integers(0, 45, ramp.shape)).astype(np.uint8)
    grey[0, :2] = 0, 255
    return grey


def region(left, top, right, bottom, mm_per_pixel, spatial_format=1, units=3):
    item = Dataset()
    item.RegionSpatialFormat = spatial_format
    item.RegionDataType = 1
    item.RegionFlags = 0
    item.RegionLocationMinX0, item.RegionLocationMinY0 = left, top
    item.RegionLocationMaxX1, item.RegionLocationMaxY1 = right, bottom
    item.PhysicalUnitsXDirection = item.PhysicalUnitsYDirection = units
    item.PhysicalDeltaX = item.PhysicalDeltaY = mm_per_pixel / 10
    return item


def ultrasound(pixels, form=None, bits=None, mm_per_pixel=None, **attributes):
    """An image from rows × columns (× RGB), or a cine loop from a stack of those."""
    colour = pixels.shape[-1] == 3
    cine = pixels.ndim == 3 + colour
    image = Dataset()
    image.file_meta = FileMetaDataset()
    image.SpecificCharacterSet = "ISO_IR 192"
    image.SOPClassUID = uid.UltrasoundMultiFrameImageStorage if cine else uid.UltrasoundImageStorage
    image.StudyInstanceUID, image.SeriesInstanceUID = uid.generate_uid(), uid.generate_uid()
    image.PatientID, image.PatientName, image.PatientSex = "P1", "Test^Patient", "F"
    image.PatientBirthDate, image.StudyDate, image.StudyTime = "19700203", "20240506", "101500"
    image.AccessionNumber, image.StudyID, image.ReferringPhysicianName = "A1", "1", ""
    image.Modality, image.Manufacturer, image.BodyPartExamined = "US", "Test", "BREAST"
    image.Laterality, image.PatientOrientation = "L", ""
    image.ImageType = ["ORIGINAL", "PRIMARY"]
    image.SeriesNumber = image.InstanceNumber = 1
    image.set_pixel_data(
        pixels, form or ("RGB" if colour else "MONOCHROME2"), bits or pixels.itemsize * 8
    )
    if mm_per_pixel:
        whole = region(0, 0, image.Columns - 1, image.Rows - 1, mm_per_pixel)
        image.SequenceOfUltrasoundRegions = [whole]
    for keyword, value in attributes.items():
        setattr(image, keyword, value)
    return image


def encoded(dataset):
    file = io.BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()
