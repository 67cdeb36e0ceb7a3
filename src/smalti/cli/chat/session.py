"""A chat's state and its commands. Each turn is a run, which carries the conversation so far."""

import inspect
from dataclasses import asdict, replace
from pathlib import Path

from smalti.agent import Agent, RunResult
from smalti.agent.journal.resuming import cut_off_calls, readable_runs
from smalti.agent.memory.saving import save_run
from smalti.calling.strategy import ROLE
from smalti.cli.asking import read_answer
from smalti.cli.building import agent_from, configured_experts, following, model_from
from smalti.cli.chat.turn import take_turn
from smalti.cli.chat.typing_in import KEYS, input_line
from smalti.cli.display import note_ending, note_unknown_outcomes
from smalti.cli.progress_lines import describe_usage
from smalti.cli.recipe import Recipe
from smalti.cli.terminal import note, one_line, print_table, printable
from smalti.cli.undo import describe_undoing
from smalti.errors import SmaltiError
from smalti.files.changes import changes_folder
from smalti.files.undo import undo
from smalti.memory import scope_of
from smalti.messages import Message, Usage, UserMessage, request_index
from smalti.planning import Plan, make_plan


def open_chat(recipe: Recipe, go_on: bool) -> None:
    earlier = None
    if go_on:
        recipe, earlier = _continued(recipe)
    with agent_from(recipe) as agent:
        chat = _Chat(agent)
        note(f"{agent.model.name} in {agent.workspace.root}. /help lists the commands.")
        if earlier:
            chat.keep(earlier)
            note(one_line(f"Going on from: {earlier.request}", 160))
            note(one_line(earlier.answer, 160))
        chat.go()


def _continued(recipe: Recipe) -> tuple[Recipe, RunResult | None]:
    """The earlier model, tools and system prompt hold unless a flag says otherwise. Its `-y` does not."""
    for progress in readable_runs():
        if (
            (started := progress.started)
            and Recipe.is_in(started.recipe)
            and started.workspace == recipe.workspace
        ):
            saved = Recipe.saved(started.recipe or {}).with_model(recipe.model, recipe.base_url)
            kept = {
                name: getattr(recipe, name) or getattr(saved, name)
                for name in ("toolset", "functions", "mcp", "system", "memory_folder")
            }
            return replace(recipe, model=saved.model, base_url=saved.base_url, **kept), progress.result
    note("There is no earlier conversation in this workspace, so this one is new.")
    return recipe, None


class _Chat:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._history: list[Message] = []
        self._said: list[Message] = []
        """The whole conversation, of which the history may hold only a summary."""
        self._latest = RunResult()
        self._run_ids: list[str] = []
        self._last = self._total = Usage()
        self._last_plan: Plan | None = None
        commands = (
            self.help,
            self.clear,
            self.model,
            self.system,
            self.tools,
            self.tokens,
            self.plan,
            self.undo,
            self.save,
            self.exit,
        )
        self._commands = {f"/{command.__name__}": command for command in commands}

    def go(self) -> None:
        typing_in = input_line(self._commands)
        while True:
            try:
                if typed := typing_in.prompt().strip():
                    self._obey(typed)
            except EOFError:
                return
            except KeyboardInterrupt:
                note("Ctrl-D or /exit leaves.")
            except SmaltiError as error:
                note(f"Error: {error}", "red")

    def keep(self, result: RunResult) -> None:
        if result.messages:
            self._history = result.history
        if result.status == "success":
            self._latest = result
            self._said += result.messages[request_index(result.messages) if self._said else 0 :]
        harmless = {tool.name for tool in self._agent.tools if tool.options.may_run_again}
        if result.run_id and result.status != "success":
            note_unknown_outcomes(call for call in cut_off_calls(result.run_id) if call.name not in harmless)
        self._run_ids.append(result.run_id)
        self._last, self._total = result.usage, self._total + result.usage

    def help(self, argument: str) -> None:
        """Show this."""
        for name, command in self._commands.items():
            print(f"{name:<8} {inspect.getdoc(command)}")
        print(KEYS)

    def clear(self, argument: str) -> None:
        """Start a new conversation."""
        self._history, self._said = [], []
        note("The conversation is cleared.")

    def model(self, argument: str) -> None:
        """Show the model, or change to the one that you name."""
        if argument:
            model, recipe = model_from(self._recipe.with_model(argument, None))
            self._agent = self._agent.replace(model=model, recipe=asdict(recipe))
        note(f"The model is {self._agent.model.name}.")

    def system(self, argument: str) -> None:
        """Show the system prompt, or set it for the turns to come."""
        if argument:
            recipe = asdict(replace(self._recipe, system=argument))
            self._agent = self._agent.replace(system_prompt=argument, recipe=recipe)
        note(f"The system prompt is: {self._agent.system_prompt or ROLE}")

    def tools(self, argument: str) -> None:
        """List the tools."""
        print_table(["Tool", "Does"], [(tool.name, tool.description) for tool in self._agent.tools])

    def tokens(self, argument: str) -> None:
        """Show what the last turn and the whole chat have cost."""
        print(f"Last turn: {describe_usage(self._last)}\nThis chat: {describe_usage(self._total)}")

    def plan(self, argument: str) -> None:
        """Plan the request that follows, or open a plan's .json file, and run it if you agree."""
        if not argument:
            print(printable(str(self._last_plan or "Give a request: /plan Compare a.md and b.md")))
            return
        if argument.lower().endswith(".json") and len(argument.split()) == 1:
            plan = Plan.load(Path(argument).expanduser())
        else:
            note("Planning…")
            plan = make_plan(self._agent, argument, configured_experts(self._recipe.base_url))
        self._last_plan = plan
        note(str(plan), "cyan")
        answer = read_answer("Run it? [y] yes, [n] no, or a .json file to save it as: ") or ""
        if answer.lower().endswith(".json"):
            plan.save(Path(answer).expanduser())
            note(f"Saved. Edit it, then run it with /plan {answer}")
        elif answer.lower() in ("y", "yes"):
            self._take_turn(following(self._agent, plan), plan.goal)

    def undo(self, argument: str) -> None:
        """Reverse the files that the latest turn changed."""
        changed = [run_id for run_id in self._run_ids if run_id and (changes_folder() / run_id).exists()]
        if not changed:
            raise SmaltiError("This chat has nothing to undo.")
        done = undo(changed[-1])
        self._run_ids.remove(changed[-1])
        print(printable(describe_undoing(done)))
        if paths := [*done.restored, *done.removed]:
            self._history.append(
                UserMessage(content=f"[The user undid the changes to {', '.join(paths[:20])}.]", note=True)
            )

    def save(self, argument: str) -> None:
        """Keep this conversation in memory, under a name if you give one."""
        if not self._agent.memory or not self._said:
            raise SmaltiError("There is nothing to save yet." if self._agent.memory else "Memory is off.")
        run = replace(self._latest, messages=self._said)
        saved = save_run(
            self._agent.memory.memory, run, scope_of(self._agent.workspace.root), name=argument or None
        )
        note(f"Saved as {saved.id}.")

    def exit(self, argument: str) -> None:
        """Leave. `smalti chat -c` goes on from here."""
        raise EOFError

    @property
    def _recipe(self) -> Recipe:
        return Recipe.saved(self._agent.recipe or {})

    def _obey(self, typed: str) -> None:
        word, *argument = typed.split(maxsplit=1)
        if command := self._commands.get("/exit" if word == "/quit" else word.lower()):
            command("".join(argument))
        elif word.startswith("/") and word[1:].isalpha():  # any other is a path
            raise SmaltiError(f"There is no command {word}. /help lists them.")
        else:
            self._take_turn(self._agent, typed)

    def _take_turn(self, agent: Agent, request: str) -> None:
        result = take_turn(agent, request, self._history)
        self.keep(result)
        if result.status == "interrupted":
            note("Stopped.", "yellow")
            return
        if result.status != "success" and result.answer:
            print(printable(result.answer))
        note_ending(result)
