"""A function is the only declaration of a tool: its hints, docstring and defaults say everything."""

import functools
import inspect
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints, overload

import docstring_parser
from pydantic import BaseModel, Field, PydanticUserError, ValidationError, create_model

from smalti.errors import InvalidArgument, UsageError
from smalti.messages import ToolSchema, to_json
from smalti.tools.grounding import Grounding
from smalti.tools.injection import Dependency, Supplier, supplier_for
from smalti.tools.request_facts import RequestFacts
from smalti.tools.schema import Schema, parameters_schema

Function = TypeVar("Function", bound=Callable[..., Any])
View = Callable[[dict[str, Any], str], str]
"""From a tool's output and the user's request, the text that the model reads."""

Preview = Callable[..., str | None]
"""From the tool's own arguments, what the user is asked to approve. None where a call needs none."""


@dataclass(frozen=True)
class ExampleCall:
    """One call in an `Example`, with the result that the model is shown."""

    name: str
    args: dict[str, Any]
    result: str = ""


@dataclass(frozen=True)
class Example:
    """A worked request that `guided` shows the model, provided that all of its tools are on offer."""

    request: str
    steps: Sequence[Sequence[ExampleCall]]
    answer: str | None = None
    """Without one the example ends at its last call, in half the tokens."""
    is_aside: bool = False
    """Whether it shows too little to stand in for the general examples."""
    superseded_by: str | None = None
    """Beside the tool of this name, it is left out."""


@dataclass(frozen=True)
class ToolOptions:
    read_only: bool = False
    repeatable: bool = False
    view: View | None = None
    examples: Sequence[Example] = ()
    advanced: Sequence[str] = ()
    follow_up: Sequence[str] = ()
    approval: Preview | bool = False
    cacheable: bool = False
    undoable: bool = False
    resumable: bool = False
    timeout: float | None = None
    length_parameter: str | None = None
    pinned: bool | Callable[[dict[str, Any]], bool] = False
    superseded_by: str | None = None
    wants_briefing: bool = False
    is_specialist: bool = False

    @property
    def may_run_again(self) -> bool:
        """Whether a call that was cut off can be made again without harm."""
        return self.read_only or self.resumable


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(
    *,
    read_only: bool = ...,
    repeatable: bool = ...,
    view: View | None = ...,
    examples: Sequence[Example] = ...,
    advanced: Sequence[str] = ...,
    follow_up: Sequence[str] = ...,
    approval: Preview | bool = ...,
    cacheable: bool = ...,
    undoable: bool = ...,
    resumable: bool = ...,
    timeout: float | None = ...,
    length_parameter: str | None = ...,
    pinned: bool | Callable[[dict[str, Any]], bool] = ...,
    superseded_by: str | None = ...,
    wants_briefing: bool = ...,
    is_specialist: bool = ...,
) -> Callable[[Function], Function]: ...
def tool(function: Function | None = None, /, **options: Any) -> Function | Callable[[Function], Function]:
    """Say what a signature cannot. Optional: a plain function is a tool that is assumed to change things.

    Args:
        read_only: It changes nothing, so it may run beside other such calls.
        repeatable: The same call may give a new result, as a clock or a die does.
        view: Renders the output for the model, in place of JSON.
        examples: Worked requests for the prompt.
        advanced: Optional parameters that the model is not offered, since a small one sets them at random.
        follow_up: Optional parameters that `guided` offers once the model has seen a result of this tool.
        approval: The user must allow each call. A function says which calls, and what the user is shown.
        cacheable: Its output depends only on its arguments, and on the files and folders that they name.
        undoable: It makes all its changes through `Workspace.changes`.
        resumable: It changes things, but a call that was cut off may safely be made again.
        timeout: Its own time limit in seconds, in place of the agent's.
        length_parameter: The parameter that limits its output. It is lowered to fit the window.
        pinned: Its latest result is kept when old turns are compacted. A function picks calls by their args.
        superseded_by: Beside the tool of this name, the model is not told of this one. It still runs.
        wants_briefing: Before the first step, its agent is told the date and the likely files.
        is_specialist: It returns an `Answer` to the user's own request, which then ends the run.
    """
    chosen = ToolOptions(**options)

    def mark(function: Function) -> Function:
        function.__dict__["tool_options"] = chosen
        return function

    return mark(function) if function else mark


def options_of(function: Callable[..., Any]) -> ToolOptions:
    options: ToolOptions = getattr(function, "tool_options", ToolOptions())
    return options


class Tool:
    """What Smalti reads from a function."""

    parameters: Schema
    groundings: dict[str, Grounding]
    suppliers: Mapping[str, Supplier] = {}
    """For each parameter that the model is not shown, what gives its value."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise UsageError(f"A tool must be a function, not {function!r}.")
        declared = function.func if isinstance(function, functools.partial) else function
        self.function = function
        self.name: str = getattr(declared, "__name__", type(declared).__name__)
        if not re.fullmatch(r"[^\W\d][\w-]*", self.name):
            raise UsageError(f"A tool needs a name, and {self.name} is not one. Define it with `def`.")
        self.options = options_of(declared)
        docstring = docstring_parser.parse(_docstring_of(declared))
        self.description = " ".join((docstring.description or "").split())
        bound = function.keywords if isinstance(function, functools.partial) else {}
        try:
            self.signature = inspect.signature(function)
            self.hints = get_type_hints(
                declared if inspect.isroutine(declared) else type(declared).__call__, include_extras=True
            )
            named = [
                parameter
                for parameter in self.signature.parameters.values()
                if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
                and parameter.name not in bound
            ]
            self.suppliers = {p.name: s for p in named if (s := supplier_for(p, self.hints.get(p.name)))}
            self.injected = list(self.suppliers)
            visible = [parameter for parameter in named if parameter.name not in self.injected]
            self.validator = self._build_validator(visible)
            descriptions = {entry.arg_name: entry.description or "" for entry in docstring.params}
            self.parameters = parameters_schema(self.validator, descriptions)
        except UsageError as error:
            raise UsageError(f"{self.name} cannot be a tool: {error}") from None
        except (NameError, TypeError, ValueError, PydanticUserError) as error:
            raise UsageError(
                f"{self.name} cannot be a tool: {str(error).splitlines()[0].split('. ')[0]}. "
                "Give its parameters types that JSON can hold, defined at the top level of a module."
            ) from error
        self.groundings = {p.name: found for p in visible if (found := _grounding_in(self.hints.get(p.name)))}

    @classmethod
    def of(cls, source: "ToolSource") -> "Tool":
        return source if isinstance(source, Tool) else cls(source)

    @property
    def schema(self) -> ToolSchema:
        """As the model is offered it."""
        parameters = {
            "type": "object",
            "properties": self.offered_parameters,
            "required": self.parameters["required"],
        }
        described = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": described}

    @property
    def offered_parameters(self) -> dict[str, Schema]:
        """The required ones first, and no advanced ones."""
        properties, required = self.parameters["properties"], self.parameters["required"]
        optional = [name for name in properties if name not in (*required, *self.options.advanced)]
        return {name: properties[name] for name in (*required, *optional)}

    @property
    def dependencies(self) -> list[Dependency]:
        """Its `Injected` parameters."""
        return [supplier for supplier in self.suppliers.values() if isinstance(supplier, Dependency)]

    @property
    def approval_scope(self) -> str:
        return self.name

    def validate(self, args: dict[str, Any]) -> dict[str, Any]:
        """The values for the function, with its defaults filled in."""
        return self.validated(args, self.parameters["properties"])

    def validated(self, args: dict[str, Any], properties: Collection[str]) -> dict[str, Any]:
        """`properties` are the names of the signature's own parameters, in order."""
        problems = [f"there is no parameter {name!r}" for name in args if name not in properties]
        try:
            # Strict, because repair has made every safe conversion. As JSON, so that text may be a date.
            validated = self.validator.model_validate_json(to_json(args), strict=True)
        except ValidationError as error:
            problems += [
                f"{'.'.join(map(str, entry['loc']))}: {entry['msg']}" for entry in error.errors()[:5]
            ]
        if problems:
            raise self.wrong_arguments(problems)
        return {name: value for name, (_, value) in zip(properties, validated, strict=True)}

    def wrong_arguments(self, problems: list[str]) -> InvalidArgument:
        required = self.parameters["required"]
        names = [name if name in required else f"{name} (optional)" for name in self.offered_parameters]
        return InvalidArgument(
            f"Wrong arguments: {'; '.join(problems)}. {self.name} takes {', '.join(names) or 'none'}."
        )

    def injected_values(self, facts: RequestFacts) -> dict[str, Any]:
        """The arguments that come from Smalti or the application, and never from the model."""
        return {name: supply(facts) for name, supply in self.suppliers.items()}

    def _build_validator(self, parameters: list[inspect.Parameter]) -> type[BaseModel]:
        # Numbered fields with aliases, since a parameter may be called `schema`, `copy` or `_id`.
        fields: dict[str, Any] = {
            f"field_{number}": (
                Annotated[self.hints.get(parameter.name, Any), Field(alias=parameter.name)],
                ... if parameter.default is parameter.empty else parameter.default,
            )
            for number, parameter in enumerate(parameters)
        }
        return create_model(self.name, **fields)


ToolSource = Callable[..., Any] | Tool
"""Whatever can be made into a tool."""


def _docstring_of(declared: Any) -> str:
    """An object is described by its `__call__`, or else by its class."""
    call = type(declared).__call__
    own = inspect.getdoc(call) if inspect.isfunction(call) and call.__doc__ else None
    return (None if "__doc__" in getattr(declared, "__dict__", ()) else own) or inspect.getdoc(declared) or ""


def _grounding_in(hint: Any) -> Grounding | None:
    if isinstance(hint, Grounding):
        return hint
    if get_origin(hint) in (list, tuple, set, dict):
        return None
    return next(filter(None, map(_grounding_in, get_args(hint))), None)
