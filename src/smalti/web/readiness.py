"""Gets the model ready before the first request, and keeps what there is to tell of that."""

import asyncio
import logging
from contextvars import ContextVar
from functools import partial
from typing import Literal

from pydantic import BaseModel, Field

from smalti.errors import SmaltiError
from smalti.system.concurrency import off_loop
from smalti.web.site import Choices, Site

log = logging.getLogger(__name__)

_told: ContextVar["ModelState | None"] = ContextVar("told", default=None)


class ModelState(BaseModel):
    status: Literal["idle", "preparing", "ready", "failed"] = "idle"
    doing: str = ""
    percent: int | None = None
    warnings: list[str] = Field(default_factory=list)
    error: str = ""


class _Listener(logging.Handler):
    """The library tells of slow work in its log. Other work logs there too, but in another context."""

    def emit(self, record: logging.LogRecord) -> None:
        if not (state := _told.get()):
            return
        if record.levelno >= logging.WARNING:
            state.warnings.append(record.getMessage())
        else:
            state.doing = getattr(record, "doing", record.getMessage())
            state.percent = getattr(record, "percent", None)


class Readiness:
    def __init__(self, site: Site) -> None:
        self._site, self.state, self._model = site, ModelState(), ""

    def begin(self, choices: Choices) -> None:
        if self._site.prepares_model and (self.state.status == "failed" or choices.model != self._model):
            self.state, self._model = ModelState(status="preparing"), choices.model
            self._task = asyncio.create_task(self._prepare(choices, self.state))

    async def _prepare(self, choices: Choices, state: ModelState) -> None:
        logger, listener = logging.getLogger("smalti"), _Listener()
        level = logger.level
        logger.setLevel(min(logger.getEffectiveLevel(), logging.INFO))
        logger.addHandler(listener)
        _told.set(state)
        try:
            model = (await off_loop(partial(self._site.agent_for, choices))).model
            state.warnings += filter(None, [model.warning])
            await model.find_window()  # which loads one that Smalti runs itself
            state.status = "ready"
        except Exception as error:
            state.status, state.error = "failed", str(error)
            if not isinstance(error, SmaltiError):
                log.exception("The model could not be prepared.")
        finally:
            logger.removeHandler(listener)
            logger.setLevel(level)
