"""What every request passes first: its host, its origin, the token and its size."""

import ipaddress
import re
from collections.abc import Collection

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from smalti.errors import UsageError
from smalti.files.limits import MIB
from smalti.system.loopback import LOOPBACK_HOSTS
from smalti.web.access import Access
from smalti.web.failures import Forbidden, HttpError, SignInNeeded, TooLarge, error_response
from smalti.web.limits import MAX_BODY_BYTES, MAX_UPLOAD_BYTES

EVERY_ADDRESS = ("0.0.0.0", "::")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::([0-9]{1,5}))?", re.ASCII)
_OPEN_PATHS = ("/", "/signed-in")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def checked_origin(given: str) -> str:
    """As a browser writes it."""
    found = re.fullmatch(r"([a-z][a-z0-9+.-]*)://([a-z0-9_.:\[\]-]+)/?", given.strip().lower())
    if not found:
        raise UsageError(
            f"{given!r} is not an origin. One looks like http://localhost:3000, with no path or `*`."
        )
    return f"{found[1]}://{found[2]}".removesuffix({"http": ":80", "https": ":443"}.get(found[1], ""))


class Guard:
    def __init__(
        self, app: ASGIApp, access: Access, hosts: Collection[str], origins: Collection[str] = ()
    ) -> None:
        self._app, self._access, self._origins = app, access, origins
        self._hosts = {*LOOPBACK_HOSTS, *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        is_static = scope["path"].startswith("/static/")
        is_upload = (scope["method"], scope["path"]) == ("POST", "/api/files")
        most, received = MAX_UPLOAD_BYTES if is_upload else MAX_BODY_BYTES, 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            _check_size(received := received + len(message.get("body", b"")), most)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = "no-cache" if is_static else "no-store"
                MutableHeaders(scope=message).update(_HEADERS | {"Cache-Control": caching})
            await send(message)

        try:
            request = HTTPConnection(scope)
            self._check_sender(request)
            if not (is_static or scope["path"] in _OPEN_PATHS or self._access.admits(request)):
                raise SignInNeeded("Send the server's token, as `Authorization: Bearer TOKEN`.")
            _check_size(int(request.headers.get("content-length", 0)), most)
        except HttpError as error:
            await error_response(error)(scope, receive, send_with_headers)
        else:
            await self._app(scope, receive_within_limit, send_with_headers)

    def _check_sender(self, request: HTTPConnection) -> None:
        """A page elsewhere can have a browser send requests here, also under a name of its own."""
        host = request.headers.get("host", "").lower()
        found = _HOST.fullmatch(host)
        if not found or int(found[3] or 0) > 65535 or not self._is_ours(found[1] or found[2]):
            raise Forbidden("This server does not answer to that host name. --allow-host adds one.")
        origin = request.headers.get("origin", f"http://{host}").lower()
        if origin in (f"http://{host}", f"https://{host}"):
            return
        if origin not in self._origins:
            raise Forbidden("Pages from another origin may not use this server. --allow-origin adds one.")
        if (
            not request.headers.get("authorization", "").lower().startswith("bearer ")
        ):  # the cookie is ours alone
            raise SignInNeeded(
                "A page from another origin must send the token, as `Authorization: Bearer TOKEN`."
            )

    def _is_ours(self, name: str) -> bool:
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return name in self._hosts
        return not self._hosts.isdisjoint([name, *EVERY_ADDRESS])


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise TooLarge(f"The body is over the limit of {most // MIB} MiB.")
