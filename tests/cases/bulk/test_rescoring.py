from tests.service import on_both_databases, post_case

pytestmark = on_both_databases

RESCORING = "/api/v1/rescoring"


def bundles_of(client, case):
    lesion = client.get(f"/api/v1/cases/{case['id']}").json()["lesions"][0]
    return [opinion["bundle"] for opinion in (*lesion["earlier_opinions"], lesion["opinion"])]


def read(radiologist, case):
    address = f"/api/v1/lesions/{case['lesions'][0]['id']}/readings"
    radiologist.post(address, json={"birads": "4A"}).raise_for_status()


def void(admin, case):
    admin.post(f"/api/v1/cases/{case['id']}/void", json={"reason": "test"}).raise_for_status()


def test_by_default_only_unread_lesions_get_a_new_opinion(admin, radiologist, fake_engine, jobs):
    unread, signed, voided, signed_later, voided_later = (post_case(admin) for _ in range(5))
    read(radiologist, signed)
    void(admin, voided)
    fake_engine.name = "fake-2"

    started = admin.post(RESCORING).json()
    read(radiologist, signed_later)
    void(admin, voided_later)
    jobs.run_due()

    assert started == {"bundle": "fake-2", "outdated": 4, "waiting": 3, "failed": 0}
    assert admin.get(RESCORING).json() == started | {"outdated": 2, "waiting": 0}
    assert bundles_of(admin, unread) == ["fake-1", "fake-2"]
    for case in (signed, voided, signed_later, voided_later):
        assert bundles_of(admin, case) == ["fake-1"]


def test_asking_twice_for_all_rescores_each_lesion_once(admin, radiologist, fake_engine, jobs):
    case = post_case(admin)
    read(radiologist, case)
    fake_engine.name = "fake-2"

    for _ in range(2):
        assert admin.post(RESCORING, json={"scope": "all"}).json()["waiting"] == 1
    jobs.run_due()

    assert bundles_of(admin, case) == ["fake-1", "fake-2"]
    assert admin.post(RESCORING, json={"scope": "all"}).json()["waiting"] == 0


def test_it_can_be_stopped(admin, fake_engine, jobs):
    case = post_case(admin)
    fake_engine.name = "fake-2"
    admin.post(RESCORING)
    admin.delete(RESCORING)
    jobs.run_due()
    assert bundles_of(admin, case) == ["fake-1"]
