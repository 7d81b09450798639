import io
import json
import zipfile

import numpy as np
import pytest
from highdicom import sr
from pydicom import dcmread

from sonopinion.pacs.shapes.presentation import presentation_shapes
from tests.imaging.dicoms import encoded, speckle
from tests.pacs.helpers import (
    BOX,
    assert_valid,
    download,
    report_text,
    sign,
    study,
    uploaded_lesion,
)
from tests.service import on_both_databases, post_case

GREY = speckle()


def all_objects(client, lesion):
    packed = client.get(f"/api/v1/lesions/{lesion['id']}/dicom").raise_for_status()
    with zipfile.ZipFile(io.BytesIO(packed.content)) as archive:
        return {name: dcmread(archive.open(name)) for name in archive.namelist()}


def test_the_report_holds_the_opinion_and_the_assessment(admin, radiologist, tmp_path):
    images = study()
    lesion = uploaded_lesion(admin, images)
    admin.patch(f"/api/v1/lesions/{lesion['id']}", json={"side": "right", "clock": 2})
    sign(radiologist, lesion, "4A", comment="Фиброаденома?\nBiopsy \\ follow-up\x07")
    report = download(admin, lesion, "report")

    groups = sr.ComprehensiveSR.from_dataset(report).content.get_planar_roi_measurement_groups()
    assert len({group.tracking_uid for group in groups}) == 1
    for group, image in zip(groups, images, strict=True):
        assert group.roi.value[[0, 2]].tolist() == [[20, 30], [70, 70]]
        assert group.roi.ContentSequence[0].value[1] == image.SOPInstanceUID
    measured = {
        each.name.meaning: (each.value, each.unit.value) for each in groups[0].get_measurements()
    }
    assert measured == {"Probability of cancer": (83, "%"), "Long axis": (10, "mm")}

    text = report_text(report, tmp_path)
    assert 'suggested by the algorithm")=(MA.II.A.5.4C' in text
    assert '"Assessment Category")=(MA.II.A.5.4A' in text
    for words in (
        "Bundle fake-1",
        "Фиброаденома",
        "reader1",
        "Right",
        "not a cleared medical device",
    ):
        assert words in text
    assert (report.VerificationFlag, report.PreliminaryFlag) == ("VERIFIED", "FINAL")
    assert_valid(report, tmp_path)


@pytest.mark.parametrize(
    "images",
    [
        study(),
        study(pictures=[255 - GREY], form="MONOCHROME1", mm_per_pixel=None),
        study(pictures=[GREY, np.dstack([GREY] * 3), speckle(1, 200, 300)]),
        study(pictures=[GREY * np.uint16(16)], bits=12, WindowCenter=2048, WindowWidth=4096),
        study(
            1, SpecificCharacterSet="ISO_IR 144", PatientName="Иванова^Мария", IssuerOfPatientID="H"
        ),
    ],
    ids=["plain", "monochrome1", "unlike images", "window", "cyrillic"],
)
def test_every_object_is_valid_and_joins_the_study(images, admin, tmp_path):
    objects = all_objects(admin, uploaded_lesion(admin, images))
    for result in objects.values():
        assert_valid(result, tmp_path)
        assert "UNVERIFIED" in result.SeriesDescription
        for keyword in ("StudyInstanceUID", "PatientID", "IssuerOfPatientID", "AccessionNumber"):
            assert result.get(keyword) == images[0].get(keyword)
        assert str(result.PatientName) == str(images[0].PatientName)
    assert objects["report.dcm"].VerificationFlag == "UNVERIFIED"
    assert objects["capture.dcm"].BurnedInAnnotation == "YES"
    states = [each for each in objects.values() if each.Modality == "PR"]
    drawn = {
        shape.image_uid: shape.bounds for each in states for shape in presentation_shapes(each)
    }
    assert drawn == {image.SOPInstanceUID: [20, 30, 70, 70] for image in images}


def test_a_negative_is_not_shown_as_one_under_our_box(admin):
    lesion = uploaded_lesion(admin, study(1, form="MONOCHROME1"))
    assert download(admin, lesion, "presentation-state").PresentationLUTShape == "INVERSE"


@pytest.mark.parametrize(
    ("name", "frame"),
    [("OBXXXX1A_rle_2frame.dcm", 1), ("US1_J2KR.dcm", 0), ("gdcm-US-ALOKA-16.dcm", 0)],
)
def test_results_on_real_scanners_files_are_valid(name, frame, shared, admin, tmp_path):
    lesions = json.dumps([{"planes": [{"image": 0, "box": [400, 200, 60, 40], "frame": frame}]}])
    case = post_case(admin, [(shared / "dicom" / name).read_bytes()], lesions=lesions)
    for result in all_objects(admin, case["lesions"][0]).values():
        assert_valid(result, tmp_path)


def test_a_frame_of_a_loop_is_named_as_dicom_counts(admin, tmp_path):
    [loop] = study(pictures=[np.stack([GREY] * 4)])
    lesions = json.dumps([{"planes": [{"image": 0, "box": BOX, "frame": 2}]}])
    [lesion] = post_case(admin, [encoded(loop)], lesions=lesions)["lesions"]
    for result in all_objects(admin, lesion).values():
        assert_valid(result, tmp_path)
        assert {
            each.value for each in result.iterall() if each.keyword == "ReferencedFrameNumber"
        } == {3}


@pytest.mark.filterwarnings("ignore::UserWarning:pydicom")
def test_faults_of_the_source_header_are_not_inherited(admin, tmp_path):
    [image] = study(1, PatientSex="W", StudyID="far too long for a study ID")
    del image.ReferringPhysicianName, image.StudyTime
    [lesion] = post_case(
        admin, [encoded(image).replace(b"19700203", b"00000000")], box=["1,1,9,9"]
    )["lesions"]
    for result in all_objects(admin, lesion).values():
        assert_valid(result, tmp_path)


def test_a_declined_opinion_carries_its_reason_and_no_number(admin, fake_engine, tmp_path):
    fake_engine.decline = "There is Doppler colour inside the box."
    objects = all_objects(admin, uploaded_lesion(admin))
    text = report_text(objects["report.dcm"], tmp_path)
    assert "No opinion given. There is Doppler colour" in text
    assert "Probability" not in text and "Category" not in text
    for result in objects.values():
        assert_valid(result, tmp_path)


def test_the_capture_shows_the_map_on_one_of_its_two_panes(admin):
    flat = np.full((96, 128), 90, np.uint8)
    pixels = download(admin, uploaded_lesion(admin, study(pictures=[flat])), "capture").pixel_array
    red, green, blue = pixels.astype(int).transpose(2, 0, 1)
    on_the_map = (red - green > 30) & (blue > green)
    half = pixels.shape[1] // 2
    assert on_the_map[:, half:].sum() > 1000 > 10 * on_the_map[:, :half].sum()


@on_both_databases
def test_a_result_stays_the_same_until_something_changes(admin, radiologist):
    lesion = uploaded_lesion(admin)
    first = download(admin, lesion, "report")
    sign(radiologist, lesion, signed=False)
    assert encoded(download(admin, lesion, "report")) == encoded(first)

    sign(radiologist, lesion)
    signed = download(admin, lesion, "report")
    moved = {"planes": [{"image": 0, "box": [5, 5, 60, 60]}]}
    admin.patch(f"/api/v1/lesions/{lesion['id']}", json=moved).raise_for_status()
    redrawn = download(admin, lesion, "report")

    assert (signed.VerificationFlag, redrawn.VerificationFlag) == ("VERIFIED", "UNVERIFIED")
    [replaced] = redrawn.PredecessorDocumentsSequence
    named = [each.ReferencedSOPSequence[0] for each in replaced.ReferencedSeriesSequence]
    assert [each.ReferencedSOPInstanceUID for each in named] == [
        signed.SOPInstanceUID,
        first.SOPInstanceUID,
    ]
    assert "Result 3, replaces result 2" in download(admin, lesion, "capture").ImageComments


def test_a_download_counts_as_seeing_the_opinion(admin, radiologist, second_radiologist):
    lesion = uploaded_lesion(admin)
    path = f"/api/v1/cases/{lesion['case_id']}/pacs"
    assert radiologist.get(path).json()["downloads"] == []
    download(radiologist, lesion, "capture")
    assert len(radiologist.get(path).json()["downloads"]) == 1
    assert not sign(radiologist, lesion)["unaided"]
    assert sign(second_radiologist, lesion)["unaided"]


def test_no_result_is_made_without_a_source_study_or_for_another_patient(admin):
    [from_png] = post_case(admin)["lesions"]
    moved = uploaded_lesion(admin)
    correction = {"patient_id": "someone else", "reason": "Wrong entry on the scanner."}
    admin.put(f"/api/v1/cases/{moved['case_id']}/patient", json=correction).raise_for_status()
    for lesion, cause in [(from_png, "must be DICOM"), (moved, "moved to another patient")]:
        response = admin.get(f"/api/v1/lesions/{lesion['id']}/dicom")
        assert response.status_code == 409
        assert cause in response.json()["detail"]
