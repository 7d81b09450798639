"""What each released version wrote still opens, and says the same."""

import hashlib
import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from sonopinion import assembly
from sonopinion.cases.backup.restore import restore_backup
from sonopinion.settings import Settings
from sonopinion.web.app import create_app
from tests.service import PASSWORD, FakeEngine, client_for

RELEASES = ["0.1.0"]


def as_then(now, then):
    """Today's answer without the fields that were added since."""
    if isinstance(then, dict):
        return {key: as_then(now[key], value) for key, value in then.items()}
    if isinstance(then, list):
        return [as_then(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("opened", ["data folder", "backup"])
@pytest.mark.parametrize("release", RELEASES)
def test_the_record_of_an_earlier_version(release, opened, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"{release}.zip"), tmp_path)
    settings = Settings(data_dir=tmp_path / ("restored" if opened == "backup" else "data"))
    app = create_app(settings, FakeEngine())

    with closing(app.state.service) as service:
        if opened == "backup":
            restore_backup(service, tmp_path / "backup.zip")
        admin = client_for(app, "today's admin", "admin")

        cases = json.loads((tmp_path / "cases.json").read_text())
        today = [admin.get(f"/api/v1/cases/{case['id']}").json() for case in cases]
        assert as_then(today, cases) == cases
        for image in cases[0]["images"]:
            original = admin.get(f"/api/v1/images/{image['id']}/original").content
            assert hashlib.sha256(original).hexdigest() == image["sha256"]
        admin.get(cases[0]["lesions"][0]["opinion"]["overlays"][0]["url"]).raise_for_status()

        login = {"name": "with password", "password": PASSWORD}
        TestClient(app).post("/api/v1/session", json=login).raise_for_status()
        assembly.job_runner(service).run_due()
        assert len(admin.get("/api/v1/cases?patient_id=SIMULATED-3").json()["items"]) == 1
