import base64

import pytest

from smalti import Agent
from smalti.messages import ToolCall
from smalti.models import OpenAICompatible, ScriptedModel
from smalti.skills import read_file
from support.chat_server import calls, refuses, says

DATA = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
ENCODED = base64.b64encode(DATA).decode()


@pytest.mark.parametrize("calling", ["native", "prompted"])
@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("a.PNG", {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{ENCODED}"}}),
        ("a.wav", {"type": "input_audio", "input_audio": {"data": ENCODED, "format": "wav"}}),
    ],
)
def test_a_server_is_sent_the_file(workspace, write, server, calling, name, part):
    write(name, DATA)
    server.will(calls("read_file", path=name), says("A pattern."))
    result = Agent(OpenAICompatible(server.url), [read_file], workspace=workspace, calling=calling).run(
        "Look."
    )
    turn = server.bodies[1]["messages"][-1]
    assert (result.answer, turn["role"], turn["content"][0]) == ("A pattern.", "user", part)
    assert ENCODED not in str(result.to_dict())


@pytest.mark.parametrize(
    "refusal", [refuses(500, "image input is not supported"), refuses(400, "not a multimodal model")]
)
def test_a_server_that_refuses_it_is_told_so_in_words(workspace, write, server, refusal):
    write("a.png", DATA)
    server.will(calls("read_file", path="a.png"), refusal, says("I cannot see it."))
    assert (
        Agent(OpenAICompatible(server.url), [read_file], workspace=workspace).run("Look.").status == "success"
    )
    assert "cannot see images" in server.bodies[2]["messages"][-1]["content"]


def test_a_text_model_is_told_that_it_cannot(workspace, write):
    write("a.mp3", DATA)
    model = ScriptedModel([ToolCall(name="read_file", args={"path": "a.mp3"}), "Sorry."])
    message = Agent(model, [read_file], workspace=workspace).run("Listen.").messages[3]
    assert (message.result.error.code, message.media) == ("UNSUPPORTED_FORMAT", [])
    assert "This model cannot hear audio" in message.view
