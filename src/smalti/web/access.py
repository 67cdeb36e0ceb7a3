"""The token, and the cookie that stands for it in a browser."""

import hashlib
import hmac
import os
import secrets

from filelock import FileLock
from starlette.requests import HTTPConnection
from starlette.responses import Response

from smalti import settings
from smalti.errors import StorageError, UsageError
from smalti.files.replacing import replacing

_COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers keep one


def server_token(*, renew: bool = False) -> str:
    """`SMALTI_TOKEN`, or else a random one that is kept, so that a restart signs no one out."""
    if chosen := os.environ.get("SMALTI_TOKEN", "").strip():
        if not (chosen.isascii() and chosen.isprintable()):
            raise UsageError(
                "SMALTI_TOKEN travels in a header, so it may hold only ASCII letters, digits and signs."
            )
        return chosen
    file = settings.home() / "server-token"
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(file.with_suffix(".lock")):
            if renew or not (file.exists() and file.read_bytes().strip()):
                with replacing(file, 0o600) as draft:
                    draft.write_bytes(secrets.token_urlsafe(32).encode())
            return file.read_text(encoding="ascii", errors="ignore").strip()
    except OSError as error:
        raise StorageError.writing(file, error) from error


class Access:
    def __init__(self, token: str) -> None:
        self._token = token
        self._cookie = hmac.new(token.encode(), b"browser", hashlib.sha256).hexdigest()

    def is_token(self, given: str) -> bool:
        return _same(given.strip(), self._token)

    def admits(self, request: HTTPConnection) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.is_token(given)
        return _same(request.cookies.get(_cookie_name(request), ""), self._cookie)

    def sign_in(self, request: HTTPConnection, response: Response) -> Response:
        response.set_cookie(
            _cookie_name(request),
            self._cookie,
            _COOKIE_SECONDS,
            secure=request.url.scheme == "https",
            httponly=True,
            samesite="strict",
        )
        return response

    def sign_out(self, request: HTTPConnection, response: Response) -> None:
        response.delete_cookie(_cookie_name(request))


def _cookie_name(request: HTTPConnection) -> str:
    """Browsers share cookies among a host's ports, and two servers must not sign each other out."""
    return f"smalti_{request.url.port or 'session'}"


def _same(given: str, right: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), right.encode())
