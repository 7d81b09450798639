"""`serve` in a process of its own, as an administrator starts it."""

import os
import socket
import ssl
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.service import PASSWORD, png, post_case, upload

WITH_FAKE_ENGINE = """
from sonopinion.cases.bundles import Bundles
from sonopinion.cli.main import main
from tests.service import FakeEngine
Bundles._load = lambda *_: FakeEngine()
main()
"""


def environment(folder, **settings):
    named = {f"SONOPINION_{name.upper()}": str(value) for name, value in settings.items()}
    return os.environ | {"SONOPINION_DATA_DIR": str(folder / "data")} | named


@contextmanager
def serve(folder, **settings):
    """Gives the process and its URL, and ends with a kill, as a power cut would."""
    with (
        (folder / "log").open("a") as log,
        subprocess.Popen(
            [sys.executable, "-c", WITH_FAKE_ENGINE, "serve", "--port", "0"],
            cwd=Path(__file__).parents[2],
            env=environment(folder, **settings),
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as process,
    ):
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


def test_first_start_then_https_after_a_crash(tmp_path):
    with serve(tmp_path) as (process, url), httpx.Client(base_url=url, timeout=60) as client:
        assert url.startswith("http://127.0.0.1:")
        assert "one-time link" in process.stdout.readline()
        secret = process.stdout.readline().strip().removeprefix(f"{url}/welcome?first=1#")
        body = {"token": secret, "name": "root", "password": PASSWORD}
        login = client.post("/api/v1/password", json=body)
        client.headers["X-CSRF-Token"] = login.json()["csrf_token"]
        case = post_case(client, [("Lovelace.png", png())], patient_id="Lovelace-1")
        assert upload(client, [("Lovelace.png", b"not an image")]).status_code == 422
        client.get("/api/v1/cases", params={"q": "Lovelace"})
        proxied = client.get("/healthz", headers={"X-Forwarded-Proto": "https"})
        assert "strict-transport-security" in proxied.headers

    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-out", certificate, "-keyout", key], check=True)
    trust = ssl.create_default_context(cafile=certificate)
    with (
        serve(tmp_path, tls_certificate=certificate, tls_key=key) as (_, url),
        httpx.Client(base_url=url, verify=trust, timeout=60) as client,
    ):
        login = client.post("/api/v1/session", json={"name": "root", "password": PASSWORD})
        assert url.startswith("https://") and "Secure" in login.headers["set-cookie"]
        assert client.get(f"/api/v1/cases/{case['id']}").json() == case

    log = (tmp_path / "log").read_text()
    assert "/api/v1/cases" in log and "Lovelace" not in log and secret not in log


def refusal(folder, *options, **settings):
    command = [sys.executable, "-m", "sonopinion", "serve", *options]
    run = subprocess.run(
        command, env=environment(folder, **settings), capture_output=True, text=True, timeout=120
    )
    assert run.returncode == 1 and "Traceback" not in run.stderr
    return run.stderr


def test_it_does_not_start_without_a_valid_bundle(tmp_path):
    assert "is not a whole bundle" in refusal(tmp_path, "--port", "0", bundle=tmp_path)


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"can't listen on 127.0.0.1 port {port}" in refusal(tmp_path, "--port", port)
