"""An administrator connects a PACS, and a radiologist reads a study from it."""

import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_accessible
from tests.imaging.dicoms import encoded
from tests.pacs.helpers import BOX, study
from tests.pacs.orthanc import LOGIN, Orthanc
from tests.service import client_for


@pytest.fixture
def orthanc(tmp_path):
    with Orthanc(tmp_path) as server:
        yield server


def add_connection(page, orthanc):
    page.goto("/admin/connections")
    page.get_by_role("button", name="Add a connection").click()
    form = page.get_by_role("dialog")
    form.get_by_label("Name", exact=True).fill("<b>Archive</b>")
    form.get_by_label("AE title").fill("ARCHIVE")
    form.get_by_label("Host").fill("127.0.0.1")
    form.get_by_role("button", name="Add").click()
    expect(form.get_by_role("alert")).to_contain_text("port is needed")
    assert_accessible(page)

    form.get_by_label("Protocol").select_option("dicomweb")
    form.get_by_label("URL").fill(f"{orthanc.url}/dicom-web")
    form.get_by_label("User name").fill(LOGIN[0])
    form.get_by_label("Password or token").fill(LOGIN[1])
    form.get_by_role("button", name="Add").click()
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_text("<b>Archive</b> answers")).to_be_visible()
    assert_accessible(page)


def test_a_study_is_pulled_and_its_result_waits_for_the_pacs(visit, site, orthanc):
    images = study()
    for image in images:
        orthanc.call("POST", "/instances", content=encoded(image))
    admin = visit("admin")
    add_connection(admin, orthanc)

    page = visit()
    page.goto("/")
    page.get_by_role("button", name="From PACS").click()
    page.keyboard.type(f"{images[0].AccessionNumber}\n")
    expect(page.get_by_role("dialog")).to_contain_text(images[0].PatientID)
    page.get_by_role("button", name="Open", exact=True).click()
    page.wait_for_url("**/cases/*")

    orthanc.kill()
    colleague = client_for(site.app, "signs-for-the-pacs", "radiologist")
    path = f"/api/v1/cases/{page.url.rpartition('/')[2]}/lesions"
    lesion = colleague.post(path, json={"planes": [{"image": 0, "box": BOX}]}).json()
    colleague.post(f"/api/v1/lesions/{lesion['id']}/readings", json={"birads": "4A"})
    page.reload()
    panel = page.get_by_role("region", name="PACS")
    expect(panel).to_contain_text("<b>Archive</b> does not answer")
    orthanc.start()
    # The job may get there first, and then the button is gone.
    panel.get_by_role("button", name="Try now").evaluate_all("all => all[0]?.click()")
    expect(panel.get_by_text("Sent", exact=True)).to_be_visible()

    admin.get_by_role("button", name="Remove").click()
    admin.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(admin.get_by_text("No connections yet.")).to_be_visible()
