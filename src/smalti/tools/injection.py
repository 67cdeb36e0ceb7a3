"""Parameters that the model never sees: the application's own objects, the workspace and the facts."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from smalti.errors import UsageError
from smalti.files.workspace import Workspace
from smalti.tools.request_facts import RequestFacts

T = TypeVar("T")
_MARK = "injected by Smalti"
Injected = Annotated[T, _MARK]
"""`db: Injected[Connection]` makes a tool's parameter take the `Connection` among the agent's `deps`."""

Supplier = Callable[[RequestFacts], Any]
_FOLDERS_BY_NAME = {"data_root": "root", "output_dir": "output_dir"}


@dataclass(frozen=True)
class Dependency:
    """Supplies an `Injected` parameter with the one object of its type."""

    parameter: inspect.Parameter
    classes: tuple[type, ...]

    def __call__(self, facts: RequestFacts) -> Any:
        return self.among(facts.deps)

    def among(self, deps: Sequence[object]) -> Any:
        found = [given for given in deps if isinstance(given, self.classes)]
        if len(found) == 1:
            return found[0]
        if not found and self.parameter.default is not self.parameter.empty:
            return self.parameter.default
        raise UsageError(
            f"The parameter {self.parameter.name} needs one {self.classes[0].__name__} in the agent's deps, "
            f"and there are {len(found)}."
        )


def supplier_for(parameter: inspect.Parameter, hint: Any) -> Supplier | None:
    """None for a parameter that the model fills in."""
    choices, marked = _choices_in(hint), _is_marked(hint)
    if any(map(_is_marked, choices)):
        raise UsageError(f"Injected must stand around the whole type of {parameter.name}.")
    classes = _classes_of(choices) if marked else [c for c in (hint, *get_args(hint)) if type(c) is type]
    if any(issubclass(kind, RequestFacts) for kind in classes):
        return lambda facts: facts
    if Workspace in classes:
        return lambda facts: facts.workspace
    if marked:
        is_none_by_default = type(None) in choices and parameter.default is parameter.empty
        return Dependency(
            parameter.replace(default=None) if is_none_by_default else parameter, tuple(classes)
        )
    if attribute := _FOLDERS_BY_NAME.get(parameter.name):
        wants_text = str in (hint, *get_args(hint))
        return lambda facts: (str if wants_text else Path)(getattr(facts.workspace, attribute))
    return None


def as_deps(given: object) -> tuple[object, ...]:
    """A plain list or tuple holds several. Any other object, even a named tuple, is one."""
    return tuple(given) if isinstance(given, list | tuple) and type(given) in (list, tuple) else (given,)


def _is_marked(hint: Any) -> bool:
    return _MARK in getattr(hint, "__metadata__", ()) or any(map(_is_marked, get_args(hint)))


def _choices_in(hint: Any) -> list[Any]:
    """The types that a value may have, without their annotations."""
    if get_origin(hint) is Annotated:
        return _choices_in(get_args(hint)[0])
    if get_origin(hint) in (Union, UnionType):
        return [choice for member in get_args(hint) for choice in _choices_in(member)]
    return [hint]


def _classes_of(choices: Sequence[Any]) -> list[type]:
    classes = [get_origin(choice) or choice for choice in choices if choice is not type(None)]
    try:
        isinstance(None, tuple(classes))
    except TypeError:
        raise UsageError(
            f"Injected takes a class, or a protocol that is marked runtime_checkable, and not {choices[0]}."
        ) from None
    return classes
