"""The one application, which holds the pages, the HTTP API and `/v1`."""

from collections.abc import Collection
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from smalti.errors import SmaltiError
from smalti.web import pages
from smalti.web.access import Access
from smalti.web.api import (
    conversations,
    evaluations,
    extractions,
    files,
    memory,
    overview,
    runs,
    tools,
    views,
)
from smalti.web.failures import ErrorBody, HttpError, Json, error_body, error_response
from smalti.web.guard import Guard, checked_origin
from smalti.web.openai import routes as openai
from smalti.web.openai.responses import routes as responses
from smalti.web.openai.responses.kept import KeptResponses
from smalti.web.problems import likeliest_problem
from smalti.web.service import Service
from smalti.web.site import Site

_API = (overview, runs, conversations, files, views, extractions, tools, memory, evaluations)
ROUTERS = (
    *(("/api", part.router) for part in _API),
    ("/v1", openai.router),
    ("/v1", responses.router),
    ("", pages.router),
)


def create_app(site: Site, token: str, hosts: Collection[str] = (), origins: Collection[str] = ()) -> FastAPI:
    """`hosts` are the names that it answers to, besides loopback's. Pages from `origins` may call it."""
    app = FastAPI(
        title="Smalti",
        version=version("smalti"),
        docs_url=None,  # those pages load scripts from other hosts
        redoc_url=None,
        default_response_class=Json,
        generate_unique_id_function=lambda route: route.name,
        responses={
            status: {"model": ErrorBody, "description": "What went wrong"} for status in ("4XX", "5XX")
        },
    )
    service = app.state.service = Service(site, Access(token))
    app.state.responses = KeptResponses()
    origins = list(map(checked_origin, origins))
    app.add_middleware(Guard, access=service.access, hosts=hosts, origins=origins)
    if origins:
        app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"])
    described_token = [Depends(HTTPBearer(auto_error=False))]  # the guard is what checks it
    for prefix, router in ROUTERS:
        app.include_router(router, prefix=prefix, dependencies=described_token if prefix else [])
    app.mount("/static", StaticFiles(directory=pages.STATIC))
    for kind in (SmaltiError, OSError, ClientDisconnect, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _answer)
    return app


async def _answer(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        if error.errors()[0]["type"] == "json_invalid" or isinstance(error.body, bytes):
            return error_response(HttpError("The body should be JSON, sent as application/json."))
        place, problem = likeliest_problem(error.errors(), error.body)
        return error_response(HttpError(f"{place}: {problem}."), place)
    if isinstance(error, HTTPException):
        if isinstance(error.__cause__, HttpError):  # FastAPI wraps what is raised while it reads a body
            return error_response(error.__cause__)
        is_unserved = error.status_code == 404 and request.url.path.startswith("/v1/")
        hint = " Under /v1, Smalti serves chat/completions, responses and models." * is_unserved
        return Json(error_body(HttpError(f"{error.detail}.{hint}")), error.status_code, error.headers)
    return error_response(error)
