"""Every error that Smalti raises on purpose. Each message names the cause, and the fix if there is one."""

import errno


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


class ModelError(SmaltiError):
    """The model could not be had, or did not reply."""


class ContextOverflow(ModelError):
    """The conversation no longer fits the model's window."""


class StreamBroken(ModelError):
    """The reply stopped part way. Asking again may work."""


class UnreadableReply(SmaltiError):
    """The model tried to call a tool, but the call is cut off, malformed or names no tool on offer.

    The message is written for the model. `tool_name` is the tool that it meant, where that is known.
    """

    def __init__(self, message: str, *, tool_name: str | None = None, cut_off: bool = False) -> None:
        super().__init__(message)
        self.tool_name = tool_name
        self.cut_off = cut_off


class ToolError(SmaltiError):
    """A tool's failure, with the code that its result carries."""

    code = "EXECUTION_ERROR"


class InvalidArgument(ToolError, ValueError):
    code = "INVALID_ARGUMENT"


class UnsupportedFormat(ToolError, ValueError):
    code = "UNSUPPORTED_FORMAT"


class PathEscape(ToolError, ValueError):
    code = "PATH_ESCAPE"


class NotAllowed(ToolError):
    code = "PERMISSION_DENIED"


class ApprovalNeeded(SmaltiError):
    """A call needs the user's decision, and there is no one to ask. The run stops there."""


def unknown_tool_message(name: str, valid_names: list[str]) -> str:
    return f"There is no tool named {name!r}. The tools are: {', '.join(valid_names) or '(none)'}."
