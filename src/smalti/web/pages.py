"""The page itself, and signing in to it."""

from pathlib import Path
from urllib.parse import parse_qs

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from smalti.web.service import Served, Service

STATIC = Path(__file__).parent / "static"

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
def page(request: Request, service: Served, token: str | None = None) -> Response:
    if token is not None:
        return _sign_in(request, service, token)
    return HTMLResponse(
        (STATIC / ("index.html" if service.access.admits(request) else "sign-in.html")).read_bytes()
    )


@router.get("/signed-in")
def is_signed_in(request: Request, service: Served) -> bool:
    """For the sign-in page: a browser that came by a link from another site held its cookie back."""
    return service.access.admits(request)


@router.post("/")
async def sign_in_by_form(request: Request, service: Served) -> Response:
    typed = parse_qs((await request.body())[:10_000].decode(errors="replace")).get("token", [""])[0]
    link = parse_qs(typed.strip().partition("?")[2])  # people paste the whole link
    return _sign_in(request, service, typed if service.access.is_token(typed) else link.get("token", [""])[0])


def _sign_in(request: Request, service: Service, token: str) -> Response:
    """Either way, the token leaves the address bar."""
    if service.access.is_token(token):
        return service.access.sign_in(request, RedirectResponse("/", 303))
    return RedirectResponse("/?refused", 303)
