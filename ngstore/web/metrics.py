"""The Prometheus metrics of a server.

prometheus-client adds up several workers' counts through files, from which no label can be deleted. So
answers are counted under a keyed hash of their category, and get its name only while that category exists.
"""

import hmac
import re
from collections import Counter as Tally
from collections.abc import Iterable, Iterator, Sequence

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from ngstore.results import Prediction
from ngstore.web.outages import StoreWatch
from ngstore.web.served_file import ServedFile
from ngstore.web.settings import Settings

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    """One worker's counters, and the collector of all the workers'."""

    def __init__(self, settings: Settings, source: StoreWatch | ServedFile) -> None:
        self._source, self._secret, self._folder = source, settings.token.encode(), settings.metrics_folder
        own = self._own = CollectorRegistry()
        self._requests = Counter("ngstore_requests", "HTTP requests.", ["route", "status"], registry=own)
        self._seconds = Histogram(
            "ngstore_request_duration_seconds", "Time to reply.", ["route"], buckets=_BUCKETS, registry=own
        )
        self._answers = Counter("ngstore_answers", "Answers, by their best label.", ["key"], registry=own)
        self._abstentions = Counter("ngstore_abstentions", "Texts given no label.", ["reason"], registry=own)

    def count(self, route: str, status: int, seconds: float, answers: Sequence[Prediction]) -> None:
        """Count one request, and the answers in its reply."""
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)
        for (label, reason), number in Tally((x.label, x.abstained) for x in answers).items():
            if label is None:
                self._abstentions.labels(reason).inc(number)
            else:
                self._answers.labels(self._key(label)).inc(number)

    def exposition(self) -> bytes:
        """Return all the metrics in Prometheus's text format."""
        text: bytes = generate_latest(self)
        return text

    def collect(self) -> Iterator[Metric]:
        counted = MultiProcessCollector(None, self._folder) if self._folder else self._own
        for family in counted.collect():
            # Several workers have no common time of creation, so one does not report it either.
            family.samples = [sample for sample in family.samples if not sample.name.endswith("_created")]
            yield self._by_name(family) if family.name == "ngstore_answers" else family
        source = self._source
        yield GaugeMetricFamily("ngstore_revision", "The store's or the file's revision.", source.revision)
        yield GaugeMetricFamily("ngstore_ready", "1 if the server can answer.", source.is_ready())
        yield GaugeMetricFamily(
            "ngstore_stale", "1 if the store is out of reach, or the file is bad.", not source.is_current
        )

    def _by_name(self, counted: Metric) -> Metric:
        """Return the counts of answers under the names of the present categories, and without any others."""
        counts = {sample.labels["key"]: sample.value for sample in counted.samples}
        named = CounterMetricFamily(counted.name, counted.documentation, labels=["category"])
        categories = set(self._source.category_names())
        for name in sorted(categories | _parents(categories)):
            if name in categories or self._key(name) in counts:
                named.add_metric([name], counts.get(self._key(name), 0))
        return named

    def _key(self, category: str) -> str:
        return hmac.digest(self._secret, b"metrics:" + category.encode(), "sha256")[:12].hex()


def _parents(names: Iterable[str]) -> set[str]:
    """Return the parents that names would have as paths, since a parent can be an answer."""
    return {name[: found.start()].strip() for name in names for found in re.finditer("[/>]", name)}
