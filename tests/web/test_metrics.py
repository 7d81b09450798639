from prometheus_client.parser import text_string_to_metric_families

from sonopinion.cases.jobs import enqueue
from tests.cases.bulk.packing import batch_of
from tests.service import post_case


def sample(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = [each for family in families for each in family.samples]
    return sum(each.value for each in samples if (each.name, each.labels) == (name, labels))


def test_requests_are_counted_by_route_without_ids(integration):
    labels = {"method": "GET", "route": "/api/v1/cases/{case_id}", "status": "200"}
    before = sample(integration, "sonopinion_http_requests_total", **labels)
    case = post_case(integration)
    integration.get(f"/api/v1/cases/{case['id']}")

    assert sample(integration, "sonopinion_http_requests_total", **labels) == before + 1
    assert case["id"] not in integration.get("/metrics").text


def test_jobs_are_counted_from_the_database(integration, jobs):
    integration.post("/api/v1/batches", files={"file": batch_of(["P-1", "P-2"])})
    assert sample(integration, "sonopinion_jobs", kind="batch.score", state="waiting") == 2
    jobs.run_due()
    assert sample(integration, "sonopinion_jobs", kind="batch.score", state="waiting") == 0


def test_jobs_that_no_worker_takes_show_as_overdue(integration, service):
    assert sample(integration, "sonopinion_jobs_overdue_seconds") == 0
    with service.database.write() as session:
        enqueue(session, "pacs.send", "a", delay=-600)
    assert sample(integration, "sonopinion_jobs_overdue_seconds") >= 600
