"""The real server on loopback: in a thread, which is quick, or as the command that users start."""

import contextlib
import json
import re
import socket
import subprocess
import threading
import time

import httpx
import uvicorn

from smalti.cli.building import own_tools_of, with_settings
from smalti.cli.recipe import Recipe
from smalti.cli.site import RecipeSite
from smalti.web.app import create_app

TOKEN = "a-token-for-tests"


class Client(httpx.Client):
    def __init__(self, url, token=TOKEN):
        super().__init__(
            base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=100, trust_env=False
        )
        self.url, self.token, self.link = url, token, f"{url}/?token={token}"

    def json(self, path, **query):
        return self.get(f"/api/{path}", params=query).raise_for_status().json()

    def start(self, prompt, **more):
        return self.post("/api/runs", json={"prompt": prompt, **more}).raise_for_status().json()["run_id"]

    def events(self, run_id):
        lines = self.get(f"/api/runs/{run_id}/events").raise_for_status().text.split("\n")
        return [json.loads(line[6:]) for line in lines if line.startswith("data: ")]

    def ended(self, run_id):
        self.events(run_id)
        return self.json(f"runs/{run_id}")

    def run(self, prompt, **more):
        return self.ended(self.start(prompt, **more))


@contextlib.contextmanager
def in_a_thread(origins=(), **flags):
    recipe = with_settings(Recipe(**{"memory": True} | flags))
    with own_tools_of(recipe) as own:
        site = RecipeSite(recipe, own)
    server = uvicorn.Server(
        uvicorn.Config(create_app(site, TOKEN, (), origins), lifespan="off", log_level="error")
    )
    with socket.create_server(("127.0.0.1", 0)) as listening:
        thread = threading.Thread(target=server.run, args=([listening],), daemon=True)
        thread.start()
        with Client(f"http://127.0.0.1:{listening.getsockname()[1]}") as client:
            yield client
        server.should_exit = server.force_exit = True
        thread.join()


@contextlib.contextmanager
def in_a_process(*command, **options):
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, encoding="utf-8", **options
    ) as process:
        try:
            found = next(
                filter(None, (re.match(r"(http://\S+)/\?token=(\S+)", line) for line in process.stdout))
            )
            with Client(*found.groups()) as client:
                client.process = process
                yield client
        finally:
            process.kill()


def until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)
