"""Listens, prints the link, and on a stop leaves every run fit to be resumed."""

import contextlib
import logging
import socket
import sys
import threading
from collections import deque
from collections.abc import Collection
from urllib.parse import quote

import uvicorn

from smalti.agent.journal.index import drop_removed_runs, indexed_runs
from smalti.agent.journal.storage import run_cursors
from smalti.errors import SmaltiError
from smalti.web.access import server_token
from smalti.web.app import create_app
from smalti.web.guard import EVERY_ADDRESS
from smalti.web.limits import MAX_RUNS_AT_ONCE
from smalti.web.site import Site

log = logging.getLogger(__name__)

_FILES_OF_A_RUN = 16


def serve(
    site: Site,
    host: str,
    port: int,
    other_hosts: Collection[str] = (),
    *,
    new_token: bool = False,
    origins: Collection[str] = (),
) -> None:
    """Until Ctrl-C. Port 0 is any that is free."""
    listening = _listen(host, port)
    token = server_token(renew=new_token)
    app = create_app(site, token, [host, *other_hosts], origins)
    address = listening.getsockname()
    if not (address[0].startswith("127.") or address[0] == "::1"):
        log.warning(
            "Other machines can reach this server, and the token travels unencrypted. Put TLS in front."
        )
    shown = (
        "127.0.0.1"
        if host == "0.0.0.0"
        else "[::1]"
        if host in EVERY_ADDRESS
        else f"[{host}]"
        if ":" in host
        else host
    )

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            link = f"http://{shown}:{address[1]}/?token={quote(token, safe='')}"
            print(
                f"Smalti serves {site.workspace.root}. This link signs you in:\n{link}",
                file=sys.__stdout__,
                flush=True,
            )

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            await app.state.service.runs.close()  # first, or their streams would hold the server open
            await super().shutdown(sockets)

    threading.Thread(target=_index_runs, daemon=True).start()
    _allow_open_files(MAX_RUNS_AT_ONCE * _FILES_OF_A_RUN)
    # No access log, which would hold the token of the link.
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    with listening, contextlib.suppress(KeyboardInterrupt):
        Server(config).run([listening])


def _index_runs() -> None:
    """So that the first search need not wait for it."""
    deque(indexed_runs(list(run_cursors())), maxlen=0)
    drop_removed_runs()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (")[0]
        raise SmaltiError(
            f"Cannot listen on {host} port {port}: {cause}. Choose another --port or --host."
        ) from error


def _allow_open_files(wanted: int) -> None:
    """The usual limit, 256 on macOS and 1024 on Linux, is too low for so many runs."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))
