"""A server that closes a connection which it offered to keep, just as the next request arrives."""

import socket
import struct

import pytest

from smalti import Agent
from smalti.models import OpenAICompatible
from support.chat_server import Handler, calls, says


class Closing(Handler):
    """Answers once on a connection, and not at all when each reply has been given."""

    protocol_version = "HTTP/1.1"
    has_answered = False

    def do_GET(self):
        self.close_connection = self.command == "GET"  # a look at the server, whose reply states no length
        super().do_GET()

    def do_POST(self):
        self.server.requests += 1
        if self.has_answered or not self.server.responses[0]:
            self._hang_up()
        else:
            self.has_answered = True
            super().do_POST()

    def _hang_up(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.close_connection = True
        if self.server.resets:  # closed here, since the server would first end it in order
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            socket.close(self.connection.detach())


@pytest.fixture(params=[False, True], ids=["ended", "reset"])
def closing(server, request):
    server.RequestHandlerClass, server.resets, server.requests = Closing, request.param, 0
    return server


def double(n: int):
    return n * 2


def run(server, *replies):
    for reply in replies:
        reply.headers["Content-Length"] = str(len(reply.body.encode()))
    server.will(*replies, None)
    return Agent(OpenAICompatible(server.url, retries=0, window=8192), tools=[double]).run("Go.")


def test_the_request_goes_again_on_a_new_connection(closing):
    result = run(closing, calls("double", n=21), calls("double", n=42), says("84"))
    assert (result.status, result.answer, closing.requests) == ("success", "84", 5)


@pytest.mark.parametrize(("replies", "requests"), [([], 1), ([calls("double", n=21)], 3)])
def test_a_new_connection_that_is_dropped_is_a_fault(closing, replies, requests):
    result = run(closing, *replies)
    assert "Cannot reach" in result.error and closing.requests == requests
