"""Checks of the model and the embedder, which are opened as a run would open them."""

import asyncio
from functools import partial

from smalti import settings
from smalti.agent import Router
from smalti.agent.routing import DIFFICULT, EASY, open_model
from smalti.cli.doctor.findings import Remarks, unfailing
from smalti.memory import FastEmbedder
from smalti.models import EmbeddedModel, Model, OpenAICompatible
from smalti.models.catalogue import CATALOGUE
from smalti.models.chat_client import without_credentials
from smalti.models.downloading import WAYS_TO_A_MODEL, NotHere
from smalti.models.engine import measure_programs
from smalti.models.engine.programs import BUNDLED
from smalti.models.engine.trials import HOW_TO_GET_ONE, Trial
from smalti.models.hubs import hub_obstacle
from smalti.models.machine import has_avx512
from smalti.search import multilingual


def check_model(name: str | None, base_url: str | None, offline: bool) -> Remarks:
    try:
        model = open_model(name, base_url)
        routes = (EASY, DIFFICULT)
        models = [asyncio.run(model.model_for(r)) for r in routes] if isinstance(model, Router) else [model]
    except NotHere as missing:
        yield "warning", str(missing)
        if missing.source and not offline:
            repository, filename = missing.source
            yield from _check_hub(repository, filename, may_fall_back=not (name or settings.text("MODEL")))
        return
    for model in models:
        yield from unfailing(partial(_check_backend, model, offline))


def _check_hub(repository: str, filename: str, may_fall_back: bool) -> Remarks:
    if not (obstacle := hub_obstacle(repository, filename)):
        yield "ok", f"The hub serves {repository}."
        return
    smaller = (e for e in CATALOGUE.values() if may_fall_back and e.automatic and e.repository != repository)
    other = next((e for e in smaller if e.path.exists() or not hub_obstacle(*e.source)), None)
    instead = f" A run will use {other.name!r}, which is {other.weakness}." if other else ""
    yield "warning" if other else "fault", f"Cannot get {repository}: {obstacle}.{instead} {WAYS_TO_A_MODEL}"


def _check_backend(model: Model, offline: bool) -> Remarks:
    if model.warning:
        yield "warning", model.warning
    if isinstance(model, EmbeddedModel):
        yield from _check_engines(model)
    elif isinstance(model, OpenAICompatible) and not offline:
        yield from _check_server(model)
    else:
        yield "ok", f"{model.name}, through {model.provider}, was not tried."


def _check_engines(model: EmbeddedModel) -> Remarks:
    chosen, *others = measure_programs(model.path, model.name)
    yield "ok", f"The engine loads {model.path}. It is {_described(chosen)}."
    for other in others:
        yield "warning" if other.fault else "ok", f"Not used: {_described(other)}."
    if chosen.program == BUNDLED and not chosen.gpus:
        if has_avx512() and "AVX512" not in chosen.instructions:
            yield "warning", f"The processor has AVX-512, which this engine leaves unused. {HOW_TO_GET_ONE}"
        elif not others:
            yield "ok", f"This machine may have more speed to give. {HOW_TO_GET_ONE}"


def _described(trial: Trial) -> str:
    if trial.fault:
        return f"{trial.program}: {trial.fault}"
    speed = f"reads {trial.reading:.0f} and writes {trial.writing:.1f} tokens a second"
    return f"{trial.program} ({', '.join(trial.gpus or trial.instructions) or 'plain code'}), which {speed}"


def _check_server(model: OpenAICompatible) -> Remarks:
    names, server = asyncio.run(model.listed_names()), without_credentials(model.base_url)
    calling = asyncio.run(model.find_calling())
    if model.kind:
        obeys = "obeys a constraint" if calling == "guided" else "has not shown that it obeys a constraint"
        yield (
            "ok" if calling == "guided" else "warning",
            f"{model.kind.name} {obeys}, so calls are {calling}.",
        )
    if {model.name, f"{model.name}:latest"} & set(names) or (model.name == "default" and len(names) == 1):
        yield "ok", f"{server} serves {names[0] if len(names) == 1 else model.name}."
    else:  # no fault, since llama.cpp's server answers to any name
        listed = ", ".join(names[:20]) or "no models"
        yield "warning", f"{server} does not list {model.name!r}. It lists {listed}. Name one with -m."


def check_embedder() -> Remarks:
    name = settings.text("EMBEDDER")
    if name and name not in ("none", multilingual.NAME):
        yield from check_loading(FastEmbedder(name, download=False))
    elif name != "none" and multilingual.MultilingualEmbedder().path.exists():
        yield (
            "ok",
            f"{'Files and memory' if name else 'Files'} are searched by meaning too.",
        )
    else:
        yield (
            "ok",
            f"None is here, so search goes by words. `smalti models pull {multilingual.NAME}` adds meaning.",
        )


def check_loading(embedder: FastEmbedder) -> Remarks:
    embedder.embed(["Does it load?"])
    yield "ok", f"The embedder in {embedder.weights[0]} loads."
