"""Requests made up from the OpenAPI description, valid and not, never get a 500."""

from collections import Counter

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.cases.bulk.packing import batch_of
from tests.faults.site import THOROUGH
from tests.service import add_account, post_case

# The service would go on to call the addresses made up for these.
CALLS_OUT = {
    "POST /api/v1/webhooks",
    "POST /api/v1/pacs/connections",
    "PUT /api/v1/pacs/connections/{connection_id}",
}
# PostgreSQL refuses more values than SQLite does.
DATABASES = ["postgresql", "sqlite"] if THOROUGH else ["postgresql"]


def real_ids(admin, service):
    """Made anew for each operation, since some of them void and erase."""
    case = post_case(admin)
    (lesion,) = case["lesions"]
    batch = admin.post("/api/v1/batches", files={"file": batch_of(["P-1"])}).json()
    return {
        "case_id": case["id"],
        "lesion_id": lesion["id"],
        "image_id": case["images"][0]["id"],
        "plane_id": lesion["opinion"]["overlays"][0]["url"].split("/")[-3],
        "batch_id": batch["id"],
        "user_id": add_account(service, f"user {case['id']}", "integration").id,
    }


def fuzz(operation, url, clients, ids, answers):
    @settings(
        max_examples=60 if THOROUGH else 6,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=["generate"],
    )
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]))
    def request(case):
        for name in ids.keys() & (case.path_parameters or {}).keys():
            case.path_parameters[name] = ids[name]
        for client in clients:
            authorization = {"Authorization": client.headers["authorization"]}
            response = case.call(base_url=url, headers=authorization)
            if response.status_code != 403:
                break
        answers[response.status_code] += 1
        assert response.status_code < 500, f"{case.as_curl_command()}\n{response.text}"

    request()


@pytest.mark.parametrize("database_url", DATABASES, indirect=True)
def test_no_request_gets_a_500(app, service, live_server, admin, radiologist, subtests):
    answers = Counter()
    for found in schemathesis.openapi.from_dict(app.openapi()).get_all_operations():
        operation = found.ok()
        if operation.label not in CALLS_OUT:
            with subtests.test(operation.label):
                ids = real_ids(admin, service) if "{" in operation.path else {}
                fuzz(operation, live_server.url, [admin, radiologist], ids, answers)

    print(dict(answers))
    succeeded = sum(count for status, count in answers.items() if status < 300)
    assert succeeded > answers.total() / 6, "most requests were turned away at the door"
