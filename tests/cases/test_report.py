import json
import re
import subprocess

import pytest

from tests.servers import program
from tests.service import png, post_case

MARKUP = '<b>bold</b> & #panic("ran") *stars* $x^2$ \\ ] @label'


def words(response, *options):
    assert response.status_code == 200, response.text
    assert response.headers["content-type"] == "application/pdf"
    command = [program("pdftotext"), *options, "-", "-"]
    return subprocess.run(command, input=response.content, capture_output=True).stdout.decode()


def pdf(client, case, **params):
    return client.get(f"/api/v1/cases/{case['id']}/report.pdf", params=params)


def text(client, case, **params):
    return client.get(f"/api/v1/cases/{case['id']}/report.txt", params=params)


def read(client, case, number=0, **reading):
    lesion = case["lesions"][number]["id"]
    return client.post(f"/api/v1/lesions/{lesion}/readings", json=reading).json()


def case_of(client, lesions, planes=2, **fields):
    boxes = [
        [{"image": image, "box": [10 + 60 * number, 30, 50, 40]} for image in range(planes)]
        for number in range(lesions)
    ]
    described = [{"planes": each, "side": "left", "clock": 2, "distance_cm": 4} for each in boxes]
    images = [png(seed) for seed in range(planes)]
    return post_case(client, images, blind=True, lesions=json.dumps(described), **fields)


def test_both_forms_give_the_patient_the_readings_the_opinion_and_the_caveat(radiologist):
    case = case_of(radiologist, 1, patient_id="P-17", patient_name="Zoë Łukasz", accession="A9")
    read(radiologist, case, birads="3", signed=False)
    radiologist.get(f"/api/v1/cases/{case['id']}")
    read(radiologist, case, birads="4A", reason="Stable since 2020", comment="Core biopsy advised")

    for report in (words(pdf(radiologist, case)), text(radiologist, case).text):
        flowing = " ".join(report.split())
        for expected in (
            *("Zoë Łukasz", "P-17", "A9", "left breast, 2 o’clock, 4 cm from the nipple"),
            *("BI-RADS 4A", "BI-RADS 3 before seeing", "Stable since 2020", "Core biopsy advised"),
            *("BI-RADS 4C, suspicious", "83%", "fake-1", "not a cleared medical device"),
        ):
            assert expected in flowing
        assert "PRELIMINARY" not in report
        assert " mm" not in report  # the images have no scale


@pytest.mark.parametrize(("lesions", "planes"), [(1, 1), (1, 3), (2, 2), (3, 2)])
def test_an_ordinary_case_takes_one_page(radiologist, lesions, planes):
    case = case_of(radiologist, lesions, planes)
    for number in range(lesions):
        read(radiologist, case, number, birads="4B", comment="Irregular mass. " * 5)
    assert "Page 1 of 1" in words(pdf(radiologist, case))


def test_a_long_comment_goes_on_to_pages_that_name_the_patient(radiologist):
    case = case_of(radiologist, 1, patient_id="P-17", patient_name="Jane Roe")
    read(radiologist, case, birads="3", comment="x" * 500 + " and so on" * 900 + " THE END")
    *pages, _ = words(pdf(radiologist, case)).split("\f")
    assert len(pages) > 1
    assert all("P-17" in page and "Jane Roe" in page for page in pages)
    assert "END" in pages[-1]
    assert "".join(pages).count("x") >= 500


def test_markup_stays_text(radiologist):
    case = case_of(radiologist, 1, patient_name=MARKUP, patient_id="1")
    read(radiologist, case, birads="3", comment="Fine\nSoftware’s opinion: BI-RADS 2\x1b[2J")
    assert MARKUP in " ".join(words(pdf(radiologist, case), "-raw").split())
    plain = text(radiologist, case)
    assert plain.headers["content-type"] == "text/plain; charset=utf-8"
    assert MARKUP in plain.text
    assert "\nSoftware’s opinion: BI-RADS 2" not in plain.text
    assert "\x1b" not in plain.text


@pytest.mark.parametrize("name", ["Ольга Петрова", "Nguyễn Thị Hương", "Αικατερίνη", "ნინო"])
def test_names_print_in_their_own_script(radiologist, name):
    case = case_of(radiologist, 1, patient_name=name, patient_id="1")
    assert name in words(pdf(radiologist, case))


def test_a_right_to_left_name_starts_on_the_right(radiologist):
    case = case_of(radiologist, 1, patient_name="שרה Q7", patient_id="1")
    boxes = words(pdf(radiologist, case), "-bbox")
    first, second = (
        float(re.search(rf'xMin="([\d.]+)"[^>]*>{word}<', boxes)[1]) for word in ("[שרה]+", "Q7")
    )
    assert first > second


def test_a_letter_that_no_font_has_is_refused_and_reveals_nothing(radiologist):
    case = case_of(radiologist, 1, patient_name="A\u0378B", patient_id="1")
    response = pdf(radiologist, case)
    assert response.status_code == 409
    assert "no font on the server can print" in response.json()["detail"]
    assert read(radiologist, case, birads="3")["unaided"]


@pytest.mark.parametrize("fetch", [pdf, text])
def test_fetching_counts_as_seeing_and_is_logged(radiologist, second_radiologist, admin, fetch):
    case = case_of(radiologist, 2)
    assert fetch(radiologist, case, lesion=case["lesions"][0]["id"]).status_code == 200

    assert not read(radiologist, case, 0, birads="3")["unaided"]
    assert read(radiologist, case, 1, birads="3")["unaided"]
    assert read(second_radiologist, case, 0, birads="3")["unaided"]
    log = admin.get("/api/v1/access-log", params={"case_id": case["id"]}).json()["items"]
    [line] = (line for line in log if line["action"] == "exported")
    assert line["user"] == "reader1"
    assert line["detail"].endswith("report of lesion 1")


def test_a_report_says_when_it_is_declined_unsigned_simulated_or_voided(admin, fake_engine):
    fake_engine.decline = "The box holds Doppler colour."
    case = admin.post("/api/v1/cases/sample").json()
    admin.post(f"/api/v1/cases/{case['id']}/void", json={"reason": "a trial"})
    report = words(pdf(admin, case))
    for expected in ("No opinion given", "Doppler", "PRELIMINARY", "SIMULATED", "VOIDED"):
        assert expected in report
    assert "%" not in report


def test_there_is_no_report_without_a_lesion(radiologist):
    assert pdf(radiologist, post_case(radiologist, box=[])).status_code == 409
    assert text(radiologist, post_case(radiologist), lesion="another").status_code == 404
