"""A stream cannot take text back, and a run sometimes does. This decides what is safe to send."""

import time

from smalti import events

HOLD_SECONDS = 1.0


class SettledText:
    """A draft waits a moment, in case it proves to be a remark before a call.

    Where text that was sent is voided, a reply that starts the same way goes on from it. Any other
    follows after a blank line.
    """

    def __init__(self) -> None:
        self._reply = ""
        self._sent = ""
        self._held_since: float | None = None

    def add(self, event: events.Event) -> None:
        if isinstance(event, events.TextDelta):
            if event.draft and not self._reply:
                self._held_since = time.monotonic()
            self._reply += event.text
        elif isinstance(event, events.ReplyDiscarded | events.ModelReplied):
            self._reply, self._held_since = "", None

    def ready(self) -> str:
        is_held = self._held_since is not None and time.monotonic() - self._held_since < HOLD_SECONDS
        return "" if is_held or self._sent.startswith(self._reply) else self.rest_of(self._reply)

    def rest_of(self, text: str) -> str:
        if not text or text == self._sent.rstrip():
            return ""
        sent, self._sent = self._sent, text
        return text[len(sent) :] if text.startswith(sent) else f"\n\n{text}"
