"""What can be checked of the Compose files without a Docker engine."""

import json
import shutil
import subprocess

import pytest
from sqlalchemy import make_url

from sonopinion.pacs.settings import DicomSettings
from sonopinion.settings import Settings
from tests.servers import ROOT, program


def services(*options):
    compose = (
        ["docker-compose"] if shutil.which("docker-compose") else [program("docker"), "compose"]
    )
    command = [*compose, "--file", "docker-compose.yml", *options, "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=ROOT))["services"]


@pytest.fixture(scope="module")
def everything():
    return services("--profile", "*")


def make_secrets(everything, folder):
    # `config` prints a dollar sign escaped, as the file has it.
    command = [word.replace("$$", "$") for word in everything["secrets"]["entrypoint"]]
    command[-1] = command[-1].removesuffix("sync\n")  # which would wait for every disk
    folder.mkdir(exist_ok=True)
    subprocess.run(command, cwd=folder, check=True)
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def test_one_machine_needs_only_postgres():
    assert set(services()) == {"app", "postgres", "secrets"}


def test_ports_are_published_on_loopback_only(everything):
    ports = [port for service in everything.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}


def test_the_gpu_override_reaches_all_that_scores():
    with_gpu = services("--file", "docker-compose.gpu.yml", "--profile", "cluster")
    for name in ("app", "replica", "worker"):
        (device,) = with_gpu[name]["deploy"]["resources"]["reservations"]["devices"]
        assert device["capabilities"] == ["gpu"]
        assert "SONOPINION_SECRETS_DIR" in with_gpu[name]["environment"]


def test_secrets_are_made_once_and_differ_between_sites(everything, tmp_path):
    first = make_secrets(everything, tmp_path / "here")
    assert make_secrets(everything, tmp_path / "here") == first
    assert make_secrets(everything, tmp_path / "there")["postgres"] != first["postgres"]
    assert len(first["postgres"]) == 48


@pytest.mark.parametrize("name", ["app", "replica", "worker"])
def test_the_service_reads_its_secrets(everything, name, tmp_path, monkeypatch):
    made = make_secrets(everything, tmp_path)
    for variable, value in everything[name]["environment"].items():
        monkeypatch.setenv(variable, value.replace("/secrets", str(tmp_path)))

    settings = Settings.load()

    database = make_url(settings.database_address)
    assert database.password == made["postgres"]
    assert database.host in everything[name]["depends_on"]
    if name != "app":
        (identity,) = json.loads(made["store.json"])["identities"]
        keys = [settings.s3_access_key, settings.s3_secret_key.get_secret_value()]
        assert list(identity["credentials"][0].values()) == keys
        assert make_url(settings.queue_url.get_secret_value()).password in made["redis.conf"]


def test_the_demo_and_its_pacs_know_each_other(everything, tmp_path, monkeypatch):
    make_secrets(everything, tmp_path)
    orthanc = json.loads((tmp_path / "orthanc.d" / "orthanc.json").read_text())
    for variable, value in everything["demo"]["environment"].items():
        monkeypatch.setenv(variable, value)

    ours = DicomSettings.load()

    (theirs,) = ours.connections
    assert (theirs.ae_title, theirs.port) == (orthanc["DicomAet"], orthanc["DicomPort"])
    assert theirs.host in everything["demo"]["depends_on"]
    assert orthanc["DicomModalities"]["sonopinion"] == [ours.ae_title, "demo", ours.port]
