"""STOW-RS, QIDO-RS and WADO-RS."""

import ssl
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any, cast
from urllib.parse import quote

import requests
from dicomweb_client import DICOMwebClient
from pydicom import Dataset
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth

from sonopinion.pacs import tls
from sonopinion.pacs.network import CONNECT_SECONDS, SILENCE_SECONDS
from sonopinion.pacs.peers.multipart import receive_parts
from sonopinion.pacs.peers.peer import MAX_MATCHES, Peer

_TIMEOUTS = (CONNECT_SECONDS, SILENCE_SECONDS)
_AS_STORED = 'multipart/related; type="application/dicom"; transfer-syntax=*'
_PASSING_STATUSES = (
    HTTPStatus.UNAUTHORIZED,  # until an administrator renews the secret
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.TOO_MANY_REQUESTS,
)
_NO_STUDY = "2.25.0"


class DicomwebPeer(Peer):
    def check(self) -> None:
        self.find_studies({"StudyInstanceUID": _NO_STUDY}, [])

    def store(self, objects: Sequence[Dataset], on_reached: Callable[[], None]) -> None:
        with self._session() as session:
            # Any answer short of a fault will do: some destinations offer nothing but storage.
            knock = session.options(f"{self.connection.url}/studies", timeout=_TIMEOUTS)
            if knock.status_code in (HTTPStatus.UNAUTHORIZED, 502, 503, 504):
                knock.raise_for_status()
            on_reached()
            receipt = self._client(session).store_instances(objects)
        for failure in receipt.get("FailedSOPSequence") or ():
            raise self.not_stored(failure.get("FailureReason") or 0x0110)
        if "ReferencedSOPSequence" not in receipt:
            raise self.refused("did not confirm that it stored the results; check its URL")

    def find_studies(self, match: Mapping[str, str], fields: Sequence[str]) -> list[Dataset]:
        with self._session() as session:
            found = self._client(session).search_for_studies(
                search_filters=dict(match), fields=fields or None, limit=MAX_MATCHES
            )
            return [Dataset.from_json(study) for study in found]

    def find_series(self, study_uid: str, fields: Sequence[str]) -> list[Dataset]:
        with self._session() as session:
            found = self._client(session).search_for_series(study_uid, fields=fields)
            return [Dataset.from_json(series) for series in found]

    def retrieve(self, study_uid: str, series_uid: str, receive: Callable[[Path], None]) -> None:
        """Streamed to disk, where dicomweb-client would hold several copies of a cine loop."""
        path = f"studies/{quote(study_uid, safe='')}/series/{quote(series_uid, safe='')}"
        with self._session() as session:
            response = session.get(
                f"{self.connection.url}/{path}",
                headers={"Accept": _AS_STORED},
                stream=True,
                timeout=_TIMEOUTS,
            )
            with response:
                response.raise_for_status()
                content_type = response.headers.get("Content-Type", "")
                if not receive_parts(content_type, response.iter_content(2**20), receive):
                    raise self.unavailable("broke off in the middle of a series")

    def _client(self, session: requests.Session) -> DICOMwebClient:
        client = DICOMwebClient(
            str(self.connection.url),
            session,
            chunk_size=2**30,  # many servers refuse chunked requests
            timeout=_TIMEOUTS,
            permissive_uid=True,
        )
        client.set_http_retry_params(retry=False)  # the job does that
        return client

    @contextmanager
    def _session(self) -> Iterator[requests.Session]:
        connection = self.connection
        with requests.Session() as session:
            # Patient data goes to the listed address only: by no proxy and no redirect.
            session.trust_env = False
            session.max_redirects = 0
            session.mount("https://", _OwnTrust(tls.client_context(connection, self.settings)))
            if connection.username:
                credentials = (connection.username.encode(), (connection.secret or "").encode())
                session.auth = HTTPBasicAuth(*credentials)
            elif connection.secret:
                session.headers["Authorization"] = f"Bearer {connection.secret}"
            with self._translating():
                yield session

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except requests.HTTPError as error:
            response = cast(requests.Response, error.response)
            status = response.status_code
            is_passing = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _PASSING_STATUSES
            cause = f"answered HTTP {status} {response.reason}"
            raise (self.unavailable(cause) if is_passing else self.refused(cause)) from error
        except requests.TooManyRedirects as error:
            raise self.refused("redirects to another address; enter that one") from error
        except requests.exceptions.SSLError as error:
            raise self.unavailable(
                "has a certificate that is not trusted, or refuses ours"
            ) from error
        except (ValueError, KeyError, TypeError, SyntaxError) as error:
            raise self.refused("gave an answer that is not DICOMweb; check its URL") from error
        except requests.RequestException as error:
            raise self.unavailable(f"does not answer at {self.connection.url}") from error


class _OwnTrust(HTTPAdapter):
    """Uses our TLS context as it is. requests would add its own list of authorities."""

    def __init__(self, context: ssl.SSLContext) -> None:
        self._context = context
        super().__init__()

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        host, _ = super().build_connection_pool_key_attributes(*arguments, **options)
        return host, {"ssl_context": self._context, "cert_reqs": "CERT_REQUIRED"}

    def cert_verify(self, *arguments: Any, **options: Any) -> None:
        """The context does it."""
