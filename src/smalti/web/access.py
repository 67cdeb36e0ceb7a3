"""The token, and the cookie that stands for it in a browser."""

import hmac
import os
import secrets
from pathlib import Path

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
    """Each sign-in has a cookie of its own, which holds for as long as a file of its name exists."""

    def __init__(self, token: str) -> None:
        self._token, self._folder = token, settings.home() / "web" / "sign-ins"

    def is_token(self, given: str) -> bool:
        return _same(given.strip(), self._token)

    def admits(self, request: HTTPConnection) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.is_token(given)
        return self._file_for(request.cookies.get(_cookie_name(request), "")).exists()

    def sign_in(self, request: HTTPConnection, response: Response) -> Response:
        cookie = secrets.token_hex(32)
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file_for(cookie).touch()
            self._end_sign_in(request)
        except OSError as error:
            raise StorageError.writing(self._folder, error) from error
        secure = request.url.scheme == "https"
        response.set_cookie(
            _cookie_name(request), cookie, _COOKIE_SECONDS, secure=secure, httponly=True, samesite="strict"
        )
        return response

    def sign_out(self, request: HTTPConnection, response: Response) -> None:
        self._end_sign_in(request)
        response.delete_cookie(_cookie_name(request))

    def _end_sign_in(self, request: HTTPConnection) -> None:
        self._file_for(request.cookies.get(_cookie_name(request), "")).unlink(missing_ok=True)

    def _file_for(self, cookie: str) -> Path:
        """The name depends on the token, so a new token ends every sign-in."""
        return (
            self._folder
            / hmac.new(self._token.encode(), cookie.encode(errors="replace"), "sha256").hexdigest()
        )


def _cookie_name(request: HTTPConnection) -> str:
    """Browsers share cookies among a host's ports, and two servers must not sign each other out."""
    return f"smalti_{request.url.port or 'session'}"


def _same(given: str, right: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), right.encode())
