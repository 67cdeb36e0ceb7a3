"""What every backend takes and returns."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, cast

from smalti.messages import Calling, Message, ToolSchema, Usage

MAX_REPLY_TOKENS = 2048
DEFAULT_WINDOW = 8192
"""Where Smalti is the one to set the window."""


class JsonForm(ABC):
    """The reply that a grammar describes, as JSON, for a server that takes a schema but no grammar."""

    @property
    @abstractmethod
    def schema(self) -> Mapping[str, Any]: ...

    def reworded(self, message: Message) -> Message:
        """A model copies the form of its earlier replies, so those must be JSON too."""
        return message

    @abstractmethod
    def as_text(self, value: Any) -> str:
        """What the grammar would have had the model write. Raises `ValueError` for another shape."""


@dataclass(frozen=True)
class Request:
    """What a backend is asked to go on from."""

    messages: Sequence[Message]
    tools: Sequence[ToolSchema] = ()
    grammar: str | None = None
    """GBNF that the reply must follow."""
    room: int | None = None
    """The most tokens that the window has left for the reply. Some servers refuse to be asked for more."""
    sampling: Mapping[str, Any] = field(default_factory=dict)
    """In place of the model's own options, by OpenAI's names, such as `temperature` and `max_tokens`."""
    is_aside: bool = False
    """True for a specialist's or a check's own prompt, which is not the conversation."""
    examples: int = 0
    """How many messages after the system prompt are worked examples, which are the same in every run."""
    json_form: JsonForm | None = None
    """Of the grammar. By default, the reply is one JSON string."""


@dataclass
class WrittenCall:
    """A call that the server itself picked out. Its arguments are unread text, and may be cut off."""

    name: str = ""
    arguments: str = ""


@dataclass
class Completion:
    """A reply as the backend gave it. `smalti.calling` works out what it means."""

    text: str = ""
    reasoning: str = ""
    calls: list[WrittenCall] = field(default_factory=list)
    cut_off: bool = False
    usage: Usage = field(default_factory=Usage)
    first_token_odds: dict[str, float] = field(default_factory=dict)
    """The probabilities of the likeliest first tokens, where they were asked for and given."""


OnText = Callable[[str], None]
"""Is given each piece of a reply as it is written."""
Complete = Callable[[Request, OnText], Awaitable[Completion]]
"""Asks a backend for one reply, and passes its text to the callback as it comes."""


BACKENDS: dict[str, type["Model"]] = {}
"""By the prefix that each gave when it was defined."""


class Model(ABC):
    """A backend. It holds no state of a run, so any number of runs may share one.

    `class Mine(Model, prefix="mine")` registers a backend, so that `"mine:NAME"` chooses it.
    """

    name: str
    calling: Calling = "native"
    """The strategy to use when the user names none."""
    live: bool = True
    """False where no real model writes the replies."""
    accepts: Collection[str] = ()
    """The kinds of `Media` that it may be sent: `image`, `audio`."""
    warning: str | None = None
    """Something that the user must hear on every run."""
    window: int | None = None
    """How many tokens the prompt and the reply may have together, where that is known without asking."""
    slots: int = 4
    """How many runs it serves well at once."""
    secrets: Collection[str] = ()
    """Keys that must never be stored."""
    provider: str = "custom"
    """The kind of backend, as traces name it."""

    def __init_subclass__(cls, prefix: str | None = None, **others: Any) -> None:
        super().__init_subclass__(**others)
        if prefix:
            BACKENDS[prefix] = cls

    @classmethod
    def from_name(cls, name: str, base_url: str | None = None) -> "Model":
        """The model for what follows the prefix. By default, the class is called with that name."""
        return cast(Callable[[str], Model], cls)(name)

    @property
    def identity(self) -> str:
        """What tells it from another model of the same name."""
        return self.name

    async def find_calling(self, wanted: Calling | None = None) -> Calling:
        """The strategy for a run that is about to start. A backend may first have to ask its server."""
        return wanted or self.calling

    async def find_window(self) -> int | None:
        """The window, asked of the backend. A run asks once, and only when its conversation grows."""
        return self.window

    @abstractmethod
    def connect(self) -> AbstractAsyncContextManager[Complete]:
        """Open a connection for one run, and give the function that asks for a reply."""
