"""`messages.json` and `trace.json`, which are nothing but the runs' events, added up."""

from smalti import events
from smalti.course.files import Json
from smalti.course.formats import exported
from smalti.course.replies import Generated
from smalti.messages import ToolCall, ToolMessage, Usage


class RunRecord:
    def __init__(self) -> None:
        self.turns: list[Json] = []
        """One for each reply of the model."""
        self.compress_events: list[Json] = []
        self.preset_results: dict[str, Json] = {}
        """A fixture's, which are given back as they were written."""
        self.open_calls: dict[str, ToolCall] = {}
        self._requests: list[str] = []
        self._discarded_tokens = 0

    def apply(self, event: events.Event) -> Generated | None:
        """Gives the reply, where the event is one."""
        match event:
            case events.RunStarted():
                self._requests.append(event.messages[-1].content)
            case events.ModelReplied():
                self.open_calls = {call.id: call for call in event.message.tool_calls}
                return self._add(Generated(event.message, event.raw, event.usage), event.seconds)
            case events.ReplyDiscarded() if event.feedback:
                return self._add(Generated.failed(event.reason, event.raw, event.usage), 0)
            case events.ReplyDiscarded():
                self._discarded_tokens += event.usage.completion_tokens
            case events.ToolFinished():
                self._add_result(event.message)
            case events.ContextCompacted():
                summary = [
                    message.content for message in event.opening if message.role == "user" and message.note
                ]
                self.compress_events.append(
                    {
                        "at_turn": len(self._requests),
                        "llm_call_index": len(self.turns) + 1,
                        "summary": "".join(summary),
                    }
                )
        return None

    def messages(self, system_prompt: str) -> list[Json]:
        """All of them, though the model may have read a summary."""
        messages = [{"role": "system", "content": system_prompt}]
        for number, request in enumerate(self._requests, 1):
            messages.append({"role": "user", "content": request})
            for turn in (turn for turn in self.turns if turn["user_turn"] == number):
                messages += [turn["ai_message"], *turn["tool_messages"]]
        return messages

    @property
    def tool_messages(self) -> list[Json]:
        return [message for turn in self.turns for message in turn["tool_messages"]]

    def calls_before(self, user_turn: int) -> int:
        return sum(
            len(turn["ai_message"]["tool_calls"]) for turn in self.turns if turn["user_turn"] < user_turn
        )

    def _add(self, generated: Generated, seconds: float) -> Generated:
        generated.usage += Usage(completion_tokens=self._discarded_tokens)
        self._discarded_tokens = 0
        self.turns.append(
            {
                "turn_index": len(self.turns) + 1,
                "user_turn": len(self._requests),
                "ai_message": exported(generated.message),
                "llm_status": "error" if generated.error else "success",
                "llm_error": generated.error,
                "tool_messages": [],
                "latency_ms": round(seconds * 1000, 3),
            }
        )
        return generated

    def _add_result(self, message: ToolMessage) -> None:
        turn, call_id = self.turns[-1], message.tool_call_id
        order = [call["id"] for call in turn["ai_message"]["tool_calls"]]
        turn["tool_messages"].append(
            (self.preset_results.get(call_id) or exported(message)) | {"tool_call_id": call_id}
        )
        turn["tool_messages"].sort(key=lambda result: order.index(result["tool_call_id"]))
        self.open_calls.pop(call_id, None)
