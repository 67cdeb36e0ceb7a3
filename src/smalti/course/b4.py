"""B4: asks the model for one AIMessage, or has it plan."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from smalti.agent import Router
from smalti.agent.routing import EASY
from smalti.course.described_tool import tools_in
from smalti.course.files import InputError, Json, Outdir, PathLike, beside
from smalti.course.formats import messages_from
from smalti.course.mock import mock_label
from smalti.course.model_config import ModelConfig
from smalti.course.plans import Planning
from smalti.course.replies import PromptKeeper, one_reply, recorded
from smalti.course.skills import workspace_of
from smalti.course.tools_config import Toolset, data_root_in, tools_config_near
from smalti.messages import Message, request_index
from smalti.system.concurrency import in_background

log = logging.getLogger(__name__)

CHOICES = {
    "model_profile": ("large", "small", "auto"),
    "plan_and_execute": (None, "plan", "execute"),
    "planning": ("none", "plan_and_execute"),
    "schema_passing": ("prompt_injection", "native_tools"),
}
"""The first of each is the default."""


def generate_ai_message(
    model_config: PathLike,
    messages: Sequence[Any],
    tools_schema: Sequence[Any],
    mode: str = "prompt_json",
    artifact_dir: PathLike | None = None,
    artifact_stem: str | None = None,
    *,
    outdir: PathLike | None = None,
    model_profile: str = "large",
    plan_and_execute: str | None = None,
    tools_config: PathLike | None = None,
    use_native_tools: bool = False,
    planning: str = "none",
    schema_passing: str = "prompt_injection",
    toolset: str | None = None,
    expert_config_path: PathLike | None = None,
) -> Json:
    """Gives `ai_message`, `status`, `error`, `plan`, `task_results` and `schema_metadata`."""
    for name, value in zip(CHOICES, (model_profile, plan_and_execute, planning, schema_passing), strict=True):
        if value not in CHOICES[name]:
            raise InputError(f"{name} should be one of {CHOICES[name]}, not {value!r}.")
    config, out = ModelConfig(model_config, mode), Outdir(artifact_dir or outdir)
    tools = tools_in(tools_schema, "tools_schema")
    conversation = messages_from(messages, "messages", tools)
    profile = _routed(config, conversation, out) if model_profile == "auto" else model_profile
    chosen = config.choose(profile, use_native_tools or schema_passing == "native_tools")
    tools_config, keeper = tools_config or tools_config_near(model_config), PromptKeeper()
    if stage := plan_and_execute or (planning != "none" and planning):
        near = beside(model_config, "expert_models.yaml")
        experts = Path(expert_config_path) if expert_config_path else near if near.is_file() else None
        planner = Planning(
            config, chosen, Toolset(tools_config, toolset, only=list(tools)), experts, conversation, out
        )
        generated = planner.go(stage)
    else:
        if chosen.model.warning:
            log.warning("%s", chosen.model.warning)
        data_root = data_root_in(tools_config)  # `guided` checks a call's paths against it
        workspace = workspace_of(data_root if data_root.is_dir() else ".")
        with in_background(one_reply(chosen, conversation, tools, workspace, keeper)) as outcome:
            generated = outcome.result()
    return recorded(generated, chosen, tools, out, artifact_stem, keeper.text if config.saves_prompts else "")


def _routed(config: ModelConfig, messages: Sequence[Message], out: Outdir) -> str:
    request, small = messages[request_index(messages)].content, config.choose("small")
    if config.mode == "mock":
        label = mock_label(request)
    else:
        with in_background(Router(small.model).label(request)) as outcome:
            label = outcome.result()
    out.write("router_result.txt", label)
    if label != EASY:
        config.free_small()
    return "small" if label == EASY else "large"
