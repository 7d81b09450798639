import threading
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from sonopinion.cases import jobs
from sonopinion.cases.job_attempts import MAX_FAULTS, SupersededError, claim
from sonopinion.cases.job_runner import JobRunner
from sonopinion.cases.tables import Choice
from sonopinion.database import now
from sonopinion.errors import InvalidInputError, UnavailableError
from sonopinion.settings import Settings
from tests.servers import eventually
from tests.service import on_both_databases

pytestmark = on_both_databases

LEASE = timedelta(seconds=30)


@pytest.fixture
def database(service):
    return service.database


def runner(database, handler, **settings):
    return JobRunner(database, {"test": handler}, Settings(**settings))


def add(database, subject="a", **options):
    with database.write() as session:
        return jobs.enqueue(session, "test", subject, **options)


def job_for(database, subject="a"):
    with database.read() as session:
        return jobs.latest(session, "test", subject)


def leave_mark(attempt):
    with attempt.finishing() as session:
        session.add(Choice(name=f"mark {attempt.subject} {attempt.number}", value=""))


def marks(database):
    with database.read() as session:
        return session.scalars(select(Choice.name).where(Choice.name.like("mark %"))).all()


def unfinished(database):
    with database.read() as session:
        return session.scalar(select(func.count()).where(jobs.Job.state != "done"))


def raising(error):
    def handler(attempt):
        raise error

    return handler


def test_a_job_exists_only_if_its_transaction_commits(database):
    with pytest.raises(ZeroDivisionError), database.write() as session:
        jobs.enqueue(session, "test", "rolled back")
        session.flush()
        raise ZeroDivisionError
    add(database, "committed", payload={"n": 1})
    seen = []

    runner(database, lambda attempt: seen.append((attempt.subject, attempt.payload))).run_due()

    assert seen == [("committed", {"n": 1})]
    assert job_for(database, "committed").state == "done"


def test_a_delayed_job_waits_and_can_be_cancelled(database):
    add(database, "a", delay=60)
    add(database, "b", delay=60)
    with database.write() as session:
        jobs.cancel(session, "test", "b")
    work = runner(database, leave_mark)

    assert work.run_due() == 0
    assert work.run_due(now() + timedelta(seconds=61)) == 1
    assert marks(database) == ["mark a 1"]


def test_bulk_work_gives_way(database):
    add(database, "bulk", bulk=True)
    add(database, "urgent")
    order = []
    runner(database, lambda attempt: order.append(attempt.subject)).run_due()
    assert order == ["urgent", "bulk"]


def test_an_outage_is_retried_for_ever_with_growing_waits(database):
    add(database)
    down = runner(database, raising(UnavailableError("the PACS is down")))
    waits = []
    for _ in range(MAX_FAULTS + 2):
        down.run_due(job_for(database).due_at)
        waits.append(round((job_for(database).due_at - now()).total_seconds()))

    assert waits == pytest.approx([2, 4, 8, 16, 32, 64, 128, 256, 300, 300, 300, 300], abs=1.1)
    assert (job_for(database).state, job_for(database).error) == ("waiting", "the PACS is down")

    runner(database, leave_mark).run_due(job_for(database).due_at)
    assert (job_for(database).state, job_for(database).error) == ("done", None)


def test_bad_input_fails_at_once_until_someone_retries(database):
    add(database)
    runner(database, raising(InvalidInputError("a.dcm has no pixels"))).run_due()
    assert (job_for(database).state, job_for(database).error) == ("failed", "a.dcm has no pixels")
    assert runner(database, leave_mark).run_due(now() + timedelta(days=1)) == 0

    with database.write() as session:
        jobs.retry(jobs.latest(session, "test", "a"))
    assert runner(database, leave_mark).run_due() == 1


def test_a_bug_is_given_up_and_what_it_wrote_is_undone(database):
    def handler(attempt):
        with attempt.finishing() as session:
            session.add(Choice(name="mark", value=""))
            raise KeyError("Jane Roe")

    add(database)
    while job_for(database).due_at:
        runner(database, handler).run_due(job_for(database).due_at)

    job = job_for(database)
    assert (job.state, job.faults, marks(database)) == ("failed", MAX_FAULTS, [])
    assert "Jane" not in job.error


def test_a_job_that_keeps_killing_its_worker_is_given_up(database):
    job = add(database)
    for _ in range(MAX_FAULTS):
        assert claim(database, job.id, job_for(database).due_at, LEASE)
    runner(database, leave_mark).run_due(job_for(database).due_at)
    assert (job_for(database).state, marks(database)) == ("failed", [])


def test_a_worker_given_up_for_dead_cannot_finish(database):
    stalled = claim(database, add(database).id, now(), LEASE)
    work = runner(database, leave_mark)
    assert work.run_due() == 0

    assert work.run_due(now() + LEASE) == 1
    with pytest.raises(SupersededError):
        leave_mark(stalled)
    stalled.back_off("late", fault=True)

    assert marks(database) == ["mark a 2"]
    assert job_for(database).state == "done"


def test_a_forgotten_job_cannot_finish(database):
    attempt = claim(database, add(database).id, now(), LEASE)
    with database.write() as session:
        jobs.forget(session, ["a"])
    claim(database, add(database, "b").id, now(), LEASE)

    with pytest.raises(SupersededError):
        leave_mark(attempt)


def test_a_long_job_keeps_its_lease(database):
    release = threading.Event()
    add(database)
    with runner(database, lambda attempt: release.wait(60), job_lease_seconds=4).running():
        eventually(lambda: job_for(database).state == "running")
        first = job_for(database).due_at
        eventually(lambda: job_for(database).due_at > first)
        release.set()
        eventually(lambda: job_for(database).state == "done")
    assert job_for(database).attempts == 1


def test_workers_share_the_jobs_and_outlive_their_queue(database, redis):
    calls = Counter()

    def handler(attempt):
        calls.update([attempt.subject])
        leave_mark(attempt)

    with ExitStack() as stack:
        for _ in range(3):
            stack.enter_context(runner(database, handler, queue_url=redis.url).running())
        for number in range(30):
            add(database, str(number))
        eventually(lambda: calls)
        redis.kill()
        for number in range(30, 60):
            add(database, str(number))
        redis.start()
        eventually(lambda: unfinished(database) == 0)

    assert calls == Counter(str(number) for number in range(60))
    assert len(marks(database)) == 60
