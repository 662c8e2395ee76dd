"""Prometheus metrics. They are counts, times and states: no label holds speech or a person's name."""

from __future__ import annotations

from collections.abc import Iterator

from fastapi import APIRouter, Response
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from behaviors.events import Event, Remembered, Seen
from controller.floor import Floor
from controller.home.news import Status
from controller.loop import Controller
from controller.recovery import Recovery

STAGE_BUCKETS = (0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 30)
TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"


def metrics_routes(controller: Controller) -> APIRouter:
    routes, registry = APIRouter(), CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_States(controller))
    turns = Counter("egg_turns", "Turns that have ended.", ["source", "outcome"], registry=registry)
    stages = Histogram(
        "egg_turn_stage_seconds",
        "When an answered turn reached each stage, from the end of the speech.",
        ["source", "stage"],
        buckets=STAGE_BUCKETS,
        registry=registry,
    )
    passes = Counter("egg_detector_passes", "Frames that were analysed.", ["camera"], registry=registry)

    def count(event: Event) -> None:
        if isinstance(event, Seen):
            passes.labels(event.camera).inc()
        elif isinstance(event, Remembered):
            record = event.record
            turns.labels(record.source, record.outcome).inc()
            if record.outcome == "answered":
                for stage, milliseconds in record.timings_ms.items():
                    stages.labels(record.source, stage).observe(max(milliseconds, 0) / 1000)

    controller.listeners.append(count)

    @routes.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(registry), media_type=TEXT_FORMAT)

    return routes


class _States(Collector):
    """Read at each scrape, so they cost nothing between two."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller

    def collect(self) -> Iterator[Metric]:
        controller, snapshot = self._controller, self._controller.snapshot
        floor = GaugeMetricFamily("egg_floor_state", "1 for the floor's present state.", labels=["state"])
        for state in Floor.STATES:
            floor.add_metric([state], state == snapshot.floor)
        parts = GaugeMetricFamily(
            "egg_component_state", "1 for each component's present state.", labels=["component", "state"]
        )
        faults = GaugeMetricFamily("egg_component_fault", "1 while it has a fault.", labels=["component"])
        for part in snapshot.components:
            faults.add_metric([part.name], part.fault is not None)
            for state in Recovery.STATES:
                parts.add_metric([part.name, state], state == part.state)
        yield from (floor, parts, faults)
        yield GaugeMetricFamily("egg_muted", "1 while the microphone is muted.", snapshot.muted)
        yield GaugeMetricFamily(
            "egg_alertness", "The share of the full rates for looking.", snapshot.alertness
        )
        since_tick = controller.clock.now() - controller.ticked_at
        yield GaugeMetricFamily("egg_tick_age_seconds", "Since the control loop last ticked.", since_tick)
        yield CounterMetricFamily(
            "egg_refused_utterances", "Utterances refused in overload.", snapshot.refused_utterances
        )
        if (people := Status.of(controller).people) is not None:
            yield GaugeMetricFamily("egg_people", "The most people that one camera sees.", people)
