"""What a server's error means. The body decides before the status, since servers disagree on statuses."""

import json
import re
import time
from email.utils import parsedate_to_datetime

import httpx

from smalti.errors import ContextOverflow, ModelError, SmaltiError, UnreadableReply

_OVERFLOW = re.compile(
    r"exceed_context_size|exceeds the available context|maximum context length|context_length_exceeded"
    r"|context size has been exceeded|trying to keep the first|cannot truncate prompt|no user query found"
    r"|exceeds the context length|longer than the (model's )?context length|context length is only"
    r"|longer than the maximum model length|greater than the context length"
    r"|exceeds the maximum allowed length",
    re.IGNORECASE,
)
_WINDOW = re.compile(
    r"(?:n_ctx\W{1,4}|(?:context|model|allowed) (?:length|size)(?: is| of)?(?: only)? \(?)(\d{3,8})"
)
_UNPARSED_CALL = re.compile(
    r"failed to parse (tool call|input)|output that does not match the expected"  # llama.cpp
    # Ollama passes on the words of each family's parser.
    r"|error parsing tool call|failed to parse (JSON|XML):|XML syntax error|expected element type"
    r"|empty function name|invalid tool call arguments",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(r"not support tools|enable-auto-tool-choice|requires --jinja", re.IGNORECASE)
NO_MEDIA = re.compile(r"image|audio|multimodal|\bvision|mmproj|content.{0,20} string", re.IGNORECASE)
_LASTING = re.compile(r"jinja|chat.template|insufficient_quota|(image|audio) input|multimodal", re.IGNORECASE)
_NOT_PULLED = re.compile(r"""model \\?["']([^"'\\]+)\\?["'] not found""")
_NO_TEMPLATE = re.compile(
    r"must provide a chat template|chat_template is not set|no chat template", re.IGNORECASE
)
_NO_MEMORY = re.compile(
    r"more system memory|too large for system memory|out of memory|insufficient system resources"
    r"|(unable|failed) to allocate",
    re.IGNORECASE,
)
ONLY_THOUGHT = (
    "The model used up its reply on thinking, which the server did not turn off. Turn it off in the server's "
    "own settings, or choose a model that does not think. SMALTI_REPLY_TOKENS gives it more room."
)


class Refused(ModelError):
    """An error that the same request would meet again."""

    def __init__(self, message: str, body: str) -> None:
        super().__init__(message)
        self.body = body


class Unavailable(ModelError):
    """An error that may pass."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def interpret(server: str, status: int, body: str, headers: httpx.Headers, wider: str = "") -> SmaltiError:
    """`wider` says how this server's window is set."""
    said = _message_in(body)
    if _OVERFLOW.search(body):
        window = _WINDOW.search(body)
        return ContextOverflow(
            f"The conversation does not fit the model's window ({said}). "
            f"Send less text, or give the model a larger window{wider and f': {wider}'}.",
            int(window[1]) if window else None,
        )
    if _UNPARSED_CALL.search(body):
        return UnreadableReply("Your tool call was not well formed, so nothing ran. Write it again.")
    answered = f"{server} answered {status} ({said})."
    if _NO_TOOLS.search(body):
        return Refused(f"{answered} Use --calling prompted.", body)
    if _NO_MEMORY.search(body):
        return ModelError(
            f"{answered} The model does not fit in memory. Close other programs, choose a smaller model, "
            "or give it a smaller window."
        )
    if _NO_TEMPLATE.search(body):
        return ModelError(
            f"{answered} Choose an instruct model, or start the server with --chat-template FILE."
        )
    if status == 404 and (missing := _NOT_PULLED.search(body)):
        return ModelError(
            f"{answered} `ollama pull {missing[1]}` gets it, and `ollama list` shows those it has."
        )
    if status in (401, 403):
        return ModelError(f"{answered} The API key is missing or was refused: set SMALTI_API_KEY.")
    if status == 404 or 300 <= status < 400:
        return ModelError(f"{answered} Check the model's name, and the base URL, which usually ends in /v1.")
    if headers.get("x-should-retry") == "false":  # as from `smalti serve`, whose run may have changed files
        return Refused(answered, body)
    if (status in (408, 409, 429) or status >= 500) and not _LASTING.search(body):
        return Unavailable(f"{answered} Try again later, or see the server's log.", _retry_after(headers))
    return Refused(answered, body)


def _message_in(body: str) -> str:
    try:
        error = json.loads(body)
    except ValueError:
        error = body
    for key in ("error", "message", "detail"):
        if isinstance(error, dict) and error.get(key):
            error = error[key]
    return " ".join(str(error).split())[:300] or "no reason given"


def _retry_after(headers: httpx.Headers) -> float | None:
    """The header holds either seconds or a date."""
    value = headers.get("retry-after", "")
    try:
        if re.fullmatch(r"[\d.]+", value):
            return float(value)
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    except ValueError:
        return None
