from smalti import Agent
from smalti.agent import Expert
from smalti.agent.journal import journal_path, journal_paths
from smalti.errors import ModelError
from smalti.files.undo import undo
from smalti.messages import Usage
from smalti.models import Completion, ScriptedModel
from smalti.skills import calculator, edit_file, task, task_tool, todo
from support.steps import call, following, views


def by_request(**scripts):
    def decide(request):
        script = scripts[request.messages[1].content]
        reply = script[sum(message.role == "assistant" for message in request.messages)]
        return reply(request) if callable(reply) else reply

    return following(decide)


def repeat_result(request):
    return request.messages[-1].view


def test_a_helper_starts_afresh_with_the_chosen_tools_and_its_tokens_count():
    answer = Completion("Six.", usage=Usage(completion_tokens=7))
    model = by_request(job=[call("task", request="part", tools=["calculator"]), repeat_result], part=[answer])
    result = Agent(model, [calculator, edit_file, task]).run("job")
    helpers = model.requests[1]
    assert (len(helpers.messages), [t["function"]["name"] for t in helpers.tools]) == (2, ["calculator"])
    assert (result.answer, result.usage.completion_tokens) == ("Six.", 7)
    assert (len(journal_paths()), len(journal_paths(sub_runs=True))) == (1, 2)


def test_a_helper_gets_no_tool_that_its_parent_lacks_unless_it_is_an_expert():
    expert = Expert(
        "sums",
        "arithmetic",
        ScriptedModel([call("calculator", expression="2*3"), repeat_result]),
        [calculator],
    )
    asked = [call("task", request="part", tools=["calculator"]), call("task", request="part", expert="sums")]
    refused, answered = views(
        Agent(ScriptedModel([asked, "Done."]), [task_tool([expert])]).run("job").messages
    )
    assert (refused.startswith("Error: A helper cannot have calculator"), answered) == (True, "6")


def test_depth_and_steps_are_limited():
    def hand_over(request):
        if request.messages[-1].role == "tool":
            return repeat_result(request)
        return call("task", request="again") if request.tools else "Bottom."

    assert Agent(following(hand_over), [task]).run("job").answer == "Bottom."
    assert len(journal_paths(sub_runs=True)) == 3
    sums = [call("calculator", expression=f"{n}+1") for n in range(9)]
    model = by_request(job=[call("task", request="part"), repeat_result], part=sums)
    assert "No answer after 2 steps" in Agent(model, [calculator, task_tool(max_steps=2)]).run("job").answer


def test_an_approval_deep_down_pauses_all_and_one_undo_covers_all(workspace, write):
    file = write("a.txt", "one")
    model = by_request(
        job=[call("task", request="part"), "Done."],
        part=[call("task", request="bit"), "Done."],
        bit=[call("edit_file", path="a.txt", old="one", new="1"), "Done."],
    )
    agent = Agent(model, [edit_file, task], workspace=workspace)
    waiting = agent.run("job")
    assert (waiting.status, waiting.pending.call.name) == ("waiting_for_approval", "edit_file")
    assert (agent.resume(decision=True).status, file.read_text(), len(model.requests)) == ("success", "1", 6)
    done = undo()
    assert (done.run_id, done.lasting, file.read_text()) == (waiting.run_id, [], "one")


def test_a_resume_goes_through_the_helper_and_tells_of_its_cut_off_call():
    sent = []

    def send(text: str):
        sent.append(text)

    job, sending = [call("task", request="part"), repeat_result], [call("send", text=text) for text in "ab"]
    first = Agent(by_request(job=job, part=[*sending, ModelError("Down.")]), [send, task]).run("job")
    assert first.status == "model_error"
    helpers = journal_path(next(iter(first.sub_runs)))
    helpers.write_bytes(b"".join(helpers.read_bytes().splitlines(keepends=True)[:-3]))
    result = Agent(by_request(job=job, part=[*sending, "Sent."]), [send, task]).resume()
    assert (sent, [c.args for c in result.unknown_outcomes]) == (["a", "b"], [{"text": "b"}])
    assert result.answer == "Sent.\nA call to send was cut off, so its outcome is unknown."


def test_todos_keep_their_numbers_and_calls_in_one_reply_lose_none():
    replies = [
        [call("todo", add=["读", "Sum"]), call("todo", add=["Save", "Sum"])],
        call("todo", done=[1, 9]),
    ]
    result = Agent(ScriptedModel([*replies, call("todo", done=[2]), "Done."]), [todo]).run("Go.")
    assert views(result.messages)[2:] == [
        "Error: There is no item 9. The open ones are: 1, 2, 3.",
        "Still to do:\n1. 读\n3. Save",
    ]
