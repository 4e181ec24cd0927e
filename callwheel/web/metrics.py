"""Prometheus metrics. No label names a caller or an agent."""

from collections import Counter as Tally
from collections.abc import Iterator

from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from callwheel.access.scope import Scope
from callwheel.assembly import Assembly
from callwheel.news import views
from callwheel.problem import Forbidden
from callwheel.web.guard import WHO
from engine.commands import CallRecord, Entered, OfferRecord, Record
from engine.words import AgentState

WAITS = (1, 5, 10, 20, 30, 60, 120, 300, 600)


class Metrics(Collector):
    def __init__(self, parts: Assembly) -> None:
        self._parts = parts
        registry = self._registry = CollectorRegistry()
        self._calls = Counter("callwheel_calls", "Calls that have ended.", ["flow", "result"], registry=registry)
        self._rings = Counter("callwheel_rings", "Rings that have ended.", ["group", "outcome"], registry=registry)
        self._waits = Histogram(
            "callwheel_wait_seconds", "Waits of answered calls.", ["flow"], buckets=WAITS, registry=registry
        )
        ProcessCollector(registry=registry)
        registry.register(self)
        parts.router.listeners.append(self._note)

    def _note(self, news: Record | Entered) -> None:
        if isinstance(news, CallRecord) and news.result:
            self._calls.labels(news.flow or "", news.result).inc()
            if news.answered_at and not news.callback:
                self._waits.labels(news.flow).observe(news.answered_at - news.arrived_at)
        elif isinstance(news, OfferRecord) and news.outcome:
            self._rings.labels(news.group or "", news.outcome).inc()

    def collect(self) -> Iterator[Metric]:
        parts, floor = self._parts, self._parts.floor
        lines = {name: views.in_line(flow) for name, flow in floor.flows.items()}
        states = Tally(agent.shown.state for agent in floor.agents.values() if agent.shown)
        groups = {name: views.group(group) for name, group in floor.groups.items()}
        yield GaugeMetricFamily("callwheel_ready", "1 while calls are being routed.", parts.exchange.trouble is None)
        yield GaugeMetricFamily("callwheel_warnings", "How many `callwheel status` shows.", len(parts.warnings))
        yield GaugeMetricFamily("callwheel_callbacks", "Callbacks that are pending.", len(parts.callbacks.pending))
        for name, about, label, values in (
            ("waiting", "Callers who are waiting.", "flow", {flow: len(line) for flow, line in lines.items()}),
            (
                "longest_wait_seconds",
                "Of those who are waiting.",
                "flow",
                {flow: views.longest_wait(line, parts.now()) for flow, line in lines.items()},
            ),
            ("agents", "Agents in each state.", "state", {state.value: states[state] for state in AgentState}),
            ("free_agents", "Agents who are free.", "group", {name: one["free"] for name, one in groups.items()}),
            (
                "present_agents",
                "Agents who are ON and reachable.",
                "group",
                {name: one["present"] for name, one in groups.items()},
            ),
        ):
            gauge = GaugeMetricFamily(f"callwheel_{name}", about, labels=[label])
            for key, value in values.items():
                gauge.add_metric([key], value)
            yield gauge

    async def serve(self, request: web.Request) -> web.Response:
        if Scope(request[WHO], self._parts.site).groups is not None:
            raise Forbidden("the metrics are of the whole site: use an admin, or a wallboard with no groups")
        return web.Response(body=generate_latest(self._registry), headers={"Content-Type": "text/plain; version=0.0.4"})
