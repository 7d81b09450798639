"""`sonopinion worker`"""

import logging
import signal
import threading
from contextlib import closing

import typer

from sonopinion.errors import InvalidInputError

app = typer.Typer(add_completion=False)


@app.command()
def worker() -> None:
    """Run background jobs for a service on several machines, until stopped.

    Give it the same SONOPINION_* settings as the servers, SONOPINION_QUEUE_URL among them.
    """
    from sonopinion import assembly, logs
    from sonopinion.settings import Settings

    settings = Settings.load()
    if settings.queue_url is None:
        raise InvalidInputError(
            "a worker needs SONOPINION_QUEUE_URL; without it, `sonopinion serve` runs the jobs"
        )
    logs.configure(settings)
    with closing(assembly.open_service(settings)) as service:
        service.store.check()
        runner = assembly.job_runner(service)
        service.bundles.engine()
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        with runner.running():
            logging.getLogger(__name__).info("Worker ready")
            stop.wait()
