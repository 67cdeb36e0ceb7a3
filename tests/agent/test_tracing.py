from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes

from smalti import Agent
from smalti.agent.tracing import Tracing
from smalti.skills import calculator, task
from support.steps import call, following


def test_spans_follow_the_conventions_nest_and_hold_no_text():
    def decide(request):
        last = request.messages[-1]
        if last.role == "tool":
            return "private answer"
        return (
            call("task", request="private part")
            if "job" in last.content
            else call("calculator", expression="1/0")
        )

    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    Agent(following(decide), [calculator, task], extensions=[Tracing(provider)]).run("private job")
    spans = {span.context.span_id: span for span in exporter.get_finished_spans()}

    def path(span):
        return [*(path(spans[span.parent.span_id]) if span.parent else []), span.name]

    (failed,) = (span for span in spans.values() if "error.type" in span.attributes)
    agent = "invoke_agent smalti"
    assert path(failed) == [agent, "execute_tool task", agent, "execute_tool calculator"]
    assert [span.name for span in spans.values()].count("chat scripted") == 4
    used = {name for span in spans.values() for name in span.attributes}
    assert used - {"error.type"} <= {v for v in vars(gen_ai_attributes).values() if isinstance(v, str)}
    assert not any("private" in span.to_json() for span in spans.values())
