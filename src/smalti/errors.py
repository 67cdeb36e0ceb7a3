"""Every error that Smalti raises on purpose. Each message names the cause, and the fix if there is one."""

import errno
from typing import Literal

Status = Literal[
    "success",
    "waiting_for_approval",
    "calls_returned",
    "max_steps",
    "repeating",
    "unreadable_replies",
    "answer_cut_off",
    "invalid_output",
    "steps_failed",
    "context_overflow",
    "model_error",
    "storage_error",
    "interrupted",
    "internal_error",
]
"""How a run ends."""


class SmaltiError(Exception):
    """The base of all of Smalti's errors."""


class UsageError(SmaltiError, ValueError):
    """The caller asked for something that makes no sense, such as an empty prompt."""


class StorageError(SmaltiError):
    """Smalti's own files could not be read or written."""

    @classmethod
    def writing(cls, what: object, error: OSError) -> "StorageError":
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        fix = "The disk is full: free some space" if full else "Make that folder writable"
        return cls(
            f"Cannot write {what}: {error.strerror or error}. {fix}, or set SMALTI_HOME to another folder."
        )


class NoteError(SmaltiError):
    """A note of the memory is missing or damaged. `reason` names which."""

    def __init__(self, message: str, reason: str = "MemoryNotFound") -> None:
        super().__init__(message)
        self.reason = reason


class NoteChanged(NoteError):
    """The note is no longer the version that a change was made from, so nothing was changed."""

    def __init__(self, message: str = "The note was changed meanwhile, so nothing was done.") -> None:
        super().__init__(message, "Conflict")


class ModelError(SmaltiError):
    """The model could not be had, or did not reply."""


class ContextOverflow(ModelError):
    """The conversation no longer fits the model's window. `window` is its size, where the server says it."""

    def __init__(self, message: str, window: int | None = None) -> None:
        super().__init__(message)
        self.window = window


class StreamBroken(ModelError):
    """The reply stopped part way. Asking again may work."""


class UnreadableReply(SmaltiError):
    """The model tried to call a tool, but the call is cut off, malformed or names no tool on offer.

    The message is written for the model. `tool_name` is the tool that it meant, where that is known.
    """

    status: Status = "unreadable_replies"
    most_tries: int = 3
    """After this many rejected replies in a row, the run ends with `status`."""

    def __init__(self, message: str, *, tool_name: str | None = None, cut_off: bool = False) -> None:
        super().__init__(message)
        self.tool_name = tool_name
        self.cut_off = cut_off


class UnusableAnswer(UnreadableReply):
    """The model answered, but not in a way that can stand."""

    def __init__(self, message: str, status: Status, most_tries: int = UnreadableReply.most_tries) -> None:
        super().__init__(message)
        self.status, self.most_tries = status, most_tries


class AnswerCutOff(UnusableAnswer):
    """The answer reached the limit on a reply's length. `text` is as much as was written."""

    def __init__(self, text: str) -> None:
        advice = "Your answer was cut off at the length limit. Give it again, much shorter."
        super().__init__(advice, "answer_cut_off", most_tries=2)
        self.text = text


class ToolError(SmaltiError):
    """A tool's failure, with the code that its result carries."""

    code = "EXECUTION_ERROR"


class InvalidArgument(ToolError, ValueError):
    """The call names no tool, or has a missing or wrong argument."""

    code = "INVALID_ARGUMENT"


class UnsupportedFormat(ToolError, ValueError):
    """The tool does not handle that type of file."""

    code = "UNSUPPORTED_FORMAT"


class PathEscape(ToolError, ValueError):
    """The path leads out of the workspace."""

    code = "PATH_ESCAPE"


class NotAllowed(ToolError):
    """The user or a guard refused the call."""

    code = "PERMISSION_DENIED"


class OutcomeUnknown(ToolError):
    """The call was cut off, and may or may not have taken effect."""

    code = "OUTCOME_UNKNOWN"


class CallAbandoned(TimeoutError):
    """A call that changes things ran out of time. Its thread cannot be stopped, only left behind."""


class StopRun(SmaltiError):
    """Raised by an extension or a tool, it ends the run with this status and whatever answer there is."""

    def __init__(self, status: Status, message: str, answer: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.answer = answer


class ApprovalNeeded(StopRun):
    """A call needs the user's decision, and there is no one to ask."""

    def __init__(self, message: str) -> None:
        super().__init__("waiting_for_approval", message)


def unknown_tool_message(name: str, valid_names: list[str]) -> str:
    return f"There is no tool named {name!r}. The tools are: {', '.join(valid_names) or '(none)'}."


class NoText(UnsupportedFormat):
    """A blank page, or a photo of something else."""
