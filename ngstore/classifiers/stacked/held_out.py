"""The features of stored documents, each computed without that document."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Bools, Floats, Ints, Matches, Scheme, Texts, Training
from ngstore.classifiers import votes
from ngstore.classifiers.stacked import channels
from ngstore.classifiers.stacked.channels import Channel, Layout, Sums
from ngstore.classifiers.stacked.quoting import Readings
from ngstore.classifiers.stacked.recency import Source, Timeline
from ngstore.classifiers.votes import Margins
from ngstore.classifiers.weighted import stored_margins
from ngstore.kernels import mixing

#: A dated sample is scored in this many steps. A label seldom arrives before the very next record does.
STEPS = 20


class Features(NamedTuple):
    #: The features in the order of the `Layout`, indexed by text, category and feature.
    values: Any
    #: The base scores by horizon, and what `Layout.known_columns` returns.
    base: Floats
    known_columns: Bools
    coverage: Floats
    #: Whether each category has a document besides those that are held out.
    nonempty: Bools


class HeldOut(NamedTuple):
    """The votes of some texts, from which their features follow for any weight of quoted passages."""

    layout: Layout
    readings: Readings
    #: These have a row for each reading.
    sums: Sums
    coverage: Floats
    #: These are indexed by text and category. `log_sizes` also has the axis of `Weights.sizes`.
    category_scale: Floats
    log_sizes: Floats
    nonempty: Bools

    def base_scores(self, quoted_weight: float) -> Floats:
        """Return the base scores, indexed by text, category and horizon."""
        born = {x: self.readings.weighed(self.sums[x][..., :1], quoted_weight) for x in self.layout.text}
        return self.layout.base_scores(born, self.category_scale)

    def features(self, quoted_weight: float, *, normalised: bool = True) -> Features:
        base, precision = self.base_scores(quoted_weight), self.sums[self.layout.words].dtype
        normalisers = channels.normalisers(base) if normalised else np.ones_like(base[:, :1])
        values = np.empty((*base.shape[:2], self.layout.size), precision)
        first = 0
        for channel in self.layout.channels:
            sums = self.readings.weighed(self.sums[channel], quoted_weight)
            divisors = channels.divisors(channel, normalisers).astype(precision)
            last = first + channel.horizons * len(channel.votes)
            by_feature = divisors.repeat(len(channel.votes), axis=2)
            np.divide(sums.reshape(*sums.shape[:2], last - first), by_feature, out=values[:, :, first:last])
            first = last
        values[:, :, first] = (base / normalisers)[:, :, 0]
        values[:, :, first + 1 :] = self.log_sizes
        known = self.layout.known_columns(self.sums)[: len(base)]
        return Features(
            values, base, known, self.readings.chosen(self.coverage, quoted_weight), self.nonempty
        )


def leave_one_out(
    layout: Layout, training: Training, texts: Texts, labels: Sequence[tuple[int, ...]], precision: type[Any]
) -> HeldOut:
    """Compute the votes of training texts with their own documents subtracted.

    Recent counts and sizes are left out too, since they say nothing about an old document.
    """
    readings = Readings.of(texts)

    def counts_of(channel: Channel) -> tuple[Matches, Margins] | None:
        if channel.half_life:
            return None
        return training.match(channel.scheme, readings.texts), stored_margins(training, channel.scheme)

    # These are the full sizes, because a size that is one document short would leak the label.
    sizes = np.vstack([training.sizes, np.ones((len(layout.half_lives), len(training.sizes)))])
    own = votes.own_documents(labels, len(training.categories))
    return _held_out(layout, readings, own, counts_of, np.log(sizes), precision)


def from_earlier(layout: Layout, training: Training, timeline: Timeline, sample: Texts) -> HeldOut:
    """Compute the votes of the last documents of a timeline, each step of them from the earlier ones only."""
    readings = Readings.of(sample)
    stored: dict[Scheme, Source] = {}
    for scheme in {channel.scheme for channel in layout.channels}:
        counts = training.lookup(scheme, readings.texts.ngrams(scheme)[0])
        stored[scheme] = Source(counts.with_values(counts.documents), stored_margins(training, scheme))

    def step(rows: Ints) -> HeldOut:
        point, some = len(timeline) - len(sample) + int(rows[0]), Readings.of(sample.take(rows.tolist()))

        def counts_of(channel: Channel) -> tuple[Matches, Margins]:
            scheme, ngrams = channel.scheme, some.texts.ngrams(channel.scheme)[0]
            if channel.half_life:
                source = timeline.decayed(point, channel.half_life, scheme, ngrams)
            else:
                now = stored[scheme]
                source = timeline.before(point, scheme, now._replace(documents=now.documents.select(ngrams)))
            return Matches.of(some.texts, scheme, source.documents), source.margins

        sizes = np.maximum(training.sizes - timeline.sizes_from(point), 1)
        log_sizes = np.log(np.vstack([sizes, 1 + timeline.decayed_sizes(point, layout.half_lives)]))
        nothing = np.zeros((len(rows), len(sizes)), np.int32)
        return _held_out(layout, some, nothing, counts_of, log_sizes, np.float32)

    steps = list(map(step, np.array_split(np.arange(len(sample)), STEPS)))

    def by_reading(arrays: Sequence[Any]) -> Any:
        """Join the steps' arrays in the order of `readings`, which has all the whole texts first."""
        halves = [np.split(array, [len(each.nonempty)]) for array, each in zip(arrays, steps, strict=True)]
        return np.concatenate([*(whole for whole, _ in halves), *(own for _, own in halves)])

    sums = {channel: by_reading([each.sums[channel] for each in steps]) for channel in layout.channels}
    by_text = zip(*((x.category_scale, x.log_sizes, x.nonempty) for x in steps), strict=True)
    return HeldOut(
        layout, readings, sums, by_reading([x.coverage for x in steps]), *map(np.concatenate, by_text)
    )


def coverage(matches: Matches, sizes: Floats, own: Ints | None = None) -> Floats:
    """Return the share of each text's words that each category uses, without the text's `own` documents."""
    postings = matches.postings
    counts = postings.starts, postings.columns, postings.floats
    return np.asarray(mixing.coverage(matches.distinct.starts, matches.rows, *counts, sizes, own))


def _held_out(
    layout: Layout,
    readings: Readings,
    own_documents: Ints,
    counts_of: Callable[[Channel], tuple[Matches, Margins] | None],
    log_sizes: Floats,
    precision: type[Any],
) -> HeldOut:
    """Compute every channel's votes. Those of a channel that has no counts are 0."""
    sums, options, sources = {}, layout.base.born_options, readings.sources
    own, text_count = own_documents[sources], len(own_documents)
    for channel in layout.channels:
        counts = counts_of(channel)
        if counts is None:
            sums[channel] = np.zeros((*own.shape, channel.horizons, len(channel.votes)), precision)
            continue
        matches, margins = counts
        left = margins.without(own, matches.distinct.sizes[sources])
        sums[channel] = votes.left_out_sums(
            options, channel.votes, channel.horizons, readings.texts, matches, left, own, precision
        )
        if channel == layout.words:
            covered = coverage(matches, margins.sizes, own)
            scale, nonempty = (
                layout.base.category_scale(left.totals[:text_count]),
                left.sizes[:text_count] > 0,
            )
    by_text = np.broadcast_to(log_sizes.T, (*own_documents.shape, len(log_sizes)))
    return HeldOut(layout, readings, sums, covered, scale, by_text, nonempty)
