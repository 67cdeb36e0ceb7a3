"""`smalti index`"""

from pathlib import Path

from smalti.cli import options


def index(workspace: options.WorkspaceFolder = Path()) -> None:
    """Index a folder now, by words and by meaning. Otherwise each request does a part of that.

    Example: smalti index -w ~/Documents
    """
    from smalti.cli.terminal import note
    from smalti.files.workspace import Workspace
    from smalti.search.files import index_all
    from smalti.search.multilingual import embedder_for_files

    coverage = index_all(Workspace(workspace), embedder_for_files(may_download=True))
    for problem in coverage.problems:
        note(f"Left out: {problem}", "yellow")
    print(f"Indexed {len(coverage.paths):,} files, in {coverage.passages:,} passages.")
