"""One conversation of B1. Each user turn is a run of the core's loop."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from smalti import events
from smalti.agent import Agent, Extension, RunResult, allow_all
from smalti.agent.extension import Proceed, current_call
from smalti.agent.journal import journal_path, read_journal
from smalti.calling import Reply
from smalti.course.b3 import export_schemas
from smalti.course.b5 import load_memory, save_memory
from smalti.course.call_log import CALL_LOG, log_call
from smalti.course.checkpoint import Checkpoint
from smalti.course.files import InputError, Json, Outdir, PathLike, milliseconds_since, read_yaml
from smalti.course.fixtures import Presets
from smalti.course.memory_config import MemoryConfig
from smalti.course.model_config import ModelConfig
from smalti.course.replies import PromptKeeper, extensions_for, problem_in, recorded
from smalti.course.run_record import RunRecord
from smalti.course.runtime_input import RuntimeInput, with_memories
from smalti.course.tools_config import Toolset
from smalti.errors import ModelError, SmaltiError, StopRun, StorageError, UnusableAnswer
from smalti.messages import Message, ToolCall, ToolMessage
from smalti.models import ScriptedModel
from smalti.system.concurrency import in_background
from smalti.tools import Facts


@dataclass(frozen=True)
class Configs:
    tools: PathLike | None = None
    memory: PathLike | None = None
    model: PathLike | None = None
    llm_mode: str | None = None

    def check(self) -> tuple[PathLike, PathLike, ModelConfig]:
        """Before anything runs: that all three can be read, and that the model is there."""
        if not (self.tools and self.memory and self.model):
            raise InputError("An integrated run needs --tools_config, --memory_config and --model_config.")
        read_yaml(self.tools)
        MemoryConfig(self.memory)
        (model := ModelConfig(self.model, self.llm_mode)).choose()
        return self.tools, self.memory, model


class _CourseLimits(Extension):
    """`max_turns` counts rounds of tools, and a reply that cannot be read ends the run."""

    def __init__(self, max_turns: int) -> None:
        self._max_turns = max_turns

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        reply = await proceed(facts)
        problem = problem_in(reply)
        return replace(
            reply, problem=problem and UnusableAnswer(str(problem), "unreadable_replies", most_tries=1)
        )

    async def around_tool(self, call: ToolCall, proceed: Proceed[ToolCall, ToolMessage]) -> ToolMessage:
        if current_call.get()[0].progress.steps > self._max_turns:
            raise StopRun(
                "max_steps", f"The model still wanted tools after max_turns={self._max_turns} rounds."
            )
        return await proceed(call)


class Conversation:
    def __init__(
        self,
        given: RuntimeInput,
        file: PathLike,
        configs: Configs,
        out: Outdir,
        resume: bool,
        say: Callable[[str], None],
    ) -> None:
        self._given, self._configs, self._out, self._say = given, configs, out, say
        self._started, self._record, self._keeper = time.perf_counter(), RunRecord(), PromptKeeper()
        self._prompts = given.prompts(file)
        self._checkpoint = Checkpoint(out, [given.model_dump(), self._prompts], len(given.requests), resume)
        self._switches: list[Json] = []
        self._presets = (
            Presets(given.fixtures, file, self._record)
            if given.fixtures and given.execution_mode == "fixture"
            else None
        )
        if self._presets:
            self._selected = self._presets.selected_memory
            self._agent = Agent(ScriptedModel([]), self._presets.tools.values())
        else:
            self._selected, self._agent = self._integrate()

    def hold(self) -> Json:
        """Gives what `run_agent` returns."""
        with in_background(self._take_turns()) as outcome:
            result = outcome.result()
        if result.status in ("model_error", "context_overflow", "storage_error"):
            raise (StorageError if result.status == "storage_error" else ModelError)(result.error)
        status, answer, error = self._ending(result)
        trace = self._trace() | {"status": status, "error": error}
        self._out.write_json("messages.json", self._record.messages(self._system_prompt))
        self._out.write("final_answer.md", answer.strip() + "\n")
        self._out.write_json("trace.json", trace)
        saved = self._save(trace)
        self._out.write_json("trace.json", trace)
        elapsed = milliseconds_since(self._started)
        about = {key: trace[key] for key in ("conversation_id", "execution_mode", "status")}
        if not self._presets:
            self._out.write_json("tool_messages.json", self._record.tool_messages)
            counts = {key: trace[key] for key in ("tool_rounds_used", "llm_call_count")}
            self._out.log(
                "runtime_log.jsonl", **about, llm_mode=self._chosen.mode, **counts, elapsed_ms=elapsed
            )
        self._checkpoint.remove()
        names = {
            "messages_path": "messages.json",
            "trace_path": "trace.json",
            "final_answer_path": "final_answer.md",
        }
        paths = {key: self._out.path(name) for key, name in names.items()}
        return {
            **about,
            "final_answer": answer,
            **paths,
            "selected_memory": self._selected,
            "saved_memory": saved,
            "elapsed_ms": elapsed,
        }

    def _integrate(self) -> tuple[Json, Agent]:
        given, (tools_config, memory_config, config) = self._given, self._configs.check()
        self._toolset = Toolset(tools_config, given.toolset)
        self._chosen, self._saves_prompts = config.choose(), config.saves_prompts
        if self._checkpoint.selected_memory is None:  # an earlier run's would pass for this one's
            self._out.remove("llm_calls/llm_call_*", "saved_memory.json")
        selected = self._checkpoint.selected_memory or load_memory(
            memory_config,
            given.selected_memory_ids,
            given.use_global_memory,
            given.user_input,
            self._out.folder,
            retrieval_mode=given.memory_retrieval_mode,
            top_k=given.memory_top_k,
        )
        export_schemas(self._toolset, self._out)
        if self._out.folder:
            (self._out.folder / CALL_LOG).touch()
        workspace = self._toolset.workspace(self._out.folder)
        return selected, Agent(
            self._chosen.model,
            self._toolset.tools.values(),
            workspace=workspace,
            approve=allow_all,
            guidance=False,
        )

    async def _take_turns(self) -> RunResult:
        history: list[Message] = []
        for number, (request, run_id) in enumerate(
            zip(self._given.requests, self._checkpoint.run_ids, strict=True), 1
        ):
            self._system_prompt = with_memories(
                self._prompts[max(t for t in self._prompts if t <= number)], self._selected
            )
            if number in self._prompts:
                self._switches.append(
                    {"at_turn": number, "after_user_turn": number - 1, "prompt": self._prompts[number]}
                )
            self._say(f"user_input: {request}")
            for event in read_journal(journal_path(run_id)) if journal_path(run_id).exists() else ():
                self._record.apply(event)
            agent = self._agent.replace(
                system_prompt=self._system_prompt,
                max_steps=self._given.max_turns + 1,
                extensions=[_CourseLimits(self._given.max_turns), self._keeper, *self._stand_ins(number)],
            )
            result = await agent.drive(run_id, request, history, self._note)
            if result.status != "success":
                break
            self._say(f"content: {result.answer}")
            history = result.context
        return result

    def _stand_ins(self, user_turn: int) -> list[Extension]:
        if self._presets:
            return [self._presets]
        return extensions_for(self._chosen, self._record.calls_before(user_turn))

    def _note(self, event: events.Event) -> None:
        asked = dict(self._record.open_calls)
        generated = self._record.apply(event)
        if self._presets:
            return
        if generated:
            stem, prompt = (
                f"llm_call_{len(self._record.turns):03}",
                self._keeper.text if self._saves_prompts else "",
            )
            recorded(generated, self._chosen, self._toolset.tools, self._out.below("llm_calls"), stem, prompt)
        elif isinstance(event, events.ToolFinished):
            log_call(self._out, self._toolset.name, event.message, asked[event.message.tool_call_id].args)
        elif not isinstance(event, events.RunStarted):
            return
        self._checkpoint.save(
            selected_memory=self._selected,
            messages=self._record.messages(self._system_prompt),
            trace=self._trace(),
            pending_tool_calls=[call.model_dump() for call in self._record.open_calls.values()],
        )

    def _ending(self, result: RunResult) -> tuple[str, str, Json | None]:
        if result.status == "success":
            return "success", result.answer, None
        last = self._record.turns[-1]
        if last["llm_error"]:
            error = {"type": "LLMParseError", "message": result.error, "llm_call_index": last["turn_index"]}
            return "llm_parse_error", last["ai_message"]["content"], error | {"cause": last["llm_error"]}
        unexecuted = [call.model_dump() for call in self._record.open_calls.values()]
        error = {"type": "MaxTurnsExceeded", "message": result.error, "unexecuted_tool_calls": unexecuted}
        return "max_turns_exceeded", result.error or "", error

    def _trace(self) -> Json:
        given, record = self._given, self._record
        ranking = {
            key: self._selected[key]
            for key in ("retrieval_mode", "top_k", "retrieval_results")
            if key in self._selected
        }
        when_used = {
            "memory_retrieval": ranking,
            "total_turns": record.turns[-1]["user_turn"] if given.turns and record.turns else None,
            "prompt_switch_events": self._switches,
            "compress_events": record.compress_events,
        }
        return {
            **given.model_dump(include={"conversation_id", "execution_mode", "toolset", "max_turns"}),
            "status": "running",
            "tool_rounds_used": sum(bool(turn["tool_messages"]) for turn in record.turns),
            "llm_call_count": len(record.turns),
            "turns": record.turns,
            "final_answer_path": "final_answer.md",
            "memory_save": {"requested": given.save_memory, "status": "not_requested"},
            "warnings": [
                *self._selected.get("warnings", ()),
                *(e.get("message") for e in self._selected.get("errors", ())),
            ],
            "error": None,
            **{key: value for key, value in when_used.items() if value},
        }

    def _save(self, trace: Json) -> Json | None:
        """The outcome goes into the trace."""
        given, folder = self._given, self._out.folder
        if given.save_memory == "none" or not self._configs.memory:
            return None
        if trace["status"] != "success" or not folder:
            reason = trace["status"] if folder else "there is no output folder"
            trace["memory_save"] |= {"status": "skipped", "reason": reason}
            return None
        messages, so_far, answer = (
            folder / name for name in ("messages.json", "trace.json", "final_answer.md")
        )
        try:
            saved = save_memory(
                self._configs.memory,
                given.conversation_id,
                given.save_memory,
                messages,
                so_far,
                answer,
                folder,
                llm_mode=self._chosen.mode,
            )
        except (SmaltiError, OSError) as error:
            trace["memory_save"] |= {
                "status": "error",
                "error": {"type": type(error).__name__, "message": str(error)},
            }
            trace["status"] = "partial"
            return None
        trace["memory_save"] |= {"status": "success", "memory_id": saved["memory_id"]}
        return saved
