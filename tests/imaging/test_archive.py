import io
import zipfile

import pytest
from pydicom import uid

from sonopinion.errors import InvalidInputError, TooLargeError
from sonopinion.imaging import archive
from sonopinion.imaging.archive import open_images
from tests.imaging.dicoms import encoded, speckle, ultrasound


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, data in files.items():
            packed.writestr(name, data)
    return file.getvalue()


def image(number):
    return encoded(ultrasound(speckle(number), InstanceNumber=number))


@pytest.fixture
def study():
    index = ultrasound(speckle(), SOPClassUID=uid.MediaStorageDirectoryStorage)
    del index.PixelData
    return {
        "DICOMDIR": encoded(index),
        "README.TXT": b"Exported study",
        "viewer/empty.log": b"",
        "__MACOSX/._A": b"\x89PNG",
        "DICOM/A": image(10),
        "DICOM/B": image(2),
    }


def test_a_zip_and_a_folder_give_the_images_in_study_order(study, tmp_path):
    folder = tmp_path / "study"
    zipfile.ZipFile(io.BytesIO(zipped(study))).extractall(folder)
    for source in (zipped(study), folder):
        images = open_images(source, "study", tmp_path)
        assert [found.name for found in images] == ["study/DICOM/B", "study/DICOM/A"]
        assert (images[0].frame().grey == speckle(2)).all()


def test_one_image_is_a_list_of_one(tmp_path):
    assert [found.name for found in open_images(image(1), "one", tmp_path)] == ["one"]


def test_member_names_cannot_lead_out_of_the_scratch_folder(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    [found] = open_images(zipped({"../../escaped": image(1)}), "a.zip", scratch)
    assert found.source.is_relative_to(scratch)
    assert list(tmp_path.iterdir()) == [scratch]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"good": image(1), "cut": image(2)[:-50]}), "a.zip/cut: the file is cut short"),
        (zipped({"good": image(1), "in.zip": zipped({})}), "a.zip/in.zip: a ZIP inside"),
        (zipped({"notes.txt": b"no pictures"}), "a.zip: it holds no images"),
        (zipped({}), "a.zip: it holds no images"),
        (zipped({"good": image(1)})[:-30], "a.zip: the file is damaged"),
    ],
    ids=["cut image", "nested", "no images", "empty", "cut zip"],
)
def test_bad_archives_are_refused(data, cause, tmp_path):
    with pytest.raises(InvalidInputError, match=cause):
        open_images(data, "a.zip", tmp_path)


@pytest.mark.parametrize(("limit", "value"), [("MAX_FILES", 3), ("MAX_UNPACKED_BYTES", 10_000)])
def test_limits_are_checked_before_anything_is_unpacked(study, limit, value, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, limit, value)
    with pytest.raises(TooLargeError, match=r"a\.zip: .* the limit of"):
        open_images(zipped(study), "a.zip", tmp_path)
    assert not list(tmp_path.iterdir())
