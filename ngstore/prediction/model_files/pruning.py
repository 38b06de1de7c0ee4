"""Leaving out of a fitted model the n-grams that few texts hold. The weights that remain do not change."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from ngstore.api import (
    Counts,
    Example,
    Ngrams,
    Scheme,
    Table,
    sums,
)
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.models.model import Model
from ngstore.models.model_data import ModelData
from ngstore.models.training import TrainingData, count_by_category
from ngstore.ngrams.near_copies import near_pairs

AnyTable = TypeVar("AnyTable", bound=Table)

#: Texts of this similarity are near-copies, as they are by default for `duplicates`.
_NEAR = 0.7
#: This many near-copies always count as one text. Without a limit, a category of form letters would vanish.
_NEAR_COPIES_PER_TEXT = 5
#: The group of all the texts that have no near-copy. Each of them counts for itself.
_NO_GROUP = 0
#: An array that is longer than this, and is not an encoder's, may hold a weight for each hashed n-gram.
_LONGEST_PLAIN_ARRAY = 1_000


@dataclass(frozen=True)
class Pruner:
    """Decides which n-grams stay, from the number of different texts that hold each."""

    min_documents: int
    #: The group of near-copies that each text is in.
    groups: Mapping[str, int]
    #: For each scheme, the number of texts in each group that hold each n-gram.
    holders: Mapping[Scheme, Counts]

    @staticmethod
    def of(examples: Sequence[Example], schemes: Iterable[Scheme], min_documents: int) -> "Pruner":
        """Count the texts again, since the stored counts take a copy or a second label for a second text."""
        groups = _near_copy_groups(list(dict.fromkeys(example.text for example in examples)))
        return Pruner(min_documents, groups, _count_by_group(groups, groups, list(dict.fromkeys(schemes))))

    def without(self, examples: Sequence[Example]) -> "Pruner":
        """Return the pruner of a store that lacks these texts, in which more n-grams are rare."""
        texts = dict.fromkeys(example.text for example in examples)
        taken = _count_by_group(texts, self.groups, list(self.holders))
        return replace(self, holders={s: counts.minus(taken[s]) for s, counts in self.holders.items()})

    def kept(self, scheme: Scheme, texts_left_out: int = 0) -> Ngrams:
        """Return the n-grams that stay, or that would if some of the texts that hold each were left out."""
        counts = self.holders[scheme]
        by_group = np.where(counts.columns == _NO_GROUP, counts.documents, 1)
        groups = sums(counts.rows, by_group, len(counts.ngrams)) - texts_left_out
        texts = sums(counts.rows, counts.documents, len(counts.ngrams)) - texts_left_out
        return counts.ngrams.take(np.maximum(groups, texts // _NEAR_COPIES_PER_TEXT) >= self.min_documents)

    def prune(self, whole: ModelData) -> ModelData:
        """Return a copy of a model's data without the rare n-grams. The totals stay as they are."""
        pruned = ModelData.like(whole, has_documents=False)
        pruned.scheme_totals = whole.scheme_totals
        for scheme in whole.schemes_read:
            pruned.tables[str(scheme)] = self._prune_table(whole.counts(scheme), [scheme])
        # A fitted table does not say which scheme it is of, so any scheme of its shape can vouch for a row.
        for name, state in whole.states.items():
            pruned.states[name] = {
                key: self._prune_table(value, self.holders) if isinstance(value, Table) else value
                for key, value in state.items()
            }
        return pruned

    def small_categories(self, data: TrainingData) -> list[str]:
        """Name the categories that have too few different texts to keep any n-gram that is theirs alone."""
        members: list[set[str]] = [set() for _ in data.categories]
        for example in data.examples():
            for label in example.labels:
                members[label].add(example.text)
        small = []
        for name, texts in zip(data.categories, members, strict=True):
            sizes = Counter(self.groups[text] for text in texts)
            groups = sizes.pop(_NO_GROUP, 0) + len(sizes)
            if max(groups, len(texts) // _NEAR_COPIES_PER_TEXT) < self.min_documents:
                small.append(name)
        return small

    @cached_property
    def _kept(self) -> dict[Scheme, Ngrams]:
        return {scheme: self.kept(scheme) for scheme in self.holders}

    def _prune_table(self, table: AnyTable, schemes: Iterable[Scheme]) -> AnyTable:
        """Return the rows of a table whose n-grams stay under one of these schemes."""
        ngrams = table.ngrams
        is_kept = np.zeros(len(ngrams), bool)
        for scheme in schemes:
            kept = self._kept[scheme]
            if (kept.kind, kept.n) == (ngrams.kind, ngrams.n):
                is_kept |= kept.find(ngrams) >= 0
        return table.keep(is_kept[table.rows]).compact()


def require_prunable(model: Model, data: ModelData) -> None:
    """Refuse a model that keeps n-grams outside its tables, or an array that goes with a table's rows."""
    counts = [data.counts(scheme) for scheme, is_read_whole in data.schemes_read.items() if is_read_whole]
    for state in data.states.values():
        tables = [*counts, *(value for value in state.values() if isinstance(value, Table))]
        table_lengths = {length for table in tables for length in (len(table.ngrams), len(table.values))}
        for name, value in state.items():
            if isinstance(value, Table):
                continue
            array = np.asarray(value)
            lengths = set(array.shape) - {len(data.categories)}
            is_long = not model.encoders and max(lengths, default=0) > _LONGEST_PLAIN_ARRAY
            if array.dtype.kind in "SU" or is_long or lengths & table_lengths:
                message = Message(
                    "the rare n-grams cannot be left out of '{spec}': its array '{name}' may hold n-grams, "
                    "or an element for each. Choose another {option.model}, or set {option.min_documents} to "
                    "1 for an exact copy, which can give away a name or a number",
                    spec=model.spec,
                    name=name,
                )
                raise InputError(message, code="cannot_prune", parameter="min_documents")


def _near_copy_groups(texts: Sequence[str]) -> dict[str, int]:
    """Give each group of near-copies a number from 1, and every other text `_NO_GROUP`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = np.array([pair[:2] for pair in near_pairs(texts, _NEAR)], np.int32).reshape(-1, 2)
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(texts), len(texts)))
    components = connected_components(links, directed=False)[1]
    is_group = np.bincount(components) > 1
    numbers = np.where(is_group, is_group.cumsum(), _NO_GROUP)
    return dict(zip(texts, numbers[components].tolist(), strict=True))


def _count_by_group(
    texts: Iterable[str], groups: Mapping[str, int], schemes: Sequence[Scheme]
) -> Mapping[Scheme, Counts]:
    examples = [Example("", text, (groups[text],)) for text in texts]
    return count_by_category(examples, schemes, max(groups.values()) + 1)
