"""Before gigabytes are downloaded, offers the models that a running Ollama has."""

import sys

from smalti import settings
from smalti.cli.asking import read_answer
from smalti.cli.terminal import note
from smalti.models.choosing import ollamas_models, would_download

_MOST_OFFERED = 9


def model_of_ollamas() -> str | None:
    """The one that the user picks, as `-m` takes it. None where the default model is to be used."""
    if not (sys.stderr.isatty() and would_download()) or not (names := ollamas_models()[:_MOST_OFFERED]):
        return None
    choices = {str(number): name for number, name in enumerate(names, 1)}
    listed = "".join(f"  {number}  {name}\n" for number, name in choices.items())
    question = f"Ollama is running, and has:\n{listed}Which one? Enter alone downloads Smalti's own model: "
    while answer := read_answer(question):
        if chosen := choices.get(answer) or next((n for n in names if n == f"ollama:{answer}"), None):
            note(f'To use it always, put model = "{chosen}" in {settings.config_path()}.')
            return chosen
    return None
