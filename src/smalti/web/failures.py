"""Every error goes out in OpenAI's shape, with the status that fits its kind."""

from typing import Any

from pydantic import BaseModel
from starlette.responses import JSONResponse

from smalti.errors import ModelError, NoteChanged, NoteError, PathEscape, SmaltiError, StorageError
from smalti.messages import to_json


class HttpError(SmaltiError):
    status, code = 400, "invalid_request"


class SignInNeeded(HttpError):
    status, code = 401, "invalid_api_key"


class Forbidden(HttpError):
    status, code = 403, "forbidden"


class NotFound(HttpError):
    status, code = 404, "not_found"


class Conflict(HttpError):
    status, code = 409, "conflict"


class TooLarge(HttpError):
    status, code = 413, "request_too_large"


class TooLong(HttpError):
    status, code = 400, "context_length_exceeded"


class Busy(HttpError):
    status, code = 429, "rate_limit_exceeded"


class NoAnswer(HttpError):
    status, code = 502, "model_error"


class Unavailable(HttpError):
    status, code = 503, "unavailable"


class _Described(BaseModel):
    message: str
    type: str
    param: str | None
    code: str


class ErrorBody(BaseModel):
    error: _Described


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return to_json(content).encode()  # a file's name may hold a lone surrogate


_ANSWERED_AS: dict[type[Exception], type[HttpError]] = {
    PathEscape: Forbidden,
    PermissionError: Forbidden,
    FileNotFoundError: NotFound,
    NoteChanged: Conflict,
    NoteError: NotFound,
    ModelError: NoAnswer,
    StorageError: Unavailable,
}
# OpenAI's clients send a failed request twice more, and each run might change files again.
_FINAL = {"X-Should-Retry": "false"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}, 502: _FINAL, 503: _FINAL}


def as_http_error(error: Exception) -> HttpError:
    if isinstance(error, HttpError):
        return error
    kind = next((kind for cause, kind in _ANSWERED_AS.items() if isinstance(error, cause)), HttpError)
    return kind(getattr(error, "strerror", None) or str(error))


def error_body(error: HttpError, param: str | None = None) -> dict[str, Any]:
    kind = "server_error" if error.status >= 500 else "invalid_request_error"
    return {"error": {"message": str(error), "type": kind, "param": param, "code": error.code}}


def error_response(error: Exception, param: str | None = None) -> Json:
    error = as_http_error(error)
    return Json(error_body(error, param), error.status, _HEADERS.get(error.status))
