"""One fitted mix, arranged for the compiled loops that add up its votes."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ngstore.api import Floats, Ints, Matches, Postings, Scheme, Texts
from ngstore.classifiers import votes
from ngstore.classifiers.stacked.channels import Channel, Layout
from ngstore.classifiers.votes import Margins
from ngstore.kernels import mixing, tally

_Table: TypeAlias = "tally.VoteTable | _FirstVotes"


class _Tally(NamedTuple):
    """One channel's part in a mix. `tally.VoteTable` describes the factors."""

    channel: Channel
    factors: Floats
    table: votes.Kept[_Table]


class ArrangedMix:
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
            terms_of = partial(
                votes.terms_of, options=layout.base.born_options, margins=margins[channel], weights=of_terms
            )
            make_table: Callable[..., _Table] = _vote_table if is_trained else _FirstVotes
            table = votes.Kept(partial(make_table, terms_of, factors, channel.plane))
            self._tallies.append(_Tally(channel, factors, table))

    def planes(self, texts: Texts, matches_of: Callable[[Channel], Matches]) -> Floats:
        """Add up the texts' votes, into the planes of `kernels.mixing`."""
        planes = np.zeros((len(texts), mixing.PLANE_COUNT, self._priors.shape[1]))
        for channel, _, table in self._tallies:
            matches = matches_of(channel)
            table.of(matches).add_votes(matches, texts.lengths, planes)
        return planes

    def scores(self, planes: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the scores from the text, the scores from its context, and each text's best base score."""
        found: Any = mixing.mixed(planes, self._base_weight, self._priors, self._is_trained)
        return found  # type: ignore[no-any-return]

    def by_pair(
        self, texts: Texts, matches_of: Callable[[Channel], Matches], categories: Ints, normalisers: Floats
    ) -> dict[Scheme, Floats]:
        """Return what each pair of a text and an n-gram adds to the score of the text's given category.

        `normalisers` is indexed by text and horizon.
        """
        added: dict[Scheme, Floats] = {}
        for channel, factors, table in self._tallies:
            matches = matches_of(channel)
            sublinear, *nearness = votes.emphasis(texts, matches).T
            first, *others = votes.in_categories(matches, categories, table.of(matches).in_category).T
            first, is_known, sizes = sublinear * first, matches.row_lengths > 0, matches.distinct.sizes
            in_base, first_weights, backgrounds = factors[:, categories].transpose(2, 0, 1)
            first_weights[0] += self._base_weight * in_base[0]
            values = added.setdefault(channel.scheme, np.zeros(len(first)))
            for horizon in range(channel.horizons):
                vote = first_weights[horizon].repeat(sizes) * first + others[horizon]
                vote += backgrounds[horizon].repeat(sizes) * is_known
                if not channel.scheme.column:
                    vote /= normalisers[:, horizon].repeat(sizes)
                values += vote * nearness[horizon]
        return added


def _vote_table(
    terms_of: Callable[[Postings], Floats], factors: Floats, plane: int, postings: Postings
) -> tally.VoteTable:
    """Work out the terms of all the postings, and lay them out for adding up."""
    table = tally.VoteTable(postings.height, len(postings.values), factors, plane)
    for part in postings.parts():
        table.append(part.starts, part.columns, part.floats, terms_of(part))
    return table


class _FirstVotes:
    """What takes the place of a `VoteTable` when no weights could be learnt, and only first votes count.

    It has double precision, so that the scores are those of `weighted` to the last digit.
    """

    def __init__(
        self, terms_of: Callable[[Postings], Floats], factors: Floats, plane: int, postings: Postings
    ) -> None:
        self._values = np.ascontiguousarray(terms_of(postings)[:, 0])
        self._factors, self._plane = factors, plane

    def add_votes(self, matches: Matches, lengths: Ints, planes: Floats) -> None:
        sums = matches.dot(tally.sublinear(matches.distinct.counts), self._values)
        planes[:, mixing.BASE] += self._factors[0, :, 0] * sums
        planes[:, self._plane] += self._factors[0, :, 1] * sums

    def in_category(self, matches: Matches, category: int) -> Floats:
        return np.outer(matches.column(category, values=self._values), [1, 0, 0, 0])
