"""One fitted mix, arranged for the compiled loops that add up its votes."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Floats, Matches, Texts
from ngstore.classifiers import votes
from ngstore.classifiers.stacked.channels import Channel, Layout
from ngstore.classifiers.votes import Margins
from ngstore.kernels import mixing, scoring


class _Tally(NamedTuple):
    """What `scoring.add_votes` needs for one channel."""

    channel: Channel
    plane: int
    terms: votes.Terms
    factors: Floats


class Mix:
    """The weights of one mix. `priors` has what the sizes add to the text's scores and to its context's."""

    def __init__(
        self,
        layout: Layout,
        flat: Floats,
        margins: Mapping[Channel, Margins],
        priors: Floats,
        *,
        is_trained: bool,
    ) -> None:
        weights = layout.arranged(flat)
        self._base_weight, self._priors, self._is_trained = weights.base, priors, is_trained
        scale = layout.base.category_scale(margins[layout.words].totals)
        # Single precision halves the memory. Without a mix, the scores are `weighted`'s to the last digits.
        precision = np.float32 if is_trained else np.float64
        self._tallies = []
        for channel, of_votes in weights.votes.items():
            if channel not in layout.text and not of_votes.any():
                continue
            places = [votes.NAMES.index(name) for name in channel.votes]
            of_terms = np.zeros((4, len(votes.NAMES)))
            of_terms[0, places[0]] = 1
            of_terms[1 : 1 + channel.horizons, places[1:]] = of_votes[:, 1:]
            factors = np.empty((channel.horizons, len(scale), 3))
            factors[:, :, 0] = layout.text.get(channel, 0) * scale
            factors[:, :, 1] = of_votes[:, :1]
            factors[:, :, 2] = of_votes @ votes.backgrounds(margins[channel])[:, places].T
            terms = votes.Terms(layout.base.born_options, margins[channel], of_terms, precision)
            self._tallies.append(_Tally(channel, channel.plane, terms, factors))

    def planes(self, texts: Texts, matches_of: Callable[[Channel], Matches]) -> Floats:
        """Add up the texts' votes, into the planes of `kernels.mixing`."""
        planes = np.zeros((len(texts), mixing.PLANE_COUNT, self._priors.shape[1]))
        for channel, plane, terms, factors in self._tallies:
            matches = matches_of(channel)
            (stream, _, starts, firsts, counts), rows, postings, _ = matches
            table = postings.starts, postings.columns, terms.of(matches).ravel()
            scoring.add_votes(
                starts, firsts, counts, rows, stream.starts, texts.lengths, *table, factors, plane, planes
            )
        return planes

    def scores(self, planes: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the scores from the text, the scores from its context, and each text's best base score."""
        found: Any = mixing.mixed(planes, self._base_weight, self._priors, self._is_trained)
        return found  # type: ignore[no-any-return]

    def by_pair(
        self, texts: Texts, matches_of: Callable[[Channel], Matches], category: int, normalisers: Floats
    ) -> dict[Channel, Floats]:
        """Return what each pair of a text and an n-gram adds to one category's score."""
        added = {}
        for channel, _, terms, factors in self._tallies:
            matches, horizons = matches_of(channel), channel.horizons
            sublinear, *nearness = votes.emphasis(texts, matches).T
            first, *others = votes.in_category(matches, terms.of(matches), category).T
            in_base, first_weights, backgrounds = factors[:, category].T.copy()
            first_weights[0] += self._base_weight * in_base[0]
            values = np.outer(first_weights, sublinear * first) + others[:horizons]
            values += np.outer(backgrounds, matches.row_lengths > 0)
            divisors = np.ones(1) if channel.scheme.column else normalisers[:horizons]
            added[channel] = (values * nearness[:horizons] / divisors[:, None]).sum(axis=0)
        return added
