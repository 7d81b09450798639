"""Real servers on loopback that a test may stop and start: PostgreSQL, Redis and SeaweedFS."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

ROOT = Path(__file__).parents[1]
BUCKET = "images"


def missing(what):
    """Skip for want of something, except in CI, which must run everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def program(name):
    return shutil.which(name) or missing(name)


def free_ports(count):
    """Below those that clients are given, so none is taken while its server is down."""
    ports = set()
    while len(ports) < count:
        port = 20_000 + secrets.randbelow(12_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            ports.add(port)
    return list(ports)


def eventually(condition, seconds=240):
    """Wait for another process or thread to bring something about, and return it."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        threading.Event().wait(0.1)
    return result


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """A program that runs for the length of a `with` block, and can be killed and started again."""

    def __init__(self, command, log, environment=None):
        self.command = [str(word) for word in command]
        self.log = log
        self.environment = environment
        self.child = None

    def ready(self):
        return True

    def launch(self):
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(
                self.command,
                env=self.environment,
                cwd=self.log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def await_ready(self):
        eventually(lambda: self.child.poll() is not None or self.ready())
        assert self.child.poll() is None, self.log.read_text()[-3000:]

    def start(self):
        self.launch()
        self.await_ready()

    def kill(self):
        self.child.kill()
        self.child.wait()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()


class Redis(Process):
    def __init__(self, folder):
        (self.port,) = free_ports(1)
        self.url = f"redis://127.0.0.1:{self.port}"
        options = ["--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        super().__init__([program("redis-server"), *options], folder / "redis.log")

    def ready(self):
        return listens(self.port)


class Seaweed(Process):
    def __init__(self, folder):
        self.secret = secrets.token_hex()
        identity = {
            "name": "tests",
            "credentials": [{"accessKey": "tests", "secretKey": self.secret}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        names = [
            f"{part}.port{kind}"
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        ]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        options = ports | {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 100,
            "volume.minFreeSpace": "100MiB",
            "s3.config": folder / "s3.json",
            "s3.port.iceberg": 0,
        }
        flags = [f"-{name}={value}" for name, value in options.items()]
        super().__init__([program("weed"), "server", "-s3", *flags], folder / "seaweed.log")
        self.client = boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id="tests",
            aws_secret_access_key=self.secret,
            config=Config(retries={"total_max_attempts": 1}, defaults_mode="legacy"),
        )

    def ready(self):
        try:
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket=BUCKET)
            return self.client.put_object(Bucket=BUCKET, Key="probe", Body=b"x" * 4096)
        except (BotoCoreError, ClientError):
            return False

    def empty_bucket(self):
        """The settings of an image store in an empty bucket."""
        # Always the same one: a young server takes 15 s to make room for a second.
        for entry in self.client.list_objects_v2(Bucket=BUCKET).get("Contents", []):
            self.client.delete_object(Bucket=BUCKET, Key=entry["Key"])
        return {
            "s3_bucket": BUCKET,
            "s3_endpoint": self.endpoint,
            "s3_access_key": "tests",
            "s3_secret_key": self.secret,
        }


class Postgres:
    def __init__(self, folder):
        self.folder = folder
        (self.port,) = free_ports(1)
        self.url = None

    def start(self):
        self.url = self._control("start", str(self.port)).strip()

    def kill(self):
        self._control("stop")
        self.url = None

    def _control(self, action, *more):
        command = [ROOT / ".ci" / "postgres", action, self.folder, *more]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@contextmanager
def own_postgres():
    """A server that no other test shares, so that it can be stopped."""
    if not (shutil.which("initdb") or Path("/usr/lib/postgresql").is_dir()):
        missing("PostgreSQL's server")
    # Not under pytest's folder, which the postgres user can't enter.
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Postgres(folder)
        server.start()
        try:
            yield server
        finally:
            if server.url:
                server.kill()


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    with Seaweed(tmp_path_factory.mktemp("seaweed")) as server:
        yield server


@pytest.fixture
def redis(tmp_path):
    with Redis(tmp_path) as server:
        yield server
