from hypothesis import given
from hypothesis import strategies as st

from smalti.messages import AssistantMessage, Media, SkillResult, ToolMessage, UserMessage
from smalti.models.chat_wire import HistoryEncoder, encode_messages

RESULT = SkillResult(skill_name="look", status="success", input={})
TURNS = [
    UserMessage(content="a"),
    UserMessage(content="b", note=True),
    AssistantMessage(content="c"),
    ToolMessage(tool_call_id="1", result=RESULT, view="d"),
    ToolMessage(tool_call_id="2", result=RESULT, view="e", media=[Media(mime_type="image/png", data="")]),
]


@given(st.lists(st.tuples(st.integers(0, 4), st.lists(st.sampled_from(TURNS), max_size=5)), max_size=8))
def test_a_history_is_encoded_the_same_however_it_grew_and_shrank(changes):
    encoder, messages = HistoryEncoder(), []
    for dropped, added in changes:
        messages = messages[: max(len(messages) - dropped, 0)] + added
        assert encoder.encode(messages) == encode_messages(messages)
