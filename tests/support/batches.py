"""Numbered requests, and a reply that shows which one it answers."""

import json

from support.chat_server import says


def requests_in(write, count):
    return write("asks.jsonl", "".join(f'{{"prompt": "{number}"}}\n' for number in range(1, count + 1)))


def results_in(file):
    lines = file.with_name("asks.results.jsonl").read_text(encoding="utf-8").splitlines()
    return list(map(json.loads, lines))


def echoes(body):
    return says(f"Echo {body['messages'][-1]['content']}.")
