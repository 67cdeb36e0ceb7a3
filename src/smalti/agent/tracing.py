"""OpenTelemetry spans, named by the GenAI conventions. They hold no prompt, argument, result or answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from smalti import events
from smalti.agent.extension import Extension, Proceed, RunContext
from smalti.errors import SmaltiError
from smalti.messages import ToolCall, ToolMessage, Usage
from smalti.models.base import Completion, Request

if TYPE_CHECKING:
    from opentelemetry.trace import Span, Tracer, TracerProvider

_MISSING = "Tracing needs OpenTelemetry. Install it with: pip install 'smalti[otel]'"


class Tracing(Extension):
    """Reports each run, request and call to OpenTelemetry.

    Spans go to this provider, or else to the one that your program has set up.
    """

    def __init__(self, provider: "TracerProvider | None" = None) -> None:
        try:
            from opentelemetry import trace
        except ImportError:
            raise SmaltiError(_MISSING) from None
        self._tracer = trace.get_tracer("smalti", tracer_provider=provider)

    @classmethod
    def exporting(cls) -> "Tracing":
        """Sends spans over OTLP and HTTP, to where the usual `OTEL_` variables say."""
        try:
            from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
            from opentelemetry.sdk.resources import OTELResourceDetector, Resource
            from opentelemetry.sdk.trace import TracerProvider
            from opentelemetry.sdk.trace.export import BatchSpanProcessor
        except ImportError:
            raise SmaltiError(_MISSING) from None
        resource = Resource.create({"service.name": "smalti"}).merge(OTELResourceDetector().detect())
        provider = TracerProvider(resource=resource)
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        return cls(provider)

    def for_run(self, run: RunContext) -> Extension:
        return _TracedRun(self._tracer, run)


class _TracedRun(Extension):
    def __init__(self, tracer: "Tracer", run: RunContext) -> None:
        self._tracer, self._run = tracer, run
        self._common = {
            "gen_ai.provider.name": run.model.provider,
            "gen_ai.request.model": run.model.name,
            "gen_ai.conversation.id": run.run_id,
        }
        attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "smalti", **self._common}
        self._span = tracer.start_span("invoke_agent smalti", attributes=attributes)
        run.listeners.append(self._end_with_the_run)

    async def around_model(self, request: Request, proceed: Proceed[Request, Completion]) -> Completion:
        with self._inner("chat", self._run.model.name, "CLIENT", self._common) as span:
            completion = await proceed(request)
            reason = "length" if completion.cut_off else "tool_calls" if completion.calls else "stop"
            span.set_attributes({"gen_ai.response.finish_reasons": [reason], **_counts(completion.usage)})
            return completion

    async def around_tool(self, call: ToolCall, proceed: Proceed[ToolCall, ToolMessage]) -> ToolMessage:
        attributes = {
            "gen_ai.tool.name": call.name,
            "gen_ai.tool.call.id": call.id,
            "gen_ai.tool.type": "function",
        }
        with self._inner("execute_tool", call.name, "INTERNAL", attributes) as span:
            message = await proceed(call)
            if message.result.error:
                _fail(span, message.result.error.code)
            return message

    @contextmanager
    def _inner(self, operation: str, subject: str, kind: str, attributes: dict[str, Any]) -> Iterator["Span"]:
        from opentelemetry import trace

        with self._tracer.start_as_current_span(
            f"{operation} {subject}",
            trace.set_span_in_context(self._span),
            trace.SpanKind[kind],
            {"gen_ai.operation.name": operation, **attributes},
            record_exception=False,  # its message may quote the user's text
            set_status_on_exception=False,
        ) as span:
            try:
                yield span
            except Exception as error:
                _fail(span, type(error).__name__)
                raise

    def _end_with_the_run(self, event: events.Event) -> None:
        if isinstance(event, events.RunEnded):
            self._span.set_attributes(_counts(self._run.result.usage))
            if event.status not in ("success", "waiting_for_approval"):
                _fail(self._span, event.status)
            self._span.end()


def _counts(usage: Usage) -> dict[str, int]:
    return {
        "gen_ai.usage.input_tokens": usage.prompt_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
        "gen_ai.usage.output_tokens": usage.completion_tokens,
    }


def _fail(span: "Span", kind: str) -> None:
    from opentelemetry.trace import StatusCode

    span.set_attribute("error.type", kind)
    span.set_status(StatusCode.ERROR)
