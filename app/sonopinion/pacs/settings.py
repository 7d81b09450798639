"""The service's own DICOM identity, from SONOPINION_DICOM_* environment variables."""

from typing import Self

from pydantic import Field, FilePath, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from sonopinion.errors import InvalidInputError
from sonopinion.pacs.forms import AeTitle, ConnectionForm

_PREFIX = "SONOPINION_DICOM_"


class DicomSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_ignore_empty=True, frozen=True, str_strip_whitespace=True
    )

    ae_title: AeTitle = "SONOPINION"
    host: str | None = None
    """Where to listen; by default, where the web service does."""
    port: int = Field(default=11112, ge=1, le=65535)
    tls_certificate: FilePath | None = None
    tls_key: FilePath | None = None
    connections: list[ConnectionForm] = []

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except SettingsError:
            raise InvalidInputError(f"{_PREFIX}CONNECTIONS must be a JSON list") from None
        except ValidationError as error:
            fault = error.errors()[0]
            name = ".".join(map(str, fault["loc"])).upper() or "TLS_KEY"
            raise InvalidInputError(f"{_PREFIX}{name}: {fault['msg']}") from None

    @model_validator(mode="after")
    def _tls_is_whole(self) -> Self:
        if (self.tls_certificate is None) != (self.tls_key is None):
            raise ValueError("a TLS certificate and its key go together")
        return self
