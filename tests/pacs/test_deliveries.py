"""What is owed to whom. Nothing listens at these destinations."""

import pytest
from sqlalchemy import func, select

from sonopinion.cases.jobs import Job
from sonopinion.cases.lesions import adopt, reassess
from sonopinion.database import Base
from tests.pacs.drawings import boxed, presentation_state
from tests.pacs.helpers import (
    BOX,
    SCANNER,
    cases,
    connect,
    later,
    sign,
    study,
    traffic,
    uploaded_lesion,
)
from tests.servers import free_ports
from tests.service import on_both_databases, post_case


@pytest.fixture
def destination(admin):
    def add(results):
        [port] = free_ports(1)
        return connect(admin, SCANNER, name=results, may_send=False, port=port, results=results)

    return add


def owed(admin, lesion):
    deliveries = traffic(admin, lesion["case_id"])["deliveries"]
    return sorted(
        (each["destination"], each["result_number"], each["verified"]) for each in deliveries
    )


def rows(service, table):
    with service.database.read() as session:
        return session.scalar(select(func.count()).select_from(table))


@on_both_databases
def test_results_are_owed_at_signing_unless_asked_for_at_once(destination, admin, radiologist):
    for results in ("never", "signed", "at-once"):
        destination(results)
    lesion = uploaded_lesion(admin)
    sign(radiologist, lesion, signed=False)
    assert owed(admin, lesion) == [("at-once", 1, False)]
    sign(radiologist, lesion)
    assert owed(admin, lesion) == [("at-once", 1, False), ("at-once", 2, True), ("signed", 2, True)]


def test_nothing_is_owed_for_pictures_or_the_sample(destination, admin):
    destination("at-once")
    for case in (post_case(admin), admin.post("/api/v1/cases/sample").json()):
        assert owed(admin, case["lesions"][0]) == []


def test_a_delivery_backs_off_and_can_be_tried_at_once(destination, admin, jobs):
    destination("at-once")
    lesion = uploaded_lesion(admin)
    assert jobs.run_due() == 1
    [delivery] = traffic(admin, lesion["case_id"])["deliveries"]
    assert (delivery["state"], delivery["attempts"]) == ("retrying", 1)
    sooner = admin.post(f"/api/v1/pacs/deliveries/{delivery['id']}/retry").json()
    assert sooner["next_try_at"] < delivery["next_try_at"]
    assert jobs.run_due() == 1


def test_a_case_voided_while_the_pacs_is_down_is_not_sent(destination, admin, jobs):
    destination("at-once")
    lesion = uploaded_lesion(admin)
    admin.post(f"/api/v1/cases/{lesion['case_id']}/void", json={"reason": "A test."})
    jobs.run_due()
    [delivery] = traffic(admin, lesion["case_id"])["deliveries"]
    assert (delivery["state"], "voided" in delivery["error"]) == ("failed", True)


def test_removing_a_destination_drops_its_jobs(destination, admin, service):
    connection = destination("at-once")
    lesion = uploaded_lesion(admin)
    admin.delete(f"/api/v1/pacs/connections/{connection['id']}").raise_for_status()
    assert (owed(admin, lesion), rows(service, Job)) == ([], 0)


@on_both_databases
def test_erasure_takes_boxes_results_and_jobs(destination, arrive, admin, jobs, service):
    destination("at-once")
    [image] = study(1)
    arrive(presentation_state(image, [boxed(image, BOX)]), image)
    jobs.run_due(later())
    tables = [
        Base.metadata.tables[f"pacs_{name}"]
        for name in ("markings", "results", "objects", "deliveries")
    ]
    assert all(rows(service, table) for table in tables)

    path = f"/api/v1/cases/{cases(admin)[0]['id']}/erasure"
    admin.post(path, json={"reason": "Asked for."}).raise_for_status()
    assert not any(rows(service, table) for table in tables)
    assert rows(service, select(Job).where(Job.kind.startswith("pacs.")).subquery()) == 0


def test_a_new_bundle_does_not_displace_a_signed_result(
    destination, admin, radiologist, service, fake_engine
):
    destination("at-once")
    signed, unread = uploaded_lesion(admin), uploaded_lesion(admin)
    sign(radiologist, signed)
    fake_engine.name = "fake-2"
    for lesion in (signed, unread):
        revision = reassess(service, by=admin.caller, lesion_id=lesion["id"])
        with service.database.write() as session:
            adopt(service, session, revision, by=admin.caller)
    assert owed(admin, signed)[-1] == ("at-once", 2, True)
    assert owed(admin, unread)[-1] == ("at-once", 2, False)
