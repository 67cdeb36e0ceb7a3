"""Lists the public Python names, flags and routes. Run alone, it adds new ones to the stored listing."""

import inspect
from importlib import import_module
from pathlib import Path

from pydantic import BaseModel

from smalti.web.app import ROUTERS
from support.reference import commands

LISTING = Path(__file__).parents[1] / "released" / "surface.txt"
_PACKAGES = "agent batch calling evaluation mcp memory models planning sandbox skills tools web"
_MODULES = "errors events messages"


def stored():
    return set(LISTING.read_text(encoding="utf-8").splitlines())


def current():
    return {*_python_names(), *_flags(), *_routes()}


def _python_names():
    for module in map(import_module, ["smalti", *(f"smalti.{n}" for n in f"{_PACKAGES} {_MODULES}".split())]):
        own = (
            name
            for name, value in vars(module).items()
            if getattr(value, "__module__", "") == module.__name__
        )
        for name in getattr(module, "__all__", own):
            if not name.startswith("_"):
                yield from _described(f"{module.__name__}.{name}", getattr(module, name))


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
    LISTING.write_text("".join(f"{line}\n" for line in sorted(stored() | current())), encoding="utf-8")
