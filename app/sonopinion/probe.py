"""The container's health check: `python -m sonopinion.probe` succeeds if the server is ready."""

import sys

import httpx

from sonopinion.settings import Settings


def is_ready(settings: Settings) -> bool:
    scheme = "https" if settings.tls_certificate else "http"
    url = f"{scheme}://127.0.0.1:{settings.port}/readyz"
    try:
        # The certificate names the public address, not this one, and nothing secret is sent.
        return httpx.get(url, verify=False, trust_env=False).is_success
    except httpx.TransportError:
        return False


if __name__ == "__main__":
    sys.exit(0 if is_ready(Settings.load()) else 1)
