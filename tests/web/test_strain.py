"""Overload and outages, within one process."""

import errno
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from sqlalchemy import event, exc, text

from sonopinion.errors import UnavailableError
from sonopinion.web.scoring_queue import ScoringQueue
from tests.cases.scans import stored_files
from tests.service import on_both_databases, post_case, upload


def assert_asked_to_retry(reply):
    assert (reply.status_code, reply.json()["status"]) == (503, 503)
    assert int(reply.headers["retry-after"]) > 0


def test_a_full_queue_refuses_cases_but_not_pages(app, admin, fake_engine, live_server):
    app.state.scoring_queue = ScoringQueue(threads=2, waiting=0)
    started, release = threading.Semaphore(0), threading.Event()
    assess = fake_engine.assess

    def slow(planes):
        started.release()
        assert release.wait(60)
        return assess(planes)

    fake_engine.assess = slow
    authorized = {"Authorization": admin.headers["Authorization"]}
    client = httpx.Client(base_url=live_server.url, headers=authorized, timeout=60)
    with client, ThreadPoolExecutor(2) as pool:
        waiting = [pool.submit(upload, client) for _ in range(2)]
        try:
            assert started.acquire(timeout=60) and started.acquire(timeout=60)
            assert_asked_to_retry(upload(client))
            for path in ("/healthz", "/readyz", "/", "/api/v1/cases"):
                assert client.get(path).status_code == 200
        finally:
            release.set()
        assert [each.result().status_code for each in waiting] == [201, 201]
        assert upload(client).status_code == 201


@pytest.mark.parametrize("fault", [UnavailableError("down"), OSError(errno.ENOSPC, "No space")])
def test_a_failing_store_leaves_no_case(service, admin, monkeypatch, fault):
    def fail(*_):
        raise fault

    with monkeypatch.context() as outage:
        outage.setattr(service.store, "put", fail)
        outage.setattr(service.store, "check", fail)
        assert_asked_to_retry(upload(admin))
        assert_asked_to_retry(admin.get("/readyz"))
        assert admin.get("/healthz").status_code == 200
    assert admin.get("/api/v1/cases").json()["items"] == []
    post_case(admin)


@on_both_databases
def test_a_database_fault_midway_leaves_no_case_and_no_file(service, settings, admin):
    def fail(_connection, _cursor, statement, *_):
        if statement.startswith("INSERT INTO saliency_maps"):
            raise exc.OperationalError(statement, None, OSError("disk is full"))

    event.listen(service.database.engine, "before_cursor_execute", fail)
    assert_asked_to_retry(upload(admin))
    event.remove(service.database.engine, "before_cursor_execute", fail)
    assert admin.get("/api/v1/cases").json()["items"] == []
    assert stored_files(settings) == []
    post_case(admin)


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_dropped_connections_are_replaced(service, admin):
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    with service.database.engine.connect() as connection:
        post_case(admin)
        ended = text(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        assert connection.execute(ended).all()
        post_case(admin)
