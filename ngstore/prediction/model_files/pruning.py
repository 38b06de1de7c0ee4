"""Leaving out of a fitted model the n-grams that few texts hold. The weights that remain do not change.

A value of a feature column is an n-gram like any other.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from ngstore.api import (
    Bools,
    Counts,
    Example,
    Features,
    Ngrams,
    Scheme,
    Table,
    sums,
)
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.models import spec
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
    #: The documents that have each text.
    copies: Mapping[str, Sequence[Example]]
    #: The group of near-copies that each text is in.
    groups: Mapping[str, int]
    #: For each scheme, the number of texts in each group that hold each n-gram.
    holders: Mapping[Scheme, Counts]

    @staticmethod
    def of(examples: Sequence[Example], schemes: Iterable[Scheme], min_documents: int) -> "Pruner":
        """Count the texts again, since the stored counts take a copy or a second label for a second text."""
        copies = _by_text(examples)
        groups = _near_copy_groups(list(copies))
        holders = _count_by_group(examples, groups, list(dict.fromkeys(schemes)))
        return Pruner(min_documents, copies, groups, holders)

    def without(self, examples: Sequence[Example]) -> "Pruner":
        """Return the pruner of a store that lacks these documents, in which more n-grams are rare."""
        ids, schemes = {example.id for example in examples}, list(self.holders)
        affected = [copy for text in _by_text(examples) for copy in self.copies[text]]
        before = _count_by_group(affected, self.groups, schemes)
        # A split by time can leave the earlier copies of a text in the store.
        after = _count_by_group([copy for copy in affected if copy.id not in ids], self.groups, schemes)
        return replace(self, holders={s: self.holders[s].minus(before[s].minus(after[s])) for s in schemes})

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
        for name, state in whole.states.items():
            pruned.states[name] = {
                key: self._prune_table(value, self._schemes_of(value)) if isinstance(value, Table) else value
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

    def _schemes_of(self, table: Table) -> list[Scheme]:
        """Return the schemes that a fitted table may be of, since it does not say.

        Words and the columns' values have the same shape, so they are told apart by which has all the rows.
        """
        ngrams = table.ngrams
        alike = [s for s in self.holders if (s.unit.kind, s.n) == (ngrams.kind, ngrams.n)]
        of_text = [scheme for scheme in alike if scheme.column is None]
        if of_text == alike:
            return alike
        return [s for s in alike if (self.holders[s].ngrams.find(ngrams) >= 0).all()] or of_text

    def _prune_table(self, table: AnyTable, schemes: Sequence[Scheme]) -> AnyTable:
        """Return the rows of a table whose n-grams stay under the schemes that it may be of.

        Any scheme of the text can vouch for a row. A column cannot vouch for the text or for another column.
        """
        by_column: dict[str | None, Bools] = {}
        for scheme in schemes:
            stays = self._kept[scheme].find(table.ngrams) >= 0
            by_column[scheme.column] = stays | by_column.get(scheme.column, False)
        is_kept = np.full(len(table.ngrams), bool(schemes))
        for stays in by_column.values():
            is_kept &= stays
        return table.keep(is_kept[table.rows]).compact()


def require_prunable(model: Model, data: ModelData) -> None:
    """Refuse a model that keeps n-grams outside its tables, or an array that goes with a table's rows."""
    counts = [data.counts(scheme) for scheme, is_read_whole in data.schemes_read.items() if is_read_whole]
    built_in = {p.name for p in model.plugins if p.kind == "classifier" and p.package == "ngstore"}
    for state_name, state in data.states.items():
        tables = [*counts, *(value for value in state.values() if isinstance(value, Table))]
        # No built-in classifier has such an array, but a column can have as many values as a mix has weights.
        if spec.read(state_name.rpartition("#")[0])[0] in built_in:
            tables = []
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


def _by_text(examples: Iterable[Example]) -> dict[str, list[Example]]:
    copies: dict[str, list[Example]] = {}
    for example in examples:
        copies.setdefault(example.text, []).append(example)
    return copies


def _count_by_group(
    examples: Iterable[Example], groups: Mapping[str, int], schemes: Sequence[Scheme]
) -> Mapping[Scheme, Counts]:
    """Count the different texts of each group that hold each n-gram."""
    texts = [
        Example("", text, (groups[text],), _all_values(copies)) for text, copies in _by_text(examples).items()
    ]
    return count_by_category(texts, schemes, max(groups.values()) + 1)


def _all_values(copies: Sequence[Example]) -> Features:
    """Return every value that any copy of a text has, by column."""
    values: dict[str, set[str]] = {}
    for copy in copies:
        for column, own in copy.features.items():
            values.setdefault(column, set()).update(own)
    return {column: tuple(own) for column, own in values.items()}
