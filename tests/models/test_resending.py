"""A server that closes a connection which it offered to keep, just as the next request arrives."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from smalti import Agent
from smalti.models import OpenAICompatible
from support.chat_server import calls, says


class Closing(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    has_answered = False

    def do_POST(self):
        self.server.requests += 1
        self.close_connection = self.has_answered or not self.server.replies
        # Closing with the body unread resets the connection, and closing after it ends it in order.
        if self.server.reads_the_body or not self.close_connection:
            self.rfile.read(int(self.headers["Content-Length"]))
        if not self.close_connection:
            body, self.has_answered = self.server.replies.pop(0).body.encode(), True
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture(params=[True, False], ids=["ended", "reset"])
def closing(request):
    with ThreadingHTTPServer(("127.0.0.1", 0), Closing) as server:
        server.reads_the_body, server.requests = request.param, 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def double(n: int):
    return n * 2


def run(server, *replies):
    server.replies = list(replies)
    model = OpenAICompatible(f"http://127.0.0.1:{server.server_port}/v1", retries=0, window=8192)
    return Agent(model, tools=[double]).run("Go.")


def test_the_request_goes_again_on_a_new_connection(closing):
    result = run(closing, calls("double", n=21), calls("double", n=42), says("84"))
    assert (result.status, result.answer, closing.requests) == ("success", "84", 5)


@pytest.mark.parametrize(("replies", "requests"), [([], 1), ([calls("double", n=21)], 3)])
def test_a_new_connection_that_is_dropped_is_a_fault(closing, replies, requests):
    result = run(closing, *replies)
    assert "Cannot reach" in result.error and closing.requests == requests
