"""`smalti models`"""

import time
from pathlib import Path
from typing import Annotated

import typer

from smalti.errors import UsageError

app = typer.Typer(
    help="Get models, and manage the engines that run them.\n\nExample: smalti models list",
    no_args_is_help=True,
)


@app.command("list")
def list_models() -> None:
    """Show the catalogue, best first, and the models of a running Ollama.

    Example: smalti models list
    """
    from smalti.cli.terminal import print_table
    from smalti.models.catalogue import CATALOGUE
    from smalti.models.choosing import ollamas_models, remembered_refusals
    from smalti.search import multilingual
    from smalti.search.embedder import EMBEDDERS, FastEmbedder

    refusals = remembered_refusals()
    rows = [
        (
            name,
            e.repository,
            f"{e.download_gb} GB",
            "ready" if e.path.exists() else refusals.get(name, "not here"),
            e.weakness,
        )
        for name, e in CATALOGUE.items()
    ]
    rows += [(name, "Ollama", "", "ready", "") for name in ollamas_models()]
    embedders = [
        (
            name,
            source.repository,
            "0.1 GB",
            "ready" if FastEmbedder(name).weights_on_disk() else "not here",
            "an embedder",
        )
        for name, source in EMBEDDERS.items()
    ]
    state = "ready" if multilingual.MultilingualEmbedder().path.exists() else "not here"
    for_files = (multilingual.NAME, multilingual.REPOSITORY, "0.5 GB", state, "the embedder for files")
    print_table(["Name", "Source", "Download", "State", "Note"], rows, [for_files, *embedders])


@app.command()
def pull(
    name: Annotated[str | None, typer.Argument(help="By default, the best that can be had.")] = None,
) -> None:
    """Download a model or an embedder, and ask the hub again for any that it refused.

    Example: smalti models pull smol
    """
    from smalti.cli.terminal import note
    from smalti.models.catalogue import CATALOGUE
    from smalti.models.choosing import default_model, forget_refusals
    from smalti.models.downloading import download
    from smalti.search import multilingual
    from smalti.search.embedder import EMBEDDERS, FastEmbedder

    if name == multilingual.NAME:
        print(multilingual.MultilingualEmbedder().fetch())
        return
    if name and "/" in name:
        embedder = FastEmbedder(name)
        print(embedder.weights[0])
        embedder.embed(["Loading it now shows any fault."])
        return
    if name and name not in CATALOGUE:
        known = ", ".join([*CATALOGUE, multilingual.NAME, *EMBEDDERS])
        raise UsageError(f"The catalogue has no model {name!r}. Its models are: {known}.")
    if not name:
        forget_refusals()
        model = default_model()
        name = model.name
        if model.warning:
            note(f"Warning: {model.warning}", "yellow")
    print(download(CATALOGUE[name]))


@app.command()
def ps() -> None:
    """Show the engines that are running.

    Example: smalti models ps
    """
    from smalti.cli.terminal import note, print_table
    from smalti.models.engine import running_engines

    rows = [
        (e.name, e.pid, f"{(time.time() - e.started_at) / 60:.0f} min", e.model_path)
        for e in running_engines()
    ]
    if rows:
        print_table(["Name", "PID", "Up", "File"], rows)
    else:
        note("No engine is running.")


@app.command()
def stop(
    name: Annotated[str | None, typer.Argument(help="A name or a file. By default, all.")] = None,
) -> None:
    """Stop engines, which frees their memory.

    Example: smalti models stop smol
    """
    from smalti.cli.terminal import note
    from smalti.models.engine import running_engines

    chosen = [
        e
        for e in running_engines()
        if not name or name == e.name or Path(name).resolve() == Path(e.model_path)
    ]
    for engine in chosen:
        engine.stop()
        note(f"Stopped {engine.name}.")
    if not chosen:
        note(f"No engine is running for {name}." if name else "No engine is running.")
