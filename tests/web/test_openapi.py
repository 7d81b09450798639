import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sonopinion.web.api import replies, requests
from tests.service import png

MANUAL = (Path(__file__).parents[2] / "docs" / "api.md").read_text()


@pytest.fixture
def document(admin):
    return admin.get("/openapi.json").json()


def test_every_call_is_described_with_errors_and_examples(document):
    operations = [each for path in document["paths"].values() for each in path.values()]
    assert len({operation["operationId"] for operation in operations}) == len(operations)
    for operation in operations:
        name = operation["operationId"]
        assert operation.get("description") and operation.get("tags"), name
        assert "503" in operation["responses"], name
        for message in (operation.get("requestBody", {}), *operation["responses"].values()):
            content = message.get("content", {}).get("application/json")
            assert content is None or "example" in content, name


def test_every_reference_resolves(admin, document):
    for kind, name in re.findall(r'"#/components/(\w+)/([^"]+)"', admin.get("/openapi.json").text):
        assert name in document["components"][kind]
    assert "#/$defs" not in str(document)


def test_the_examples_are_valid(document):
    def example(message):
        return message["content"]["application/json"]["example"]

    paths = document["paths"]
    replies.Case.model_validate(example(paths["/api/v1/cases"]["post"]["responses"]["201"]))
    for path, model in (
        ("cases/{case_id}/lesions", requests.NewLesion),
        ("lesions/{lesion_id}/readings", requests.NewReading),
        ("lesions/{lesion_id}/pathology", requests.NewOutcome),
    ):
        model.model_validate(example(paths[f"/api/v1/{path}"]["post"]["requestBody"]))


def test_the_reference_page_loads_nothing_from_elsewhere(admin):
    page = admin.get("/docs").text
    assert "/api/v1/lesions/{lesion_id}/readings" in page
    addresses = re.findall(r'(?:src|href)="([^"#]+)"', page)
    assert addresses and all(re.match(r"/(?!/)", address) for address in addresses)


@pytest.mark.parametrize(
    ("language", "runner"), [("sh", ["sh", "-ec"]), ("python", [sys.executable, "-c"])]
)
def test_the_manuals_examples_run(integration, live_server, tmp_path, language, runner):
    for number, name in enumerate(("transverse.dcm", "longitudinal.dcm")):
        (tmp_path / name).write_bytes(png(number, 640, 480))
    script = re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]
    environment = {
        "PATH": os.environ["PATH"],
        "URL": live_server.url,
        "TOKEN": integration.headers["Authorization"].split()[1],
    }
    run = subprocess.run([*runner, script], cwd=tmp_path, env=environment, capture_output=True)
    assert run.returncode == 0, run.stderr
    assert b"0.83" in run.stdout
    assert len(integration.get("/api/v1/cases").json()["items"]) == 1
