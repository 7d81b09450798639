"""A warm server, with the real engine, connects to nothing that an administrator didn't name."""

import re
import signal

from tests.faults.site import REAL, Server
from tests.servers import eventually, free_ports, program

# Libraries hold back their telemetry when they see these, so the server must do without them.
SILENCERS = re.compile(r"CI|.*TELEMETRY.*|DO_NOT_TRACK|HF_HUB_OFFLINE|PYTEST_.*")


def test_a_warm_server_opens_no_connection(site, engine):
    trace = site.folder / "trace"
    # Every attempt to connect is written down and fails, so none would get out.
    watch = [program("strace"), "-D", "-f", "--seccomp-bpf", "-qq", "-o", trace]
    watch += ["-e", "trace=connect,sendto,sendmsg,sendmmsg"]
    watch += ["-e", "inject=connect:error=ENETUNREACH"]
    environment = {k: v for k, v in site.environment().items() if not SILENCERS.fullmatch(k)}
    server = site.enter_context(Server([*watch, *REAL], site.folder / "server.log", environment))
    client = site.client(server, "admin")

    case = client.post("/api/v1/cases/sample").raise_for_status().json()
    lesion = case["lesions"][0]
    assert lesion["opinion"]["bundle"] == engine.name
    for address in (
        lesion["opinion"]["overlays"][0]["url"],
        f"/api/v1/cases/{case['id']}/report.pdf",
        "/api/v1/audit",
        "/openapi.json",
        "/metrics",
        "/",
    ):
        client.get(address).raise_for_status()

    # One connection that was asked for shows that the watch works.
    (port,) = free_ports(1)
    client.post("/api/v1/webhooks", json={"url": f"http://127.0.0.1:{port}/"}).raise_for_status()
    client.post("/api/v1/cases/sample").raise_for_status()
    eventually(lambda: f"htons({port})" in trace.read_text())
    server.child.send_signal(signal.SIGTERM)
    server.child.wait(60)

    attempts = [line for line in trace.read_text().splitlines() if "sa_family=AF_INET" in line]
    assert [line for line in attempts if f"htons({port})" not in line] == []
