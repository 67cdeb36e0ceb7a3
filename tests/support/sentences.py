"""The sentences that the source can say to a user, with {} for each value."""

import ast
import re

_BETWEEN_SENTENCES = re.compile(r"(?<=[.?]) (?=\S)")


def _written(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return re.sub(r"%(?:[sdr]|\.0f)|\{[^}]*\}", "{}", node.value) if is_text else ""


def _sentences(nodes):
    return {
        sentence
        for node in nodes
        for sentence in _BETWEEN_SENTENCES.split(_written(node).strip())
        if sentence
    }


def written_in(files):
    return _sentences(node for file in files for node in ast.walk(ast.parse(file.read_bytes())))


def raised_in(files):
    raised = (n.exc for f in files for n in ast.walk(ast.parse(f.read_bytes())) if isinstance(n, ast.Raise))
    return _sentences(call.args[0] for call in raised if isinstance(call, ast.Call) and call.args)
