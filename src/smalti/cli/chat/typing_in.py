"""The chat's input line: history, several lines, and completion of commands."""

import sys
from collections.abc import Iterable

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output

from smalti import settings
from smalti.errors import StorageError

KEYS = (
    "Enter sends. Alt-Enter, or \\ before Enter, starts a new line. Ctrl-C stops a reply, and Ctrl-D leaves."
)


def input_line(commands: Iterable[str]) -> PromptSession[str]:
    history = settings.home() / "chat-history"
    try:
        history.parent.mkdir(parents=True, exist_ok=True)
        history.touch(0o600)
    except OSError as error:
        raise StorageError.writing(history, error) from error
    keys = KeyBindings()

    @keys.add("enter")
    def send_or_go_on(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.newline(copy_margin=False)
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def start_a_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline(copy_margin=False)

    return PromptSession(
        "> ",
        multiline=True,
        prompt_continuation="  ",
        key_bindings=keys,
        history=FileHistory(history),
        completer=WordCompleter(list(commands), sentence=True),
        complete_while_typing=False,
        reserve_space_for_menu=0,
        output=create_output(sys.__stdout__),
    )
