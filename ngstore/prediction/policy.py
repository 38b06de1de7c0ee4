"""A decision policy, arranged for one model's categories."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ngstore import results
from ngstore.api import Bools, Floats, Scores, Texts
from ngstore.core import policy
from ngstore.core.documents import Document, category_key, label_key
from ngstore.core.features import features_of
from ngstore.core.policy import Entries
from ngstore.errors import InputError

if TYPE_CHECKING:
    from ngstore.ngrams.rules import RuleMatcher


@dataclass(frozen=True)
class Policy:
    """What limits or overrules a model's answers. An entry for a category that the model lacks is ignored."""

    #: Each category's name and its column, by its folded name.
    names: Mapping[str, str]
    columns: Mapping[str, int]
    #: Each category's least confidence, and whether it may be answered at all.
    thresholds: Floats
    allowed: Bools
    rules: Sequence["RuleMatcher"] = ()

    @staticmethod
    def of(entries: Entries, categories: Sequence[str]) -> "Policy":
        from ngstore.ngrams.rules import RuleMatcher  # A program with no policy then starts sooner.

        names = {label_key(name): name for name in categories}
        columns = {label_key(name): column for column, name in enumerate(categories)}
        thresholds, allowed, rules = np.zeros(len(columns)), np.ones(len(columns), bool), []
        for entry in entries.values():
            column = columns.get(label_key(entry.category))
            if column is None:
                continue
            if entry.kind == "threshold":
                thresholds[column] = entry.threshold
            elif entry.kind == "retired":
                allowed[column] = False
            else:
                rules.append(RuleMatcher(entry._replace(category=categories[column])))
        return Policy(names, columns, thresholds, allowed, rules)

    def narrowed(self, only: Iterable[str], thresholds: Mapping[str, float]) -> "Policy":
        """Return the policy of one call, which may allow `only` some categories and raise thresholds."""
        raised, allowed = self.thresholds.copy(), self.allowed
        for name, threshold in thresholds.items():
            column = self._named(name, "min_confidence")
            raised[column] = max(raised[column], threshold)
        if only:
            allowed = np.zeros(len(allowed), bool)
            for name in only:
                column = self._named(name, "only")
                if not self.allowed[column]:
                    raise InputError(f"'{name}' is retired, so it is never an answer", parameter="only")
                allowed[column] = True
        return replace(self, thresholds=raised, allowed=allowed)

    def without_thresholds(self) -> "Policy":
        return replace(self, thresholds=np.zeros(len(self.thresholds)))

    def permits(self, label: str, confidence: float) -> bool:
        """Tell whether a label may be answered. A parent that is not itself a category always may."""
        column = self.columns.get(label_key(label))
        return column is None or bool(self.allowed[column] and confidence >= self.thresholds[column])

    def rule_values(self, record: Document) -> dict[str, tuple[str, ...]]:
        """Return a record's values in the columns that the rules read, whether or not those are kept."""
        columns = list({matcher.rule.column: None for matcher in self.rules if matcher.rule.column})
        return features_of(record.columns, columns) | features_of(record.metadata, columns)

    @property
    def reads_columns(self) -> bool:
        return any(matcher.rule.column for matcher in self.rules)

    def demoted(self, scores: Scores) -> Scores:
        """Return scores in which the categories that may not be answered come after all the others."""
        if self.allowed.all():
            return scores
        last = scores.values.min(axis=1, keepdims=True) - 1
        return scores._replace(values=np.where(self.allowed, scores.values, last))

    def rulings(self, texts: Texts) -> dict[int, tuple[results.Rule, int]]:
        """Return, for each text that a rule decides, the first such rule and its category's column."""
        found: dict[int, tuple[results.Rule, int]] = {}
        for matcher in self.rules:
            column = self.columns[label_key(matcher.rule.category)]
            if not self.allowed[column]:
                continue
            for row in matcher.rows_in(texts):
                found.setdefault(row, (results.Rule(*matcher.rule.rule_fields), column))
        return found

    def _named(self, name: str, parameter: str) -> int:
        return self.columns[category_key(name, self.names, parameter)]


@lru_cache(maxsize=4)
def stored(packed: str | None, categories: tuple[str, ...]) -> Policy | None:
    """Return the policy that a store or a model file keeps, or None if it is empty."""
    return Policy.of(policy.unpacked(packed), categories) if packed else None


def described_policy(packed: str | None) -> "results.StoredPolicy":
    """Return a kept policy in its public form."""
    entries = policy.unpacked(packed).values()
    return results.StoredPolicy(
        {x.category: x.threshold for x in entries if x.threshold is not None},
        [x.category for x in entries if x.kind == "retired"],
        [results.Rule(*x.rule_fields) for x in entries if x.kind == "rule"],
    )
