"""Lists the public Python names, flags and routes. Run alone, it adds new ones to the stored listing."""

import inspect
import re
from importlib import import_module
from pathlib import Path

from pydantic import BaseModel

from smalti.web.app import ROUTERS
from support.reference import commands

LISTING = Path(__file__).parents[1] / "released" / "surface.txt"
_PACKAGES = (
    "agent batch calling checks evaluation extraction mcp memory models planning sandbox skills tools web"
)
_MODULES = "errors events evidence messages"
_FROM_OTHER_MODULES = {
    "agent.journal": ["read_journal", "journal_path"],
    "agent.tracing": ["Tracing"],
    "course.schema_audit": ["audit_schema"],
    "internet.searching": ["SearchBackend"],
    "skills.web": ["web_search_with"],
    "tools.statistics": ["call_statistics"],
}
_ACCIDENTAL = re.compile(r"[(:]_|\.client[.(]")
"""A dataclass's private fields, and the insides of a backend's HTTP client."""


def stored():
    return set(LISTING.read_text(encoding="utf-8").splitlines())


def reachable():
    """All that a line of the listing may name, since an early release listed some helpers too."""
    helpers = (
        (f"{module.__name__}.{name}", value)
        for module in _modules(_MODULES)
        for name, value in _own(module).items()
    )
    return _lines([*public_names(), *helpers])


def intended():
    return {line for line in _lines(public_names()) if not _ACCIDENTAL.search(line)}


def public_names():
    """Each full name with its value: a package's `__all__`, a module's classes, and what the docs name."""
    for module in (import_module("smalti"), *_modules(_PACKAGES)):
        yield from ((f"{module.__name__}.{name}", getattr(module, name)) for name in module.__all__)
    for module in _modules(_MODULES):
        yield from ((f"{module.__name__}.{n}", v) for n, v in _own(module).items() if inspect.isclass(v))
    for path, names in _FROM_OTHER_MODULES.items():
        yield from ((f"smalti.{path}.{n}", getattr(import_module(f"smalti.{path}"), n)) for n in names)


def _modules(names):
    return [import_module(f"smalti.{name}") for name in names.split()]


def _own(module):
    named = ((name, value) for name, value in vars(module).items() if not name.startswith("_"))
    return {name: value for name, value in named if getattr(value, "__module__", "") == module.__name__}


def _lines(named):
    return {*(line for name, value in named for line in _described(name, value)), *_flags(), *_routes()}


def _described(name, value):
    yield name
    if inspect.isfunction(value) or inspect.ismethod(value):
        yield from _parameters(name, value)
    elif inspect.isclass(value) and value.__module__.startswith("smalti"):
        ours = [base for base in value.__mro__ if base.__module__.startswith("smalti")]
        if issubclass(value, BaseModel):
            yield from (f"{name}.{field}" for field in value.model_fields)
        elif any("__init__" in vars(base) for base in ours) and not getattr(value, "_is_protocol", False):
            yield from _parameters(name, value.__init__)
        for member in {member for base in ours for member in vars(base)}:
            if not member.startswith(("_", "model_config")):
                yield from _described(f"{name}.{member}", getattr(value, member, None))


def _parameters(name, function):
    """A line each, so that a new parameter changes no line, and one moved or made required does."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, parameter in enumerate(parameters, 1):
        position = f"{place}:" if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD else ""
        yield f"{name}({position}{parameter.name}{'' if parameter.default is parameter.empty else '='})"


def _flags():
    for name, command in commands():
        yield name
        for parameter in command.params:
            yield from (f"{name} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts))


def _routes():
    for prefix, router in ROUTERS:
        for route in router.routes:
            yield from (f"{method} {prefix}{route.path}" for method in route.methods)


if __name__ == "__main__":
    LISTING.write_text("".join(f"{line}\n" for line in sorted(stored() | intended())), encoding="utf-8")
