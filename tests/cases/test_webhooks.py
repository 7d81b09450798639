import base64
import hmac
import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sonopinion.database import now
from tests.service import on_both_databases, post_case


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.messages.append((self.headers, body))
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.messages, server.status = [], 204
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def subscribe(admin, receiver, *events):
    body = {"url": f"http://127.0.0.1:{receiver.server_port}/hook", "events": events}
    return admin.post("/api/v1/webhooks", json=body).json()


@on_both_databases
def test_a_message_is_signed_and_holds_only_ids(admin, receiver, jobs):
    secret = subscribe(admin, receiver, "opinion.made")["secret"]
    case = post_case(admin, patient_id="P1")
    jobs.run_due()

    ((headers, body),) = receiver.messages
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    digest = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"
    message = json.loads(body)
    assert message["type"] == "opinion.made"
    assert message["data"] == {"case_id": case["id"], "lesion_id": case["lesions"][0]["id"]}
    assert secret not in admin.get("/api/v1/webhooks").text


@pytest.mark.parametrize("status", [500, 307])
def test_the_same_message_is_sent_until_it_is_taken(admin, receiver, jobs, status):
    subscribe(admin, receiver, "case.created")
    receiver.status = status
    post_case(admin)
    jobs.run_due()
    assert str(status) in admin.get("/api/v1/webhooks").json()["items"][0]["last_error"]

    receiver.status = 200
    jobs.run_due(now() + timedelta(minutes=1))
    first, second = (headers["webhook-id"] for headers, _ in receiver.messages)
    assert first == second
    assert admin.get("/api/v1/webhooks").json()["items"][0]["last_state"] == "done"


def test_a_removed_destination_gets_nothing_more(admin, receiver, jobs):
    webhook = subscribe(admin, receiver, "case.created")
    post_case(admin)
    admin.delete(f"/api/v1/webhooks/{webhook['id']}")
    jobs.run_due()
    assert receiver.messages == []
