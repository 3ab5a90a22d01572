"""A party's figures for Prometheus."""

from collections.abc import Iterator, Mapping

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from harness.service.web import Page

_CONTENT_TYPE = "text/plain; version=0.0.4"
_GAUGES = ("queue", "waiting", "outbox", "unconfirmed", "unfinished", "halted", "keys")


class _Figures(Collector):
    def __init__(self, figures: Mapping[str, int]) -> None:
        self._figures = figures

    def collect(self) -> Iterator[Metric]:
        for name, value in self._figures.items():
            family = GaugeMetricFamily if name in _GAUGES else CounterMetricFamily
            yield family(f"transcipher_{name}", f"The figure {name} of /status.", value)


def metrics_page(figures: Mapping[str, int]) -> Page:
    registry = CollectorRegistry()
    registry.register(_Figures(figures))
    return Page(generate_latest(registry), _CONTENT_TYPE)
