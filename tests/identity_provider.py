"""An OpenID Connect provider that checks its client as a real one does, and logs in anyone."""

import base64
import hashlib
import secrets
import time
from typing import Annotated
from urllib.parse import urlencode

from fastapi import FastAPI, Form, Header, Request
from fastapi.responses import JSONResponse, RedirectResponse
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

CLIENT_ID, CLIENT_SECRET = "sonopinion", "the-client-secret"


def new_key():
    return RSAKey.generate_key(2048, {"kid": "one"})


class IdentityProvider:
    """Set `claims` to choose the person or to spoil the ID token, and `key` to sign it wrongly."""

    def __init__(self):
        self.published = self.key = new_key()
        self.claims = {}
        self.grants = {}
        self.app = FastAPI()
        self.app.get("/.well-known/openid-configuration")(self._configuration)
        self.app.get("/keys")(lambda: KeySet([self.published]).as_dict(private=False))
        self.app.get("/authorize")(self._authorize)
        self.app.get("/userinfo")(lambda: {"sub": self.claims.get("sub", "u-1"), "name": "J. Roe"})
        self.app.post("/token")(self._token)

    def _configuration(self, request: Request):
        issuer = _issuer(request)
        return {
            "issuer": issuer,
            "authorization_endpoint": f"{issuer}/authorize",
            "token_endpoint": f"{issuer}/token",
            "userinfo_endpoint": f"{issuer}/userinfo",
            "jwks_uri": f"{issuer}/keys",
            "id_token_signing_alg_values_supported": ["RS256"],
        }

    def _authorize(self, request: Request):
        asked, code = request.query_params, secrets.token_hex()
        self.grants[code] = asked
        answer = urlencode({"code": code, "state": asked["state"]})
        return RedirectResponse(f"{asked['redirect_uri']}?{answer}", 302)

    def _token(
        self,
        request: Request,
        authorization: Annotated[str, Header()],
        code: Annotated[str, Form()],
        code_verifier: Annotated[str, Form()],
        redirect_uri: Annotated[str, Form()],
    ):
        asked = self.grants.pop(code, {})
        challenge = base64.urlsafe_b64encode(hashlib.sha256(code_verifier.encode()).digest())
        if (
            base64.b64decode(authorization.split()[1]).decode() != f"{CLIENT_ID}:{CLIENT_SECRET}"
            or asked.get("code_challenge") != challenge.decode().rstrip("=")
            or asked["redirect_uri"] != redirect_uri
        ):
            return JSONResponse({"error": "invalid_grant"}, 400)
        issued = int(time.time())
        claims = {"iss": _issuer(request), "aud": CLIENT_ID, "iat": issued, "exp": issued + 300}
        claims |= {"sub": "u-1", "nonce": asked["nonce"], **self.claims}
        id_token = jwt.encode({"alg": "RS256", "kid": "one"}, claims, self.key)
        return {"access_token": "unused", "token_type": "Bearer", "id_token": id_token}


def _issuer(request):
    return str(request.base_url).rstrip("/")
