"""The browser's cookies. Scripts can read neither of them."""

from fastapi import Request, Response

LOGIN = "sonopinion_login"
BROWSER = "sonopinion_browser"

_BROWSER_SECONDS = 365 * 24 * 3600


def is_https(request: Request) -> bool:
    public_url = request.app.state.service.settings.public_url
    return request.scope["scheme"] == "https" or bool(public_url and public_url.scheme == "https")


def set_login_cookie(response: Response, request: Request, secret: str) -> None:
    # Lax, so that a link from the RIS opens its case without another login.
    response.set_cookie(LOGIN, secret, httponly=True, secure=is_https(request), samesite="lax")


def clear_login_cookie(response: Response, request: Request) -> None:
    response.delete_cookie(LOGIN, httponly=True, secure=is_https(request), samesite="lax")


def set_browser_cookie(response: Response, request: Request, mark: str) -> None:
    response.set_cookie(
        BROWSER, mark, _BROWSER_SECONDS, httponly=True, secure=is_https(request), samesite="strict"
    )
