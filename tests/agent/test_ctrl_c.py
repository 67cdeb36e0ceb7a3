import signal
import threading

import pytest

from smalti import Agent
from smalti.messages import ToolCall
from smalti.models import ScriptedModel


@pytest.mark.parametrize("go", [Agent.run, lambda agent, request: list(agent.stream(request))])
def test_ctrl_c_stops_a_run_though_the_system_hands_it_to_another_thread(go):
    released, returned = threading.Event(), threading.Event()

    def dawdle():
        released.wait(0.1)  # until the main thread sleeps
        signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        released.wait(20)
        returned.set()

    with pytest.raises(KeyboardInterrupt):
        go(Agent(ScriptedModel([ToolCall(name="dawdle", args={}), "Done."]), [dawdle]), "Go.")
    assert not returned.is_set()
    released.set()
