"""What an administrator may enter for a connection and for receiving."""

import ipaddress
import re
import ssl
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from sonopinion.pacs.tables import Protocol, When


def _is_pem(text: str) -> str:
    try:
        ssl.create_default_context(cadata=text)
    except (ssl.SSLError, TypeError, ValueError):
        raise ValueError("must be one or more certificates in PEM form") from None
    return text


def _is_host(host: str) -> str:
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*", host):
        try:
            ipaddress.IPv6Address(host)
        except ValueError:
            raise ValueError("must be a host name or an IP address, without a port") from None
    return host


def _is_web_address(url: str) -> str:
    parts = urlsplit(url)
    if not re.fullmatch(r"https?://[!-~]+", url) or not parts.hostname or parts.port == 0:
        raise ValueError("must begin with http:// or https:// and name a host")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("must not hold a user name, a password or a query")
    return url.rstrip("/")


_ONE_LINE = r"^[^\x00-\x1f]*$"

Name = Annotated[str, Field(min_length=1, max_length=64, pattern=_ONE_LINE)]
AeTitle = Annotated[str, Field(min_length=1, max_length=16, pattern=r"^[ -\[\]-~]+$")]
Host = Annotated[str, Field(max_length=253), AfterValidator(_is_host)]
Certificates = Annotated[str, Field(min_length=1, max_length=100_000), AfterValidator(_is_pem)]
WebAddress = Annotated[str, Field(max_length=2000), AfterValidator(_is_web_address)]


class _Form(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class ConnectionFields(_Form):
    name: Name
    protocol: Protocol = Field(description="`dimse` is classic DICOM networking.")
    ae_title: AeTitle | None = None
    host: Host | None = None
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    url: WebAddress | None = None
    username: Name | None = None
    tls: bool = False
    ca_certificate: Certificates | None = None
    may_send: bool = Field(default=False, description="It may send us images by C-STORE.")
    may_query: bool = Field(default=False, description="Users may pull studies from it.")
    results: When = Field(default="never", description="When results are sent to it.")


class ConnectionForm(ConnectionFields):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "name": "PACS",
                    "protocol": "dimse",
                    "ae_title": "ARCHIVE",
                    "host": "127.0.0.1",
                    "port": 4242,
                    "may_send": True,
                    "may_query": True,
                    "results": "signed",
                }
            ]
        }
    )

    secret: Annotated[str, Field(max_length=8000, pattern=_ONE_LINE)] | None = Field(
        default=None,
        description="A password, or without `username` a bearer token. Left out, the stored one "
        "is kept as long as the URL stays the same. An empty one removes it.",
    )

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.protocol == "dimse":
            self._check_dimse()
        else:
            self._check_dicomweb()
        if self.ca_certificate and not self.tls:
            raise ValueError("a CA certificate is used only with TLS")
        return self

    def _check_dimse(self) -> None:
        if not (self.ae_title and self.host):
            raise ValueError("a DICOM connection needs an AE title and a host")
        if self.port is None and (self.may_query or self.results != "never"):
            raise ValueError("a port is needed to query it or to send it results")
        if self.may_query and not self.may_send:
            raise ValueError("a PACS hands over pulled studies by sending them, so let it send")
        if self.url or self.username or self.secret:
            raise ValueError("a URL, user name and secret are for DICOMweb only")

    def _check_dicomweb(self) -> None:
        if self.url is None:
            raise ValueError("a DICOMweb connection needs a URL")
        if self.ae_title or self.host or self.port or self.may_send:
            raise ValueError("an AE title, host, port and leave to send are not for DICOMweb")
        if self.tls and not self.url.startswith("https:"):
            raise ValueError("for TLS, the URL must begin with https://")
        self.tls = self.url.startswith("https:")


class ReceivingRules(_Form):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"labels": ["lesion"], "quiet_seconds": 30}]}
    )

    labels: list[Name] = Field(
        default=["lesion"],
        max_length=20,
        description="A closed shape is a lesion's box if its label begins with one of these words.",
    )
    quiet_seconds: float = Field(
        default=30,
        ge=0,
        le=3600,
        description="How long after a study's last object its boxes are scored.",
    )
