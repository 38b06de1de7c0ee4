"""The features of stored documents, each computed without that document."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Bools, Floats, Ints, Ngrams, Scheme, Texts, Training
from ngstore.classifiers import left_out
from ngstore.classifiers.stacked import channels, coverage, emphasis, votes
from ngstore.classifiers.stacked.channels import Channel, Layout, Sums
from ngstore.classifiers.stacked.recency import Timeline
from ngstore.classifiers.stacked.votes import Source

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
    #: The votes of the whole texts, and of their own words alone.
    whole: Sums
    own: Sums
    #: The rest are indexed by text and category. `log_sizes` also has the axis of `Weights.sizes`.
    whole_coverage: Floats
    own_coverage: Floats
    category_scale: Floats
    log_sizes: Floats
    nonempty: Bools

    def base_scores(self, quoted_weight: float) -> Floats:
        """Return the base scores, indexed by text, category and horizon."""
        own, whole = (self.layout.base_scores(sums, self.category_scale) for sums in (self.own, self.whole))
        return own + quoted_weight * (whole - own)

    def features(self, quoted_weight: float, *, normalised: bool = True) -> Features:
        base = self.base_scores(quoted_weight)
        normalisers = channels.normalisers(base) if normalised else np.ones_like(base[:, :1])
        parts = []
        for channel in self.layout.channels:
            sums = self.own[channel]
            if sums is not self.whole[channel]:
                sums = sums + quoted_weight * (self.whole[channel] - sums)
            divisors = channels.divisors(channel, normalisers)
            parts.append((sums / divisors[..., None]).reshape(*sums.shape[:2], np.prod(sums.shape[2:])))
        values = np.concatenate([*parts, (base / normalisers)[:, :, :1], self.log_sizes], 2)
        covered = self.own_coverage if emphasis.is_own_only(quoted_weight) else self.whole_coverage
        return Features(values, base, self.layout.known_columns(self.whole), covered, self.nonempty)


def stored_source(training: Training, scheme: Scheme, ngrams: Ngrams) -> Source:
    """Look n-grams up in the stored counts."""
    stored = training.lookup(scheme, ngrams)
    return Source(stored.with_values(stored.documents), training.totals(scheme).documents, training.sizes)


def leave_one_out(
    layout: Layout, training: Training, texts: Texts, labels: Sequence[tuple[int, ...]]
) -> HeldOut:
    """Compute the votes of training texts with their own documents subtracted.

    Recent counts and sizes are left out too, since they say nothing about an old document.
    """
    own = left_out.own_documents(labels, len(training.categories))

    def source_of(channel: Channel, ngrams: Ngrams) -> Source | None:
        return None if channel.half_life else stored_source(training, channel.scheme, ngrams)

    # These are the full sizes, because a size that is one document short would leak the label.
    sizes = np.vstack([training.sizes, np.ones((len(layout.half_lives), len(training.sizes)))])
    return _held_out(layout, texts, own, source_of, np.log(sizes))


def from_earlier(layout: Layout, training: Training, timeline: Timeline, sample: Texts) -> HeldOut:
    """Compute the votes of the last documents of a timeline, each step of them from the earlier ones only."""
    schemes = {channel.scheme for channel in layout.channels}
    stored = {scheme: stored_source(training, scheme, sample.count(scheme).ngrams) for scheme in schemes}

    def step(rows: Ints) -> HeldOut:
        point = len(timeline) - len(sample) + int(rows[0])

        def source_of(channel: Channel, ngrams: Ngrams) -> Source:
            if channel.half_life:
                return timeline.decayed(point, channel.half_life, channel.scheme, ngrams)
            now = stored[channel.scheme]
            return timeline.before(
                point, channel.scheme, now._replace(documents=now.documents.select(ngrams))
            )

        sizes = np.maximum(training.sizes - timeline.sizes_from(point), 1)
        log_sizes = np.log(np.vstack([sizes, 1 + timeline.decayed_sizes(point, layout.half_lives)]))
        nothing = np.zeros((len(rows), len(sizes)), np.int32)
        return _held_out(layout, sample.take(rows.tolist()), nothing, source_of, log_sizes)

    _, whole, own, *arrays = zip(*map(step, np.array_split(np.arange(len(sample)), STEPS)), strict=True)
    whole_sums, own_sums = (
        {channel: np.concatenate([sums[channel] for sums in steps]) for channel in layout.channels}
        for steps in (whole, own)
    )
    return HeldOut(layout, whole_sums, own_sums, *map(np.concatenate, arrays))


def _held_out(
    layout: Layout,
    texts: Texts,
    own_documents: Ints,
    source_of: Callable[[Channel, Ngrams], Source | None],
    log_sizes: Floats,
) -> HeldOut:
    """Compute every channel's votes. Those of a channel that has no source are 0."""
    whole: dict[Channel, Any] = {}
    own: dict[Channel, Any] = {}
    shape = own_documents.shape
    for channel in layout.channels:
        scheme, horizons = channel.scheme, channel.horizons
        counts = texts.count(scheme)
        source = source_of(channel, counts.ngrams)
        if source is None:
            whole[channel] = own[channel] = np.zeros((*shape, len(horizons), len(channel.votes)), np.float32)
            continue
        weights = emphasis.of_whole(texts, scheme, horizons)
        if texts.own is not texts:
            weights = emphasis.Emphasis(*np.hstack([weights, emphasis.of_own_words(texts, scheme, horizons)]))
        sums = votes.left_out_sums(layout.base, channel.votes, counts, weights, source, own_documents)
        whole[channel] = sums[:, :, : len(horizons)]
        own[channel] = whole[channel] if texts.own is texts else sums[:, :, len(horizons) :]
        if channel == layout.words:
            scale = layout.base.category_scale(source.totals - own_documents * counts.document_sums[:, None])
            covered = [
                coverage.left_out_of(counts, row, source, own_documents)
                for row in weights.distinct[:: len(horizons)]
            ]
            nonempty = source.sizes > own_documents
    return HeldOut(
        layout,
        whole,
        own,
        covered[0],
        covered[-1],
        scale,
        np.broadcast_to(log_sizes.T, (*shape, len(log_sizes))),
        nonempty,
    )
