"""When what the service stands on fails, it says so, stores nothing by halves, and recovers."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.cases.bulk.packing import batch_of
from tests.faults.site import STAND_IN, THOROUGH, Site
from tests.faults.traffic import Traffic, check_cases_are_whole
from tests.servers import eventually, missing, own_postgres, program
from tests.service import png, post_case, upload

# A small disk in memory that only the server sees, and that goes when it does.
PRIVATELY = ["unshare", "--map-root-user", "--mount"]
ON_SMALL_DISK = """
    set -e; mount -t tmpfs -o size=24m none "$SONOPINION_DATA_DIR"
    cp -R "$0"/. "$SONOPINION_DATA_DIR"; export TMPDIR="$SONOPINION_DATA_DIR"; exec "$@"
"""


def assert_unavailable(response, cause):
    assert response.status_code == 503, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert int(response.headers["retry-after"]) > 0
    assert cause in response.json()["detail"].lower()


def fill(ballast, leaving):
    with ballast.open("ab", buffering=0) as file:
        with suppress(OSError):
            for _ in range(32):
                file.write(bytes(1 << 20))
        file.truncate(file.tell() - leaving)


def test_a_full_disk(site):
    if subprocess.run([program("unshare"), *PRIVATELY[1:], "true"]).returncode:
        missing("user namespaces")
    small = site.folder / "small"
    small.mkdir()
    command = [*PRIVATELY, "sh", "-c", ON_SMALL_DISK, site.data, *STAND_IN]
    server = site.server(command=command, data_dir=small)
    disk = Path(f"/proc/{server.child.pid}/root{small}")
    client = site.client(server)
    acknowledged = {post_case(client)["id"]}

    # The last free bytes run out in the image, in the database's commit, or not at all.
    refusals = 0
    for seed, leaving in enumerate(range(0, 400_000, 8192 if THOROUGH else 32768), start=1):
        fill(disk / "ballast", leaving)
        response = upload(client, [png(seed)])
        if response.is_success:
            acknowledged.add(response.json()["id"])
        else:
            assert_unavailable(response, "space")
            refusals += 1
    assert refusals > 2

    fill(disk / "ballast", 0)
    assert_unavailable(upload(client, [png(width=1500, height=1000)]), "space")
    assert client.get("/healthz").is_success
    assert client.get("/api/v1/cases").is_success

    (disk / "ballast").unlink()
    acknowledged.add(post_case(client)["id"])
    assert {case["id"] for case in client.get("/api/v1/cases").json()["items"]} == acknowledged
    assert not list(disk.rglob("*.partial"))
    shutil.copytree(disk, site.folder / "after")
    with site.service(data_dir=site.folder / "after") as service:
        assert check_cases_are_whole(service) == len(acknowledged)


def outlast(site, dependency, cause):
    """Kill something that the server needs, under load, and start it again."""
    site.add_users().allow_scanner()
    server = site.server()
    client = site.client(server)
    traffic = Traffic(site, [server])
    with traffic.flowing():
        for _ in range(5 if THOROUGH else 1):
            traffic.await_more_of_everything()
            dependency.kill()
            assert_unavailable(upload(client, patient_id="refused"), cause)
            batch = {"file": batch_of(["refused"])}
            assert_unavailable(client.post("/api/v1/batches", files=batch), cause)
            assert_unavailable(client.get("/readyz"), cause)
            assert client.get("/healthz").is_success
            traffic.rest_during(dependency.start)
            eventually(server.ready)
        traffic.await_more_of_everything()
    traffic.check_nothing_was_lost()
    assert client.get("/api/v1/cases", params={"patient_id": "refused"}).json()["items"] == []


def test_a_database_restart(tmp_path):
    with own_postgres() as postgres, Site(tmp_path, database_url=postgres.url) as site:
        outlast(site, postgres, "database")


def test_an_unreachable_store(tmp_path, seaweed):
    with Site(tmp_path, **seaweed.empty_bucket()) as site:
        outlast(site, seaweed, "image store")
