"""A real HTTP server on loopback that plays back the responses a test gives it."""

import json
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: str | bytes | Iterable[str]
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "application/json"})


def events(*chunks, done=True):
    lines = [chunk if isinstance(chunk, str) else f"data: {json.dumps(chunk)}" for chunk in chunks]
    body = "".join(f"{line}\n\n" for line in lines + ["data: [DONE]"] * done)
    return Response(body, headers={"Content-Type": "text/event-stream"})


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def says(text):
    return events(delta(content=text), delta("stop"))


def pauses(first, go_on, rest=""):
    """The start of a reply, and the rest once the event is set."""

    def pieces():
        yield events(delta(content=first), done=False).body
        while not go_on.wait(0.02):
            yield ": still here\n\n"
        yield says(rest).body

    return lambda request: Response(pieces(), headers={"Content-Type": "text/event-stream"})


def calls(name, **args):
    part = {"index": 0, "id": "a", "function": {"name": name, "arguments": json.dumps(args)}}
    return events(delta(tool_calls=[part]), delta("tool_calls"))


def refuses(status, message, **headers):
    return Response(json.dumps({"error": {"message": message}}), status, headers)


class ChatServer(ThreadingHTTPServer):
    """The last response is given again to every later request. A function makes one from the request."""

    request_queue_size = 512

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.responses, self.bodies, self.headers, self.paths = [], [], [], []
        self.hung_up = threading.Event()
        self.answers_gets = True
        self.pages = {"/v1/models": None, "/api/version": None}
        """What a GET finds in place of a response. Where `answers_gets` is off, it finds nothing else."""

    def will(self, *responses):
        self.responses = list(responses)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    body = None

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.body = json.loads(body) if "json" in self.headers["Content-Type"] else body
        self.server.bodies.append(self.body)
        self.do_GET()

    def do_GET(self):
        response = self._begin()
        try:
            for piece in [response.body] if isinstance(response.body, str | bytes) else response.body:
                self.wfile.write(piece if isinstance(piece, bytes) else piece.encode())
        except ConnectionError:
            self.server.hung_up.set()

    def do_HEAD(self):
        self._begin()

    def _begin(self):
        if self.server.pages.get(self.path, True):  # not a look at what kind of server this is
            self.server.headers.append(self.headers)
            self.server.paths.append(self.path)
        waiting = self.server.responses
        if self.command == "GET" and (not self.server.answers_gets or self.path in self.server.pages):
            page = self.server.pages.get(self.path)
            response = Response(json.dumps(page)) if page else refuses(404, "not found")
        else:
            response = waiting.pop(0) if len(waiting) > 1 else waiting[0]
            response = response(self.body) if callable(response) else response
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        return response

    def log_message(self, *args):
        pass


def unbriefed(content):
    """A request as the user typed it."""
    return content.rpartition("</files>\n\n")[2]
