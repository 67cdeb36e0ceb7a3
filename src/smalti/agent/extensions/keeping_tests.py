"""A test is the judge of a fix, so it is changed only if the user asks for that."""

from smalti.agent.extension import Extension, Proceed, RunContext
from smalti.checks.grounds import APPLY, results_of
from smalti.errors import NotAllowed
from smalti.messages import ToolCall, ToolMessage
from smalti.sandbox.testing import is_test
from smalti.specialists.intent import asks_to_change_a_test


class KeepingTests(Extension):
    def __init__(self, run: RunContext) -> None:
        self._run = run

    async def around_tool(self, call: ToolCall, proceed: Proceed[ToolCall, ToolMessage]) -> ToolMessage:
        run, tool = self._run, self._run.tools.get(call.name)
        if tool and tool.options.undoable and run.model.live and run.asks_model:
            tests = [
                path for path in self._paths_of(call) if is_test(path) and run.agent.workspace.has_file(path)
            ]
            if tests and not await asks_to_change_a_test(run.consult, run.facts().request):
                raise NotAllowed(
                    f"{tests[0]} is a test, and the user did not ask to change it. Change the code."
                )
        return await proceed(call)

    def _paths_of(self, call: ToolCall) -> list[str]:
        if call.name != APPLY:
            return [str(call.args.get("path", ""))]
        # A specialist has already asked.
        results = (m for m in results_of(self._run.facts()) if m.name == "run_python")
        outputs = (message.result.output or {} for message in results)
        return next((own["paths"] for own in outputs if own.get("staged") == call.args.get("staged")), [])
