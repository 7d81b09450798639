"""The service between DCMTK, as the scanner, and Orthanc, as the PACS."""

import re

import pytest
from pydicom import uid

from sonopinion import assembly
from sonopinion.tables.lesions import read_lesion_table
from tests.imaging.dicoms import encoded, speckle, ultrasound
from tests.pacs.drawings import OF_THE_STUDY, boxed, presentation_state
from tests.pacs.helpers import (
    BOX,
    SCANNER,
    assert_valid,
    boxes_of,
    cases,
    connect,
    later,
    report_text,
    sign,
    study,
    traffic,
    uploaded_lesion,
)

both_protocols = pytest.mark.parametrize("protocol", ["dimse", "dicomweb"])


def archive(orthanc, datasets):
    for dataset in datasets:
        orthanc.call("POST", "/instances", content=encoded(dataset))


def results_in(orthanc, images):
    held = orthanc.instances(images[0].StudyInstanceUID)
    return [each for each in held if each.get("Manufacturer") == "Sonopinion"]


def pull(client, jobs, **query):
    started = client.post("/api/v1/pacs/pulls", json=query)
    assert started.status_code == 202, started.text
    jobs.run_due()
    return client.get(f"/api/v1/pacs/pulls/{started.json()['id']}").json()


class TestWithTheShippedBundle:
    @pytest.fixture
    def fake_engine(self, engine):
        return engine

    @both_protocols
    def test_a_study_goes_from_scanner_to_pacs(
        self, protocol, shared, orthanc, storescu, admin, radiologist, jobs, tmp_path
    ):
        table = read_lesion_table(shared / "data" / "lesions.csv")
        cancers = [row for row in table.rows if row.site == "BUS-UCLM" and row.label]
        planes = [row.load() for row in cancers if row.patient == cancers[0].patient][:2]
        images = study(pictures=[plane.frame.grey for plane in planes], mm_per_pixel=0.07)
        boxes = [[int(edge) for edge in str(plane.box).split(",")] for plane in planes]
        drawn = presentation_state(images[0], map(boxed, images, boxes))
        connect(admin, SCANNER)
        connect(admin, orthanc.connection(protocol), results="signed")

        assert (
            storescu(images, calling="SONOPINION", called="ARCHIVE", port=orthanc.dicom_port)[0]
            == 0
        )
        assert storescu([*images, drawn])[0] == 0
        jobs.run_due(later())
        [case] = cases(admin)
        [lesion] = case["lesions"]
        assert boxes_of(lesion) == list(enumerate(boxes))
        assert lesion["opinion"]["status"] == "scored"
        assert results_in(orthanc, images) == []

        sign(radiologist, lesion, "4C")
        jobs.run_due()
        assert [each["state"] for each in traffic(admin, case["id"])["deliveries"]] == ["done"]
        results = {each.Modality: each for each in results_in(orthanc, images)}
        assert sorted(results) == ["OT", "PR", "SR"]
        assert len({each.SeriesInstanceUID for each in (*results.values(), *images)}) == 4
        for result in results.values():
            assert_valid(result, tmp_path)
        report = report_text(results["SR"], tmp_path)
        stated = re.search(r'"Probability of cancer"\)="([\d.]+)"', report)[1]
        assert float(stated) == pytest.approx(100 * lesion["opinion"]["probability"], abs=0.011)
        assert "4C - Moderate suspicion" in report
        assert results["SR"].VerificationFlag == "VERIFIED"


@both_protocols
def test_an_outage_and_a_restart_lose_nothing(
    protocol, orthanc, admin, radiologist, second_radiologist, jobs, settings, fake_engine
):
    images = study()
    archive(orthanc, images)
    connect(admin, orthanc.connection(protocol), results="signed")
    lesion = uploaded_lesion(admin, images)
    sign(radiologist, lesion, "4A")
    jobs.run_due()

    orthanc.kill()
    sign(second_radiologist, lesion, "5")
    jobs.run_due()
    jobs.run_due(later())
    owed, sent = traffic(admin, lesion["case_id"])["deliveries"]
    assert (owed["state"], owed["attempts"], sent["state"]) == ("retrying", 2, "done")
    assert "Archive does not answer" in owed["error"]

    orthanc.start()
    restarted = assembly.open_service(settings, fake_engine)
    assembly.job_runner(restarted).run_due(later())
    restarted.close()
    assert {each["state"] for each in traffic(admin, lesion["case_id"])["deliveries"]} == {"done"}
    results = results_in(orthanc, images)
    first, second = sorted(
        (each for each in results if each.Modality == "SR"), key=lambda each: each.SeriesDescription
    )
    [replaced] = second.PredecessorDocumentsSequence[0].ReferencedSeriesSequence
    assert replaced.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == first.SOPInstanceUID
    assert len(results) == 6


def test_a_pacs_that_dies_between_two_objects_gets_each_once(orthanc, admin, jobs, monkeypatch):
    from pynetdicom.association import Association

    send_c_store = Association.send_c_store

    def send_then_kill(association, dataset):
        status = send_c_store(association, dataset)
        orthanc.kill()
        return status

    images = study()
    connect(admin, orthanc.connection("dimse"), results="at-once")
    lesion = uploaded_lesion(admin, images)
    with monkeypatch.context() as patch:
        patch.setattr(Association, "send_c_store", send_then_kill)
        jobs.run_due()
    assert traffic(admin, lesion["case_id"])["deliveries"][0]["state"] == "retrying"
    orthanc.start()
    assert len(results_in(orthanc, images)) == 1
    jobs.run_due(later())
    assert sorted(each.Modality for each in results_in(orthanc, images)) == ["OT", "PR", "SR"]


@both_protocols
@pytest.mark.parametrize("key", ["accession", "study_uid"])
def test_a_pulled_study_becomes_one_case(protocol, key, orthanc, admin, radiologist, jobs):
    images = study(PatientName="Müller^Zoë")
    images[1].compress(uid.JPEGLSLossless)
    first = images[0]
    mammogram = ultrasound(
        speckle(),
        Modality="MG",
        SOPClassUID=uid.DigitalMammographyXRayImageStorageForPresentation,
        **{keyword: first.get(keyword) for keyword in OF_THE_STUDY},
    )
    archive(orthanc, [*images, mammogram, presentation_state(first, [boxed(first, BOX)]), *study()])
    connect(admin, orthanc.connection(protocol))
    query = {key: first.AccessionNumber if key == "accession" else first.StudyInstanceUID}

    [found] = radiologist.get("/api/v1/pacs/studies", params=query).json()["items"]
    assert (found["patient_name"], found["study_date"]) == ("Müller, Zoë", "2024-05-06")
    pulls = [pull(radiologist, jobs, **query) for _ in range(2)]
    jobs.run_due(later())
    [case] = cases(admin)
    assert [(each["state"], each["case_id"]) for each in pulls] == [("done", case["id"])] * 2
    assert (len(case["images"]), len(case["lesions"]), case["origin"]) == (2, 1, "pacs")


@both_protocols
def test_a_pull_never_guesses_which_study_is_meant(protocol, orthanc, admin):
    [image] = study(1)
    archive(orthanc, [image, *study(1, AccessionNumber=image.AccessionNumber)])
    connect(admin, orthanc.connection(protocol))
    for accession, status in [(image.AccessionNumber, 409), ("none", 404), ("A*", 422), ("", 422)]:
        assert admin.post("/api/v1/pacs/pulls", json={"accession": accession}).status_code == status


def test_a_damaged_image_does_not_keep_the_rest_of_a_pull_out(orthanc, admin, jobs):
    images = study(3)
    images[0].Rows *= 2
    archive(orthanc, images)
    connect(admin, orthanc.connection("dicomweb"))
    ended = pull(admin, jobs, accession=images[0].AccessionNumber)
    [case] = cases(admin)
    assert (ended["state"], ended["case_id"], len(case["images"])) == ("failed", case["id"], 2)
    assert ended["error"].startswith("Series 1, image 1: it has 12,288 bytes")


def test_a_move_to_the_wrong_port_says_what_to_check(orthanc, admin, jobs, dicom_port):
    images = study()
    archive(orthanc, images)
    connect(admin, orthanc.connection("dimse"))
    orthanc.know(orthanc.dicom_port)
    ended = pull(admin, jobs, accession=images[0].AccessionNumber)
    assert ended["state"] == "failed"
    assert f"knows SONOPINION at this host's port {dicom_port}" in ended["error"]


def test_our_results_coming_back_start_nothing(orthanc, admin, jobs):
    images = study()
    archive(orthanc, [*images, presentation_state(images[0], [boxed(images[0], BOX)])])
    connect(admin, orthanc.connection("dimse"), results="at-once")
    study_id = orthanc.study_id(images[0].StudyInstanceUID)
    for _ in range(2):
        orthanc.call("POST", "/modalities/SONOPINION/store", content=study_id)
        jobs.run_due(later())
        assert len(results_in(orthanc, images)) == 3
    [case] = cases(admin)
    assert (len(case["images"]), len(case["lesions"])) == (2, 1)
    assert len(traffic(admin, case["id"])["deliveries"]) == 1


@pytest.mark.parametrize(
    ("protocol", "mistake", "said"),
    [
        ("dimse", {}, "Archive answers"),
        ("dicomweb", {}, "Archive answers"),
        ("dimse", {"ae_title": "OTHER"}, "Archive turned us away"),
        ("dicomweb", {"secret": "wrong"}, "Archive answered HTTP 401"),
    ],
)
def test_a_connection_can_be_checked(protocol, mistake, said, orthanc, admin):
    connection = connect(admin, orthanc.connection(protocol), mistake)
    answer = admin.post(f"/api/v1/pacs/connections/{connection['id']}/check").json()
    assert answer["ok"] == (not mistake)
    assert answer["detail"].startswith(said)


def test_correcting_a_connection_sends_what_had_failed(orthanc, admin, jobs):
    images = study()
    form = orthanc.connection("dicomweb") | {"results": "at-once"}
    connection = connect(admin, form, url=f"{orthanc.url}/wrong")
    lesion = uploaded_lesion(admin, images)
    jobs.run_due()
    [delivery] = traffic(admin, lesion["case_id"])["deliveries"]
    assert (delivery["state"], delivery["verified"]) == ("failed", False)

    admin.put(f"/api/v1/pacs/connections/{connection['id']}", json=form).raise_for_status()
    jobs.run_due()
    assert all("UNVERIFIED" in each.SeriesDescription for each in results_in(orthanc, images))
    assert traffic(admin, lesion["case_id"])["deliveries"][0]["state"] == "done"


@both_protocols
def test_readings_are_unaided_only_until_the_pacs_is_reached(
    protocol, orthanc, admin, radiologist, second_radiologist, jobs
):
    connect(admin, orthanc.connection(protocol), results="at-once")
    lesion = uploaded_lesion(admin)
    orthanc.kill()
    jobs.run_due()
    assert sign(radiologist, lesion, signed=False)["unaided"]
    orthanc.start()
    jobs.run_due(later())
    assert not sign(second_radiologist, lesion, signed=False)["unaided"]
