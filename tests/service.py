"""Fixtures for tests of the service: a database, a fake engine, and a client for each role."""

import io
import os
import shutil
import socket
import threading
import uuid
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
import uvicorn
from fastapi.testclient import TestClient
from PIL import Image
from pydantic import BaseModel
from sqlalchemy import create_engine, make_url

from sonopinion import assembly
from sonopinion.accounts.passwords import hash_password
from sonopinion.accounts.tokens import create_token
from sonopinion.accounts.users import add_user, user_named
from sonopinion.engine.advice import Thresholds, advise
from sonopinion.engine.opinion import (
    SALIENCY_METHODS,
    Declined,
    Descriptor,
    MemberVote,
    Outline,
    PlaneFinding,
    Proposal,
    Saliency,
    Scored,
)
from sonopinion.imaging.box import Box
from sonopinion.settings import Settings
from sonopinion.web.app import create_app

PASSWORD = "a long enough password"
BOX = "40,30,80,60"

on_both_databases = pytest.mark.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)


class FakeManifest(BaseModel):
    name: str = "fake-1"
    thresholds: Thresholds = Thresholds(rule_out=0.05, suspicious=0.3)


class FakeEngine:
    """Says what it is told to: set `probability`, or `decline` to a reason."""

    def __init__(self, name="fake-1"):
        self.name = name
        self.manifest = FakeManifest(name=name)
        self.bundle = SimpleNamespace(training_images=frozenset)
        self.probability = 0.83
        self.decline = None
        self.assessed = []

    def assess(self, planes):
        self.assessed.append([plane.box for plane in planes])
        if self.decline:
            return Declined(self.name, self.decline)
        probability = self.probability
        call, category = advise(probability, self.manifest.thresholds, uncertain=False)
        return Scored(
            bundle=self.name,
            probability=probability,
            score=float(np.log(probability / (1 - probability))),
            call=call,
            category=category,
            uncertain=False,
            members=tuple(MemberVote(name, probability) for name in ("tight", "wide", "stack")),
            planes=tuple(self._finding(plane) for plane in planes),
            descriptors=(Descriptor("shape", "irregular", 0.9),),
        )

    def propose(self, frame):
        box = Box(frame.width // 4, frame.height // 4, frame.width // 2, frame.height // 2)
        return [Proposal(box, 0.9)]

    def _finding(self, plane):
        box = plane.box
        heat = (255 * np.outer(np.hanning(16), np.hanning(16))).astype(np.uint8)
        explains = "malignant" if self.probability > 0.3 else "benign"
        maps = tuple(Saliency(method, explains, box, heat, 300, 384) for method in SALIENCY_METHODS)
        corners = ((box.x, box.y), (box.right, box.y), (box.right, box.bottom), (box.x, box.bottom))
        millimetres = box.width * plane.spacing.across if plane.spacing else None
        outline = Outline(corners, box.width, millimetres, box.height / box.width, "parallel")
        return PlaneFinding(self.probability, maps, outline)


def png(seed=0, width=200, height=150):
    pixels = np.random.default_rng(seed).integers(0, 255, (height, width), np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()


def upload(client, images=None, *, params=None, headers=None, **fields):
    """Post a case and give the response. By default, one image with one box."""
    images = [png()] if images is None else images
    if "lesions" not in fields:
        fields.setdefault("box", [BOX] * len(images))
    named = [each if isinstance(each, tuple) else ("scan.png", each) for each in images]
    files = [("images", each) for each in named]
    return client.post("/api/v1/cases", files=files, data=fields, params=params, headers=headers)


def post_case(client, images=None, *, blind=False, **fields):
    """Create a case and give its JSON. `box=[]` makes one without boxes."""
    response = upload(client, images, params={"blind": blind}, **fields)
    assert response.status_code == 201, response.text
    return response.json()


def add_account(service, name, role, password=None):
    password_hash = password and hash_password(password)
    with service.database.write() as session:
        user = add_user(session, name=name, role=role)
        user.password_hash = password_hash
    return user.caller


def token_for(service, name):
    with service.database.write() as session:
        return create_token(session, user_named(session, name))[1]


def client_for(app, name, role):
    """A client that sends the token of a new user."""
    caller = add_account(app.state.service, name, role)
    token = token_for(app.state.service, name)
    client = TestClient(app, headers={"Authorization": f"Bearer {token}"})
    client.caller = caller
    return client


class _Server(uvicorn.Server):
    def __init__(self, config):
        super().__init__(config)
        self.settled = threading.Event()

    async def startup(self, sockets=None):
        try:
            await super().startup(sockets)
        finally:
            self.settled.set()


@contextmanager
def serving(app, **options):
    """Run the app, with its lifespan and so its jobs, on a free loopback port; give its URL."""
    server = _Server(uvicorn.Config(app, log_config=None, access_log=False, **options))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        assert server.settled.wait(60) and server.started, "the server did not start"
        try:
            scheme = "https" if "ssl_certfile" in options else "http"
            yield f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def postgresql_database(template=None):
    """The URL of a new database on the test server, which is dropped afterwards."""
    server_url = os.environ.get("SONOPINION_TEST_DATABASE_URL")
    if not server_url:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "SONOPINION_TEST_DATABASE_URL is unset"
        )
    name = f"test_{uuid.uuid4().hex}"
    source = make_url(template).database if template else "template1"
    server = create_engine(server_url, isolation_level="AUTOCOMMIT")
    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE {source}")
    try:
        yield server.url.set(database=name).render_as_string(hide_password=False)
    finally:
        with server.connect() as connection:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
        server.dispose()


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    """Each test gets a copy, which is quicker than migrating."""
    folder = tmp_path_factory.mktemp("migrated")
    assembly.open_database(Settings(data_dir=folder, database_url=None)).close()
    return folder / "sonopinion.db"


@pytest.fixture(scope="session")
def migrated_postgresql(tmp_path_factory):
    with postgresql_database() as url:
        folder = tmp_path_factory.mktemp("migrated")
        assembly.open_database(Settings(data_dir=folder, database_url=url)).close()
        yield url


@pytest.fixture
def database_url(request, tmp_path):
    if getattr(request, "param", "sqlite") == "postgresql":
        with postgresql_database(request.getfixturevalue("migrated_postgresql")) as url:
            yield url
    else:
        (tmp_path / "data").mkdir(exist_ok=True)
        file = shutil.copy(request.getfixturevalue("migrated_sqlite"), tmp_path / "data")
        yield f"sqlite:///{file}"


@pytest.fixture
def settings(tmp_path, database_url):
    return Settings(data_dir=tmp_path / "data", database_url=database_url)


@pytest.fixture
def fake_engine():
    return FakeEngine()


@pytest.fixture
def app(settings, fake_engine):
    """Its lifespan isn't run, so jobs wait for `jobs.run_due()`."""
    app = create_app(settings, fake_engine)
    yield app
    app.state.scoring_queue.close()
    app.state.service.close()


@pytest.fixture
def service(app):
    return app.state.service


@pytest.fixture
def jobs(service):
    return assembly.job_runner(service)


@pytest.fixture
def anonymous(app):
    return TestClient(app, follow_redirects=False)


@pytest.fixture
def admin(app):
    return client_for(app, "admin", "admin")


@pytest.fixture
def radiologist(app):
    return client_for(app, "reader1", "radiologist")


@pytest.fixture
def second_radiologist(app):
    return client_for(app, "reader2", "radiologist")


@pytest.fixture
def integration(app):
    return client_for(app, "ris", "integration")


@pytest.fixture
def live_server(app):
    with serving(app) as url:
        yield SimpleNamespace(url=url)
