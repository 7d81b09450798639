"""Debian's Orthanc on loopback, as the PACS."""

import io
import json
from pathlib import Path

import httpx
from pydicom import dcmread

from tests.servers import Process, free_ports, listens, missing, program

PLUGIN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")
LOGIN = ("archivist", "for tests only")


class Orthanc(Process):
    def __init__(self, folder, **options):
        if not PLUGIN.exists():
            missing("Orthanc's DICOMweb plug-in")
        self.http_port, self.dicom_port = free_ports(2)
        configuration = {
            "StorageDirectory": str(folder / "storage"),
            "IndexDirectory": str(folder / "storage"),
            "Plugins": [str(PLUGIN)],
            "HttpPort": self.http_port,
            "HttpThreadsCount": 4,
            "RemoteAccessAllowed": False,
            "AuthenticationEnabled": True,
            "RegisteredUsers": dict([LOGIN]),
            "DicomAet": "ARCHIVE",
            "DicomPort": self.dicom_port,
            "DicomCheckCalledAet": True,
            "DicomAlwaysAllowStore": False,
            "DicomCheckModalityHost": True,
            "DicomModalitiesInDatabase": True,
            "DicomWeb": {"Enable": True, "Root": "/dicom-web/"},
        }
        (folder / "orthanc.json").write_text(json.dumps(configuration | options))
        super().__init__([program("Orthanc"), folder / "orthanc.json"], folder / "orthanc.log")
        self.url = f"http://127.0.0.1:{self.http_port}"

    def ready(self):
        return listens(self.http_port) and listens(self.dicom_port)

    def call(self, method, path, **options):
        with httpx.Client(auth=LOGIN, trust_env=False, timeout=60, verify=False) as client:
            return client.request(method, self.url + path, **options).raise_for_status()

    def know(self, port, title="SONOPINION", **options):
        modality = {"AET": title, "Host": "127.0.0.1", "Port": port, **options}
        self.call("PUT", f"/modalities/{title}", json=modality)

    def study_id(self, study_uid):
        [study] = self.call("POST", "/tools/lookup", content=study_uid).json()
        return study["ID"]

    def instances(self, study_uid):
        listed = self.call("GET", f"/studies/{self.study_id(study_uid)}/instances").json()
        files = (self.call("GET", f"/instances/{each['ID']}/file").content for each in listed)
        return [dcmread(io.BytesIO(file)) for file in files]

    def connection(self, protocol):
        if protocol == "dicomweb":
            address = {"url": f"{self.url}/dicom-web", "username": LOGIN[0], "secret": LOGIN[1]}
        else:
            address = {
                "ae_title": "ARCHIVE",
                "host": "127.0.0.1",
                "port": self.dicom_port,
                "may_send": True,
            }
        return {"name": "Archive", "protocol": protocol, "may_query": True, **address}
