"""`GET /metrics`, for Prometheus."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily

from sonopinion.cases import jobs
from sonopinion.database import Database
from sonopinion.web.dependencies import AnyCaller, ServiceDep

router = APIRouter(tags=["Operations"])


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(service: ServiceDep, _: AnyCaller) -> Response:
    """This replica's requests and process, and the whole service's jobs."""
    text = generate_latest(REGISTRY) + generate_latest(_JobMetrics(service.database))
    return Response(text, media_type=CONTENT_TYPE_LATEST)


@dataclass(frozen=True)
class _JobMetrics:
    """Read from the rows, so that workers need no port of their own."""

    database: Database

    def collect(self) -> Iterator[Metric]:
        with self.database.read() as session:
            counts = jobs.count_unfinished(session)
            overdue = jobs.overdue_seconds(session)
        unfinished = GaugeMetricFamily(
            "sonopinion_jobs", "Jobs that are waiting, running or failed.", labels=["kind", "state"]
        )
        for labels, count in counts.items():
            unfinished.add_metric(labels, count)
        yield unfinished
        yield GaugeMetricFamily(
            "sonopinion_jobs_overdue_seconds",
            "How long the oldest job, bulk work apart, has been due with no worker taking it.",
            value=overdue,
        )
