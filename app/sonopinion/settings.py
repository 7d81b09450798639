"""The service's settings, each a SONOPINION_* environment variable."""

import os
from pathlib import Path
from typing import Literal, Self
from urllib.parse import quote, urlsplit

from pydantic import AnyHttpUrl, Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from sonopinion.errors import InvalidInputError

_PREFIX = "SONOPINION_"
_LOOPBACK = ("127.0.0.1", "::1", "localhost")

LONGEST_LOGIN_HOURS = 30 * 24


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("~/.local/share/sonopinion")
    database_url: SecretStr | None = None
    bundle: Path | None = None
    device: str = "auto"

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    public_url: AnyHttpUrl | None = None
    tls_certificate: Path | None = None
    tls_key: Path | None = None
    trusted_proxies: str = "127.0.0.1,::1"

    idle_minutes: float = Field(default=30, gt=0, le=7 * 24 * 60)
    login_hours: float = Field(default=12, gt=0, le=LONGEST_LOGIN_HOURS)

    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_label: str = "single sign-on"
    oidc_ask_again: bool = True

    max_upload_mb: int = Field(default=2048, ge=1)
    scoring_threads: int = Field(default=8, ge=1)
    scoring_queue: int = Field(default=56, ge=0)

    s3_bucket: str | None = None
    s3_endpoint: str | None = None
    s3_region: str = "us-east-1"
    s3_access_key: str | None = None
    s3_secret_key: SecretStr | None = None
    queue_url: SecretStr | None = None
    job_threads: int = Field(default=2, ge=1)
    job_lease_seconds: float = Field(default=30, gt=0)

    log_format: Literal["json", "text"] = "json"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @classmethod
    def load(cls, **overrides: object) -> Self:
        """Read the environment, and the files in SONOPINION_SECRETS_DIR."""
        secrets = os.environ.get(f"{_PREFIX}SECRETS_DIR") or None
        given = {name: value for name, value in overrides.items() if value is not None}
        try:
            return cls(_secrets_dir=secrets, **given)  # type: ignore[arg-type]
        except ValidationError as error:
            fault = error.errors()[0]
            names = "".join(f"{_PREFIX}{str(name).upper()}: " for name in fault["loc"][:1])
            raise InvalidInputError(names + fault["msg"].removeprefix("Value error, ")) from None

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @field_validator("oidc_issuer")
    @classmethod
    def _private(cls, issuer: str | None) -> str | None:
        address = urlsplit(issuer or "")
        on_loopback = address.scheme == "http" and address.hostname in _LOOPBACK
        if issuer and address.scheme != "https" and not on_loopback:
            raise ValueError("it must begin with https://")
        return issuer

    @model_validator(mode="after")
    def _pairs_are_whole(self) -> Self:
        for one, other in (("tls_certificate", "tls_key"), ("oidc_issuer", "oidc_client_id")):
            if (getattr(self, one) is None) != (getattr(self, other) is None):
                raise ValueError(f"{_PREFIX}{one.upper()} and {_PREFIX}{other.upper()} go together")
        return self

    @property
    def bundles_dir(self) -> Path:
        return self.data_dir / "bundles"

    @property
    def sqlite_file(self) -> Path:
        return self.data_dir / "sonopinion.db"

    @property
    def database_address(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{quote(str(self.sqlite_file))}"

    @property
    def base_url(self) -> str:
        """Where people reach the service, for the links that are printed."""
        if self.public_url:
            return str(self.public_url).rstrip("/")
        host = "127.0.0.1" if self.host in ("0.0.0.0", "::") else self.host
        scheme = "https" if self.tls_certificate else "http"
        return f"{scheme}://{f'[{host}]' if ':' in host else host}:{self.port}"
