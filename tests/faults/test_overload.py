from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice

from tests.faults.test_outages import assert_unavailable
from tests.service import png, post_case, upload

THREADS, QUEUE, TOO_MANY = 8, 56, 16


def test_a_full_queue_refuses_at_once_while_everything_else_answers(site):
    server = site.server()
    client = site.client(server)
    earlier = post_case(client)
    site.hold.touch()

    with ThreadPoolExecutor(THREADS + QUEUE + TOO_MANY) as pool:
        try:
            uploads = [
                pool.submit(upload, client, [png(seed)])
                for seed in range(THREADS + QUEUE + TOO_MANY)
            ]
            for refused in islice(as_completed(uploads, timeout=60), TOO_MANY):
                assert_unavailable(refused.result(), "too many")

            overlay = earlier["lesions"][0]["opinion"]["overlays"][0]["url"]
            for address in ("/healthz", "/readyz", "/metrics", "/", "/api/v1/cases", overlay):
                assert client.get(address).status_code == 200, address
        finally:
            site.hold.unlink()

    statuses = sorted(each.result().status_code for each in uploads)
    assert statuses == [201] * (THREADS + QUEUE) + [503] * TOO_MANY
    assert len(client.get("/api/v1/cases?limit=200").json()["items"]) == 1 + THREADS + QUEUE
