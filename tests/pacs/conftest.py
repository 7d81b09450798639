import pytest

from sonopinion.pacs.listener import Listener
from sonopinion.pacs.receiving import receive
from tests.pacs.helpers import files_of, run
from tests.pacs.orthanc import Orthanc
from tests.servers import free_ports


@pytest.fixture
def dicom_port(monkeypatch):
    [port] = free_ports(1)
    monkeypatch.setenv("SONOPINION_DICOM_PORT", str(port))
    return port


@pytest.fixture
def listener(app, dicom_port):
    """What the app's lifespan starts, without the job threads."""
    app.state.dicom_listener = Listener(app.state.service)
    with app.state.dicom_listener.running():
        yield app.state.dicom_listener


@pytest.fixture
def storescu(dicom_port, tmp_path):
    def send(datasets, *options, calling="SCANNER", called="SONOPINION", port=dicom_port):
        titles = ["-aet", calling, "-aec", called]
        files = files_of(datasets, tmp_path)
        return run("storescu", "-v", "-R", *titles, *options, "127.0.0.1", port, *files)

    return send


@pytest.fixture
def arrive(service, tmp_path):
    """Hand objects over as the listener does, without the network."""

    def hand_over(*datasets):
        for path in files_of(datasets, tmp_path):
            receive(service, path)

    return hand_over


@pytest.fixture(scope="package")
def running_orthanc(tmp_path_factory):
    with Orthanc(tmp_path_factory.mktemp("orthanc")) as server:
        yield server


@pytest.fixture
def orthanc(running_orthanc, listener, dicom_port):
    if not running_orthanc.ready():
        running_orthanc.start()
    running_orthanc.know(dicom_port)
    return running_orthanc
