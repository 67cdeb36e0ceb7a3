"""The part of the Transformers backend that imports PyTorch."""

import json
import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers

from smalti.errors import ContextOverflow, ModelError, SmaltiError
from smalti.messages import ToolSchema, Usage, UserMessage
from smalti.models.base import Completion, OnText, Request
from smalti.models.chat_wire import encode_messages
from smalti.models.control_tokens import as_plain_text
from smalti.models.transformers_decoding import FirstTokenOdds, HeldToGrammar, PromptCaches

log = logging.getLogger(__name__)

_PROBE: ToolSchema = {
    "type": "function",
    "function": {"name": "probe_tool", "description": "", "parameters": {"type": "object", "properties": {}}},
}


class Runtime:
    def __init__(
        self,
        folder: Path,
        tokenizer: Path,
        dtype: str | None,
        device_map: str | Mapping[str, Any],
        max_memory: Mapping[int | str, int | str] | None,
    ) -> None:
        self._max_memory = max_memory and {
            int(k) if str(k).isdecimal() else k: v for k, v in max_memory.items()
        }
        self._folder, self._device_map, self._caches = folder, device_map, PromptCaches()
        on_cpu = device_map == "cpu" or not (torch.cuda.is_available() or torch.backends.mps.is_available())
        self._dtype = dtype or ("float32" if on_cpu else "auto")  # most CPUs are slow at half precision
        if self._dtype != "auto" and not isinstance(getattr(torch, self._dtype, None), torch.dtype):
            raise ModelError(f"There is no dtype {dtype!r}. Use bfloat16, float16, float32 or auto.")
        with self._failing_clearly("read the tokenizer and chat template of"):
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                tokenizer, local_files_only=True, trust_remote_code=False
            )
            self.takes_tools = "probe_tool" in self._prompt(
                Request([UserMessage(content="Hi")], [_PROBE]), {}
            )

    def generate(
        self,
        request: Request,
        options: Mapping[str, Any],
        window: int,
        on_text: OnText,
        stopped: threading.Event,
    ) -> Completion:
        if request.tools and not self.takes_tools:
            raise ModelError(f"The chat template in {self._folder} leaves tools out. Use --calling prompted.")
        with self._failing_clearly("run"):
            prompt = self._prompt(request, options["chat_template_kwargs"])
            inputs = self._tokenizer(prompt, add_special_tokens=False, return_tensors="pt", verbose=False)
            length = inputs["input_ids"].shape[1]
            if length >= window:
                raise ContextOverflow(
                    f"The conversation has {length} tokens, and the window is {window}.", window
                )
            ends = self._ends()
            streamer = transformers.TextStreamer(self._tokenizer, skip_prompt=True, skip_special_tokens=True)
            streamer.on_finalized_text = lambda text, stream_end=False: on_text(text)
            sampling = {
                name: options[name] for name in ("temperature", "top_p", "top_k", "min_p") if name in options
            }
            cache, cached = self._caches.take(inputs["input_ids"][0].tolist())
            first = FirstTokenOdds(self._tokenizer, options.get("top_logprobs", 0))
            held = [HeldToGrammar(self._vocabulary, request.grammar)] if request.grammar else []
            output = self._model.generate(
                **inputs.to(self._model.device),
                past_key_values=cache,
                return_dict_in_generate=True,
                logits_processor=[first, *held],
                max_new_tokens=min(options["max_tokens"], window - length),
                eos_token_id=ends,
                pad_token_id=ends[0],
                streamer=streamer,
                stopping_criteria=[lambda tokens, scores, **others: stopped.is_set()],
                **({"do_sample": True, **sampling} if options["temperature"] else {"do_sample": False}),
            )
        tokens = output.sequences[0].tolist()
        self._caches.keep(tokens, output.past_key_values, window)
        written = tokens[length:]
        has_ended = written[-1] in ends
        # Special tokens stay in, since some families mark their calls with them.
        text = self._tokenizer.decode(written[:-1] if has_ended else written)
        usage = Usage(prompt_tokens=length, cached_tokens=cached, completion_tokens=len(written))
        return Completion(text, cut_off=not has_ended, usage=usage, first_token_odds=first.odds)

    @cached_property
    def _vocabulary(self) -> Any:
        import llguidance.hf

        size = max(self._model.get_output_embeddings().weight.shape[0], len(self._tokenizer))
        return llguidance.hf.from_tokenizer(self._tokenizer, size, self._ends()[0])

    @cached_property
    def _model(self) -> Any:
        log.info("Loading %s", self._folder.name)
        transformers.utils.logging.disable_progress_bar()
        with self._failing_clearly("load"):
            return transformers.AutoModelForCausalLM.from_pretrained(
                self._folder,
                dtype=self._dtype,
                device_map=self._device_map,
                max_memory=self._max_memory,
                local_files_only=True,
                use_safetensors=True,
                trust_remote_code=False,
            )

    def _ends(self) -> list[int]:
        given = self._model.generation_config.eos_token_id
        tokens = [self._tokenizer.eos_token_id, *(given if isinstance(given, list) else [given])]
        return [token for token in tokens if token is not None]

    def _prompt(self, request: Request, template_options: Mapping[str, Any]) -> str:
        turns = encode_messages([as_plain_text(message) for message in request.messages], with_media=False)
        for call in (call for turn in turns for call in turn.get("tool_calls", ())):
            call["function"]["arguments"] = json.loads(
                call["function"]["arguments"]
            )  # templates want a mapping
        return str(
            self._tokenizer.apply_chat_template(
                turns,
                tools=list(request.tools) or None,
                add_generation_prompt=True,
                tokenize=False,
                **template_options,
            )
        )

    @contextmanager
    def _failing_clearly(self, verb: str) -> Iterator[None]:
        try:
            yield
        except SmaltiError:
            raise
        except Exception as error:  # Transformers, PyTorch, safetensors and Jinja each have their own
            cause = " ".join(str(error).split())[:300]
            raise ModelError(
                f"Cannot {verb} the model in {self._folder}: {type(error).__name__}: {cause}"
            ) from error
