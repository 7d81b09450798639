import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from sonopinion.cli.main import app as cli
from sonopinion.errors import NotFoundError
from tests.service import PASSWORD


@pytest.fixture
def run(settings, monkeypatch):
    monkeypatch.setenv("SONOPINION_DATA_DIR", str(settings.data_dir))
    return lambda *words: CliRunner().invoke(cli, words, catch_exceptions=False).stdout


def test_a_new_user_gets_a_link_and_no_password(run, anonymous):
    (link,) = run("user", "add", "ada", "--role", "radiologist").splitlines()
    assert link.startswith("http://127.0.0.1:8000/welcome#")
    body = {"token": link.partition("#")[2], "password": PASSWORD}
    assert anonymous.post("/api/v1/password", json=body).json()["user"]["role"] == "radiologist"
    assert run("user", "link", "ada") != f"{link}\n"
    run("user", "change", "ada", "--role", "integration")
    run("user", "disable", "ada")
    assert run("user", "list") == "ada\tintegration\tdisabled\n"
    run("user", "enable", "ada")
    assert "enabled" in run("user", "list")


def test_only_the_token_is_printed_and_it_can_be_revoked(run, app):
    with pytest.raises(NotFoundError, match="add the user first"):
        run("token", "create", "ris")
    run("user", "add", "ris", "--role", "integration")
    (token,) = run("token", "create", "ris").splitlines()
    script = TestClient(app, headers={"Authorization": f"Bearer {token}"})
    assert script.get("/api/v1/cases").status_code == 200
    run("token", "revoke", run("token", "list").split("\t")[0])
    assert script.get("/api/v1/cases").status_code == 401
