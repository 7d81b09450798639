import pytest

from sonopinion.errors import InvalidInputError
from sonopinion.pacs.connections import get_connection
from sonopinion.pacs.settings import DicomSettings
from tests.pacs.helpers import SCANNER, connect

PATH = "/api/v1/pacs/connections"
WEB = {"name": "Web", "protocol": "dicomweb", "url": "http://127.0.0.1:9/dicom-web"}


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        (SCANNER | {"ae_title": "A\\B"}, "ae_title"),
        (SCANNER | {"ae_title": "SEVENTEEN_LETTERS"}, "ae_title"),
        (SCANNER | {"host": "http://127.0.0.1"}, "host"),
        (SCANNER | {"host": "127.0.0.1:104"}, "host"),
        (SCANNER | {"host": None}, "needs an AE title and a host"),
        (SCANNER | {"results": "signed"}, "a port is needed"),
        (SCANNER | {"port": 104, "may_query": True, "may_send": False}, "let it send"),
        (SCANNER | {"tls": True}, "SONOPINION_DICOM_TLS_CERTIFICATE"),
        (SCANNER | {"tls": True, "ca_certificate": "not one"}, "PEM"),
        (WEB | {"url": "ftp://127.0.0.1/"}, "must begin with http"),
        (WEB | {"url": "http://name:word@127.0.0.1/"}, "must not hold a user name"),
        (WEB | {"tls": True}, "must begin with https"),
        (WEB | {"secret": "a\r\nHeader: b"}, "secret"),
        (WEB | {"may_send": True}, "not for DICOMweb"),
    ],
)
def test_a_connection_that_cannot_work_is_refused(form, cause, admin):
    response = admin.post(PATH, json=form)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_names_are_unique(admin):
    connect(admin, WEB)
    assert admin.post(PATH, json=WEB).status_code == 409


def test_a_secret_is_never_shown_and_never_follows_a_new_address(admin, service):
    connection = connect(admin, WEB, secret="a token")
    assert "a token" not in admin.get(PATH).text

    def stored_after(**changes):
        admin.put(f"{PATH}/{connection['id']}", json=WEB | changes).raise_for_status()
        with service.database.read() as session:
            return get_connection(session, connection["id"]).secret

    assert stored_after(name="Renamed") == "a token"
    assert stored_after(url="http://127.0.0.1:10") is None


def test_readers_see_only_the_names_of_sources(admin, radiologist):
    connect(admin, SCANNER)
    source = connect(admin, WEB, may_query=True)
    assert radiologist.get(PATH).status_code == 403
    assert radiologist.get("/api/v1/pacs/sources").json()["items"] == [
        {"id": source["id"], "name": "Web"}
    ]


@pytest.mark.parametrize(
    ("name", "value"),
    [("PORT", "none"), ("CONNECTIONS", "[{"), ("CONNECTIONS", "[{}]"), ("TLS_KEY", __file__)],
)
def test_a_bad_setting_is_named(name, value, monkeypatch):
    monkeypatch.setenv(f"SONOPINION_DICOM_{name}", value)
    with pytest.raises(InvalidInputError, match=f"SONOPINION_DICOM_{name}"):
        DicomSettings.load()
