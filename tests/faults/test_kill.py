"""`kill -9`, on one machine and across several. `make faults` does it 50 times in all."""

import random
import signal
import threading

import pytest

from sonopinion.cases.bulk.scoring import KIND
from tests.cases.bulk.packing import batch_of
from tests.faults.site import THOROUGH, Site
from tests.faults.traffic import Traffic
from tests.servers import eventually
from tests.service import post_case, postgresql_database

KILLS = 25 if THOROUGH else 2


def kill_under_load(site, servers, victims):
    traffic = Traffic(site, servers)
    moments = random.Random(0)
    with traffic.flowing():
        for turn in range(KILLS):
            traffic.await_more_of_everything()
            threading.Event().wait(moments.uniform(0, 0.3))  # not always just after an answer
            victim = victims[turn % len(victims)]
            victim.kill()
            traffic.rest_during(victim.start)
        traffic.await_more_of_everything()
    traffic.check_nothing_was_lost()
    print(f"{KILLS} kills; {traffic}")


def test_one_machine_loses_nothing(site):
    site.allow_scanner()
    server = site.server()
    kill_under_load(site, [server], [server])


class TestCluster:
    """Two replicas and two workers, each with a folder of its own, on real shared servers."""

    @pytest.fixture
    def site(self, tmp_path, seaweed, redis):
        with postgresql_database() as url:
            shared = {"database_url": url, "queue_url": redis.url, **seaweed.empty_bucket()}
            with Site(tmp_path, **shared) as site:
                site.allow_scanner()
                yield site.add_users()

    def test_two_replicas_and_two_workers_lose_nothing(self, site):
        replicas = [site.server(name, data_dir=site.folder / name) for name in ("one", "two")]
        first, second = (site.client(replica) for replica in replicas)
        self.check_replicas_agree(first, second)

        # Only workers do jobs, and one that dies in the middle of a job leaves it to the next.
        site.hold.touch()
        batch = first.post("/api/v1/batches", files={"file": batch_of(["held"])}).json()
        workers = [site.worker("three", data_dir=site.folder / "three")]
        eventually(lambda: f'kind="{KIND}",state="running"' in second.get("/metrics").text)
        workers[0].kill()
        site.hold.unlink()
        workers.append(site.worker("four", data_dir=site.folder / "four"))
        eventually(lambda: second.get(f"/api/v1/batches/{batch['id']}").json()["scored"] == 1)
        done = [line for line in site.log_lines() if line["message"] == "Job done"]
        assert [line["attempt"] for line in done if line["kind"] == KIND] == [2]
        workers[0].start()

        kill_under_load(site, replicas, [replicas[0], workers[0], replicas[1], workers[1]])

        workers[1].child.send_signal(signal.SIGTERM)
        assert workers[1].child.wait(60) == 0

    def check_replicas_agree(self, first, second):
        case = post_case(first, headers={"Idempotency-Key": "once"})
        assert post_case(second, headers={"Idempotency-Key": "once"})["id"] == case["id"]
        assert second.get(f"/api/v1/cases/{case['id']}").json() == case
        overlay = case["lesions"][0]["opinion"]["overlays"][0]["url"]
        for picture in (overlay, case["images"][0]["frames_url"] + "/0"):
            assert second.get(picture).raise_for_status().content == first.get(picture).content
