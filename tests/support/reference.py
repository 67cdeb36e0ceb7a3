"""Writes docs/reference.md from the commands' own help."""

import inspect
from pathlib import Path

import typer.main

from smalti.cli import app

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"
_OPENING = "# Command reference\n\n`make listings` writes this page from `--help`."


def commands(name="smalti", command=None):
    command = command or typer.main.get_command(app)
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", inner)


def _section(name, command):
    about, _, example = inspect.cleandoc(command.help).partition("Example: ")
    rows = [
        f"| {_spellings(parameter)} | {parameter.help or ''}{_default(parameter)} |"
        for parameter in command.params
        if not parameter.hidden
    ]
    table = "\n".join(["\n\n| Takes | Meaning |", "|---|---|", *rows]) if rows else ""
    return f"## `{name}`\n\n{about.strip()}\n\n```sh\n{example.strip()}\n```{table}"


def _spellings(parameter):
    if parameter.param_type_name == "argument":
        return f"`{(parameter.metavar or parameter.name).upper().replace('|', ' or ')}`"
    return ", ".join(f"`{flag}`" for flag in (*parameter.opts, *parameter.secondary_opts))


def _default(parameter):
    plain = type(parameter.default) in (int, float, str) and parameter.default != ""
    return f" By default, `{parameter.default}`." if plain else ""


def page():
    return "\n\n".join([_OPENING, *(_section(*named) for named in commands())]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
