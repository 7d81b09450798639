from tests.faults.site import Site
from tests.faults.traffic import Traffic, check_cases_are_whole
from tests.service import postgresql_database


def test_a_busy_sqlite_service_is_restored_to_postgresql(site):
    site.allow_scanner()
    server = site.server()
    file = site.folder / "backup.zip"
    traffic = Traffic(site, [server])
    with traffic.flowing():
        traffic.await_more_of_everything()
        earlier = dict(traffic.cases)
        backup = site.run("backup", file)
    assert backup.returncode == 0, backup.stderr
    assert set(traffic.statuses) == {201, 202}

    with postgresql_database() as url, Site(site.folder / "new", database_url=url) as new:
        restore = new.run("restore", file)
        assert restore.returncode == 0, restore.stderr
        with new.service() as service:
            assert f"Restored {check_cases_are_whole(service):,} cases" in restore.stdout

        new.tokens = site.tokens
        there, here = new.client(new.server()), site.client(server)
        for case_id, images in earlier.items():
            case = there.get(f"/api/v1/cases/{case_id}").json()
            opinion = here.get(f"/api/v1/cases/{case_id}").json()["lesions"][0]["opinion"]
            assert case["lesions"][0]["opinion"] == opinion
            assert (
                there.get(f"/api/v1/images/{case['images'][0]['id']}/original").content == images[0]
            )
