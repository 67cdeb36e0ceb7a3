"""Every run is written to a file as it goes. Resuming it, showing it and finding it all read that file."""

from smalti.agent.journal.storage import (
    FORMAT,
    SUB_RUN_MARK,
    VERSION,
    VERSION_WITH_EARLIER_TURNS,
    Journal,
    find_journal,
    is_going,
    journal_path,
    journal_paths,
    latest_tool_results,
    read_journal,
    read_timed,
    remove_lock,
    runs_folder,
    sub_run_paths,
)

__all__ = [
    "FORMAT",
    "SUB_RUN_MARK",
    "VERSION",
    "VERSION_WITH_EARLIER_TURNS",
    "Journal",
    "find_journal",
    "is_going",
    "journal_path",
    "journal_paths",
    "latest_tool_results",
    "read_journal",
    "read_timed",
    "remove_lock",
    "runs_folder",
    "sub_run_paths",
]
