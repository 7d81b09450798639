"""A whole service in processes of its own, on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import httpx

from sonopinion import assembly
from sonopinion.settings import Settings
from tests.servers import ROOT, Process, free_ports
from tests.service import FakeEngine, add_account, token_for

THOROUGH = bool(os.environ.get("SONOPINION_TEST_THOROUGH"))

STAND_IN = [sys.executable, "-m", "tests.faults.stand_in"]
REAL = [sys.executable, "-m", "sonopinion"]
SCANNER = {"name": "Scanner", "protocol": "dimse", "ae_title": "SCANNER", "host": "127.0.0.1"}


class Server(Process):
    def __init__(self, command, log, environment):
        self.port, self.dicom_port = free_ports(2)
        self.url = f"http://127.0.0.1:{self.port}"
        self._probe = httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=60)
        environment |= {"SONOPINION_DICOM_PORT": str(self.dicom_port)}
        super().__init__([*command, "serve", "--port", self.port], log, environment)

    def ready(self):
        try:
            return self._probe.get("/readyz").is_success
        except httpx.TransportError:
            return False


class Worker(Process):
    def launch(self):
        self._earlier_starts = self._starts()
        super().launch()

    def ready(self):
        return self._starts() > self._earlier_starts

    def _starts(self):
        return self.log.read_text().count("Worker ready") if self.log.exists() else 0


class Site(ExitStack):
    """Leaving its block ends every process that it started."""

    def __init__(self, folder, **settings):
        super().__init__()
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.data = folder / "data"
        self.hold = folder / "hold"
        self.settings = {"data_dir": self.data, "job_lease_seconds": 3, **settings}
        self.tokens = {}

    def add_users(self):
        with self.service() as service:
            for role in ("admin", "radiologist", "integration"):
                add_account(service, role, role)
                self.tokens[role] = token_for(service, role)
        return self

    def allow_scanner(self):
        self.settings["dicom_connections"] = json.dumps([SCANNER | {"may_send": True}])

    def environment(self, **settings):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("SONOPINION_")}
        ours = {f"SONOPINION_{k.upper()}": str(v) for k, v in (self.settings | settings).items()}
        paths = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
        return inherited | ours | {"PYTHONPATH": paths, "STAND_IN_HOLD": str(self.hold)}

    def server(self, name="server", command=STAND_IN, **settings):
        log = self.folder / f"{name}.log"
        return self.enter_context(Server(command, log, self.environment(**settings)))

    def worker(self, name="worker", **settings):
        log = self.folder / f"{name}.log"
        return self.enter_context(Worker([*STAND_IN, "worker"], log, self.environment(**settings)))

    def client(self, server, role="integration"):
        headers = {"Authorization": f"Bearer {self.tokens[role]}"}
        client = httpx.Client(
            base_url=server.url, headers=headers, timeout=300, trust_env=False, verify=False
        )
        return self.enter_context(client)

    def run(self, *words):
        command = [*REAL, *map(str, words)]
        return subprocess.run(command, env=self.environment(), capture_output=True, text=True)

    @contextmanager
    def service(self, **settings):
        """The record as it is on disk, whatever is or isn't serving it."""
        known = {k: v for k, v in (self.settings | settings).items() if k in Settings.model_fields}
        with closing(assembly.open_service(Settings(**known), FakeEngine())) as service:
            yield service

    def log_lines(self):
        lines = [line for log in self.folder.glob("*.log") for line in log.read_text().splitlines()]
        return [json.loads(line) for line in lines if line.startswith("{")]
