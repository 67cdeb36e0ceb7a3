"""`smalti engine`"""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="Get a faster build of llama.cpp. `smalti doctor` times them all.\n\nExample: smalti engine build",
    no_args_is_help=True,
)


@app.command()
def download(
    vulkan: Annotated[bool, typer.Option("--vulkan", help="The build that uses a GPU of any make.")] = False,
) -> None:
    """Download llama.cpp's newest release build from GitHub.

    Example: smalti engine download
    """
    from smalti.models.engine.releases import download_release

    _announce(download_release(vulkan))


@app.command()
def build(
    option: Annotated[
        list[str] | None, typer.Option("-D", help="A CMake option, such as -DGGML_CUDA=ON.")
    ] = None,
    source: Annotated[Path | None, typer.Option(help="Your own copy of llama.cpp's source.")] = None,
) -> None:
    """Build llama.cpp for this machine. It takes some minutes, CMake and a C++ compiler.

    Example: smalti engine build
    """
    from smalti.models.engine.building import build_server

    _announce(build_server([f"-D{each}" for each in option or ()], source))


def _announce(program: Path) -> None:
    from smalti.cli.terminal import note
    from smalti.models.engine import running_engines

    print(program)
    first = " Run `smalti models stop` to end the engine that runs now." if running_engines() else ""
    note(f"It is timed when a model is next loaded, and used if it is the fastest.{first}")
