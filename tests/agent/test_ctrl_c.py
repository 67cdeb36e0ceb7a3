import signal
import threading
from concurrent.futures import Future

import pytest

from smalti import Agent
from smalti.messages import ToolCall
from smalti.models import ScriptedModel
from smalti.system.concurrency import wait_for_any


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


def test_a_wait_for_several_ends_with_the_first_with_its_time_or_with_ctrl_c():
    never, soon = Future(), Future()
    threading.Timer(0.05, soon.set_result, [None]).start()
    wait_for_any(never, soon)
    wait_for_any(never, seconds=0.01)
    assert (never.done(), soon.done()) == (False, True)
    giving_up = threading.Timer(20, never.set_result, [None])
    giving_up.start()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, lambda: signal.pthread_kill(threading.get_ident(), signal.SIGINT)).start()
        wait_for_any(never)
    giving_up.cancel()
    assert not never.done()
