"""The authorisation-code flow with PKCE. No replica keeps anything between its two steps."""

import hmac
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client
from joserfc.errors import JoseError

from sonopinion.accounts.secret import hashed
from sonopinion.errors import UnauthenticatedError, UnavailableError
from sonopinion.settings import Settings

_TIMEOUT_SECONDS = 10
_LONGEST_CLAIM = 255


@dataclass(frozen=True, slots=True)
class Identity:
    subject: str
    """With its issuer, so that another provider's user of the same number is another person."""
    name: str
    email: str


class _Client(OAuth2Mixin[httpx2.Response], OpenIDMixin, BaseApp[httpx2.Response]):
    client_cls = OAuth2Client


class Provider:
    """Both steps take one secret, which only the browser that is logging in holds."""

    def __init__(self, settings: Settings) -> None:
        self._issuer = str(settings.oidc_issuer)
        self._prompt = {"prompt": "login"} if settings.oidc_ask_again else {}
        secret = settings.oidc_client_secret
        self._client = _Client(
            FrameworkIntegration("oidc"),
            client_id=settings.oidc_client_id,
            client_secret=secret.get_secret_value() if secret else None,
            server_metadata_url=f"{self._issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": "openid profile email",
                "code_challenge_method": "S256",
                "timeout": _TIMEOUT_SECONDS,
            },
        )

    def login_url(self, secret: str, callback: str) -> str:
        with _translating_faults():
            request = self._client.create_authorization_url(
                callback,
                state=_derived(secret, "state"),
                nonce=_derived(secret, "nonce"),
                code_verifier=_derived(secret, "verifier"),
                **self._prompt,
            )
        return str(request["url"])

    def identify(self, secret: str, callback: str, *, state: str, code: str) -> Identity:
        if not secret or not hmac.compare_digest(
            state.encode(), _derived(secret, "state").encode()
        ):
            raise UnauthenticatedError(
                "this login wasn't started in this browser, or took too long"
            )
        with _translating_faults():
            token = self._client.fetch_access_token(
                callback, code=code, code_verifier=_derived(secret, "verifier")
            )
            claims = self._client.parse_id_token(token, nonce=_derived(secret, "nonce"))
        subject = claims.get("sub") if claims else None
        if claims is None or not subject or _text(subject) != subject:
            raise UnauthenticatedError("the provider didn't say who you are")
        profile = claims if "name" in claims else self._profile(token | {"userinfo": claims})
        return Identity(
            subject=f"{claims['iss']} {subject}",
            name=_text(profile.get("name") or profile.get("preferred_username") or ""),
            email=_text(profile.get("email") or ""),
        )

    def _profile(self, token: dict[str, Any]) -> Mapping[str, Any]:
        """A provider may leave the name out of the ID token, and give it only when asked."""
        if "userinfo_endpoint" not in self._client.server_metadata:
            return dict(token["userinfo"])
        with _translating_faults():
            return self._client.userinfo(token=token)


def _derived(secret: str, purpose: str) -> str:
    return hashed(f"{purpose}:{secret}")


def _text(claim: object) -> str:
    return "".join(filter(str.isprintable, str(claim)))[:_LONGEST_CLAIM]


@contextmanager
def _translating_faults() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        raise UnauthenticatedError(f"the provider's answer was refused: {error}") from error
    except (httpx2.HTTPError, ValueError) as error:
        raise UnavailableError(
            "the provider can't be reached, or doesn't answer as OpenID Connect"
        ) from error
