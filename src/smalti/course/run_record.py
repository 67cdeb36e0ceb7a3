"""`messages.json` and `trace.json`: the transcripts of a conversation's runs, in the course's format."""

from collections.abc import Iterator

from smalti import events
from smalti.agent.journal.transcript import Transcript, TranscriptStep
from smalti.course.files import Json
from smalti.course.formats import exported
from smalti.course.replies import Generated
from smalti.messages import ToolCall, Usage


class RunRecord:
    def __init__(self) -> None:
        self.preset_results: dict[str, Json] = {}
        """A fixture's, which are given back as they were written."""
        self._runs: list[Transcript] = []

    def apply(self, event: events.Event) -> Generated | None:
        """Gives the reply, where the event is one."""
        if isinstance(event, events.TextDelta | events.SubRunEvent):
            return None
        if isinstance(event, events.RunStarted):
            self._runs.append(Transcript())
        self._runs[-1].add(event)
        return [*_replies_in(self._runs[-1].steps[-1])][-1] if _is_a_reply(event) else None

    @property
    def turns(self) -> list[Json]:
        """One for each reply of the model."""
        turns: list[Json] = []
        for user_turn, step in self._steps():
            for generated in _replies_in(step):
                accepted = None if generated.error else step.reply
                turns.append(
                    {
                        "turn_index": len(turns) + 1,
                        "user_turn": user_turn,
                        "ai_message": exported(generated.message),
                        "llm_status": "success" if accepted else "error",
                        "llm_error": generated.error,
                        "tool_messages": self._results_of(step) if accepted else [],
                        "latency_ms": round(accepted.seconds * 1000, 3) if accepted else 0,
                    }
                )
        return turns

    @property
    def compress_events(self) -> list[Json]:
        found, replies = [], 0
        for user_turn, step in self._steps():
            for event in filter(None, [*step.before, step.reply]):
                replies += _is_a_reply(event)
                if isinstance(event, events.ContextCompacted):
                    summary = "".join(m.content for m in event.opening if m.role == "user" and m.note)
                    found.append({"at_turn": user_turn, "llm_call_index": replies + 1, "summary": summary})
        return found

    @property
    def open_calls(self) -> dict[str, ToolCall]:
        """Those that have no result yet, by id."""
        step = self._runs[-1].steps[-1] if self._runs else TranscriptStep()
        return {call.id: call for call in step.calls if call.id not in step.results}

    def messages(self, system_prompt: str) -> list[Json]:
        """All of them, though the model may have read a summary."""
        messages, turns = [{"role": "system", "content": system_prompt}], self.turns
        for number, run in enumerate(self._runs, 1):
            messages.append({"role": "user", "content": run.request})
            for turn in (turn for turn in turns if turn["user_turn"] == number):
                messages += [turn["ai_message"], *turn["tool_messages"]]
        return messages

    @property
    def tool_messages(self) -> list[Json]:
        return [message for _, step in self._steps() for message in self._results_of(step)]

    def calls_before(self, user_turn: int) -> int:
        return sum(len(step.calls) for number, step in self._steps() if number < user_turn)

    def _steps(self) -> Iterator[tuple[int, TranscriptStep]]:
        return ((number, step) for number, run in enumerate(self._runs, 1) for step in run.steps)

    def _results_of(self, step: TranscriptStep) -> list[Json]:
        return [
            (self.preset_results.get(call.id) or exported(step.results[call.id])) | {"tool_call_id": call.id}
            for call in step.calls
            if call.id in step.results
        ]


def _is_a_reply(event: events.Event) -> bool:
    """The course counts an unreadable reply, of which the model is told, but no silent retry."""
    is_unreadable = isinstance(event, events.ReplyDiscarded) and bool(event.feedback)
    return is_unreadable or isinstance(event, events.ModelReplied)


def _replies_in(step: TranscriptStep) -> Iterator[Generated]:
    """The tokens of a silent retry are added to the reply that follows it."""
    retried = Usage()
    for event in step.before:
        if isinstance(event, events.ReplyDiscarded) and event.feedback:
            yield Generated.failed(event.reason, event.raw, event.usage + retried)
            retried = Usage()
        elif isinstance(event, events.ReplyDiscarded):
            retried += Usage(completion_tokens=event.usage.completion_tokens)
    if step.reply:
        yield Generated(step.reply.message, step.reply.raw, step.reply.usage + retried)
