import pytest
import trustme

from tests.imaging.dicoms import encoded
from tests.pacs.helpers import BOX, SCANNER, cases, connect, study, traffic, uploaded_lesion
from tests.pacs.orthanc import Orthanc
from tests.pacs.web_pacs import web_pacs


class Authority:
    """A certificate authority, and one certificate from it for loopback."""

    def __init__(self, folder):
        authority = trustme.CA(key_type=trustme.KeyType.RSA)
        issued = authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA)
        self.pem = authority.cert_pem.bytes().decode()
        names = ("root.pem", "certificate.pem", "key.pem", "both.pem")
        self.root, self.certificate, self.key, self.both = (str(folder / name) for name in names)
        authority.cert_pem.write_to_path(self.root)
        issued.cert_chain_pems[0].write_to_path(self.certificate)
        issued.private_key_pem.write_to_path(self.key)
        issued.private_key_and_cert_chain_pem.write_to_path(self.both)


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("hospital"))


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("stranger"))


@pytest.fixture
def dicom_port(dicom_port, hospital, monkeypatch):
    monkeypatch.setenv("SONOPINION_DICOM_TLS_CERTIFICATE", hospital.certificate)
    monkeypatch.setenv("SONOPINION_DICOM_TLS_KEY", hospital.key)
    return dicom_port


@pytest.fixture(scope="module")
def running_orthanc(tmp_path_factory, hospital):
    options = {
        "DicomTlsEnabled": True,
        "DicomTlsCertificate": hospital.certificate,
        "DicomTlsPrivateKey": hospital.key,
        "DicomTlsTrustedCertificates": hospital.root,
    }
    with Orthanc(tmp_path_factory.mktemp("orthanc"), **options) as server:
        yield server


def test_a_sender_listed_with_tls_needs_it_and_a_trusted_certificate(
    listener, admin, storescu, hospital, stranger
):
    connect(admin, SCANNER, tls=True, ca_certificate=hospital.pem)
    trusting = ("+cf", hospital.root)
    assert storescu(study(1))[0] != 0
    assert storescu(study(1), "+tla", *trusting)[0] != 0
    assert storescu(study(1), "+tls", stranger.key, stranger.certificate, *trusting)[0] != 0
    assert cases(admin) == []
    assert storescu(study(1), "+tls", hospital.key, hospital.certificate, *trusting)[0] == 0
    assert len(cases(admin)) == 1


def test_studies_and_results_travel_over_dicom_tls(orthanc, admin, jobs, hospital, dicom_port):
    orthanc.know(dicom_port, UseDicomTls=True)
    connect(
        admin, orthanc.connection("dimse"), tls=True, ca_certificate=hospital.pem, results="at-once"
    )
    images = study()
    for image in images:
        orthanc.call("POST", "/instances", content=encoded(image))
    admin.post(
        "/api/v1/pacs/pulls", json={"accession": images[0].AccessionNumber}
    ).raise_for_status()
    jobs.run_due()
    [case] = cases(admin)
    lesion = {"planes": [{"image": 1, "box": BOX}]}
    admin.post(f"/api/v1/cases/{case['id']}/lesions", json=lesion).raise_for_status()
    jobs.run_due()
    assert len(orthanc.instances(images[0].StudyInstanceUID)) == 5


@pytest.fixture(params=["dimse", "dicomweb"])
def secure_peer(request, hospital):
    """Not Orthanc for DICOMweb: Debian's build of 1.10 crashes when it serves HTTPS."""
    if request.param == "dimse":
        yield request.getfixturevalue("orthanc").connection("dimse")
    else:
        with web_pacs(hospital.both) as server:
            yield server.connection


@pytest.mark.parametrize("fault", [None, "another authority", "no authority", "another name"])
def test_results_go_only_to_a_peer_that_is_trusted(
    fault, secure_peer, admin, jobs, hospital, stranger
):
    authority = {"another authority": stranger.pem, "no authority": None}.get(fault, hospital.pem)
    form = secure_peer | {"tls": True, "ca_certificate": authority, "results": "at-once"}
    if fault == "another name":
        key = "host" if "host" in form else "url"
        form[key] = form[key].replace("127.0.0.1", "localhost")
    connect(admin, form)
    lesion = uploaded_lesion(admin)
    jobs.run_due()
    [delivery] = traffic(admin, lesion["case_id"])["deliveries"]
    assert delivery["state"] == ("retrying" if fault else "done")
    assert fault is None or "certificate" in delivery["error"]
