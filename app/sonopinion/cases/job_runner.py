"""Runs jobs: in threads of the server on one machine, in any number of workers across several.

The rows are the truth. huey's queue only hands out their ids, and is refilled from the rows
whenever it is empty, so a message that is lost or repeated does no harm.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta

from huey import Huey, MemoryHuey, RedisHuey
from huey.serializer import JSONSerializer

from sonopinion import database as db
from sonopinion import logs
from sonopinion.cases.job_attempts import MAX_FAULTS, Attempt, SupersededError, claim, due_jobs
from sonopinion.errors import BundleError, InvalidInputError, SonopinionError, UnavailableError
from sonopinion.settings import Settings

Handler = Callable[[Attempt], None]

_log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_PAUSE_AFTER_ERROR_SECONDS = 2.0
_STOP_SECONDS = 8.0
# Few, so that an urgent job never stands behind much bulk work.
_REFILL = 16


class JobRunner:
    def __init__(
        self, database: db.Database, handlers: Mapping[str, Handler], settings: Settings
    ) -> None:
        self._database = database
        self._handlers = handlers
        self._threads = settings.job_threads
        self._lease = timedelta(seconds=settings.job_lease_seconds)
        self._queue = _open_queue(settings)
        self._task = self._queue.task(name="job")(self._run)
        self._refilling = threading.Lock()
        self._under_way: set[Attempt] = set()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Work in the background for the length of the block."""
        stop = threading.Event()
        steps = [self._work] * self._threads + [self._renew_leases]
        threads = [
            threading.Thread(target=_repeat, args=(step, stop), name="jobs", daemon=True)
            for step in steps
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            # A job that outlasts this is run again when its lease ends.
            stop.set()
            deadline = time.monotonic() + _STOP_SECONDS
            for thread in threads:
                thread.join(max(0, deadline - time.monotonic()))

    def run_due(self, now: datetime | None = None) -> int:
        """Try each job that is due once, in this thread, and say how many there were."""
        tried: set[int] = set()
        while due := [
            job_id
            for job_id in due_jobs(self._database, now or db.now(), len(tried) + _REFILL)
            if job_id not in tried
        ]:
            for job_id in due:
                self._run(job_id, now)
            tried.update(due)
        return len(tried)

    def _work(self) -> float:
        with self._refilling:
            if self._queue.pending_count() == 0:
                for job_id in due_jobs(self._database, db.now(), _REFILL):
                    self._task(job_id)
            task = self._queue.dequeue()
        if task is None:
            return _POLL_SECONDS
        task.execute()
        return 0

    def _renew_leases(self) -> float:
        for attempt in self._under_way.copy():
            attempt.renew(self._lease)
        return self._lease.total_seconds() / 4

    def _run(self, job_id: int, now: datetime | None = None) -> None:
        attempt = claim(self._database, job_id, now or db.now(), self._lease)
        if attempt is None:
            return
        self._under_way.add(attempt)
        try:
            with logs.context(job=job_id, kind=attempt.kind, attempt=attempt.number):
                self._settle(attempt)
        finally:
            self._under_way.discard(attempt)

    def _settle(self, attempt: Attempt) -> None:
        if attempt.faults >= MAX_FAULTS:
            _log.error("Job given up")
            attempt.fail(
                f"Given up after {MAX_FAULTS} faults. See job {attempt.job_id} in the log."
            )
            return
        try:
            self._handlers[attempt.kind](attempt)
            if not attempt.finished:
                with attempt.finishing():
                    pass
        except SupersededError:
            _log.warning("Job was removed or taken over")
        except (UnavailableError, BundleError) as error:
            _log.warning("Job put off", exc_info=True)
            attempt.back_off(str(error), fault=False)
        except SonopinionError as error:
            _log.warning("Job failed", exc_info=True)
            attempt.fail(str(error))
        except Exception:
            _log.exception("Job met an internal error")
            attempt.back_off(f"Internal error. See job {attempt.job_id} in the log.", fault=True)
        else:
            _log.info("Job done")


def _open_queue(settings: Settings) -> Huey:
    options = {"results": False, "serializer": JSONSerializer()}
    if settings.queue_url is None:
        return MemoryHuey("sonopinion", **options)

    from redis import ConnectionPool

    url = settings.queue_url.get_secret_value()
    try:
        pool = ConnectionPool.from_url(url, socket_connect_timeout=3, socket_timeout=10)
    except ValueError:
        raise InvalidInputError("SONOPINION_QUEUE_URL must be redis://:PASSWORD@HOST") from None
    return RedisHuey("sonopinion", connection_pool=pool, blocking=False, **options)


def _repeat(step: Callable[[], float], stop: threading.Event) -> None:
    """Each step says how long to rest before the next. No outage ends the thread."""
    rest = 0.0
    while not stop.wait(rest):
        try:
            rest = step()
        except Exception:
            _log.exception("Jobs are held up")
            rest = _PAUSE_AFTER_ERROR_SECONDS
