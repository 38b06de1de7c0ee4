"""Finding the records that a rule of the policy applies to."""

from collections.abc import Iterator

from ngstore.core.features import values_in
from ngstore.core.policy import Entry
from ngstore.ngrams.phrases import Query
from ngstore.ngrams.texts import Texts


class RuleMatcher:
    """Matches a phrase as a search does, and a column's value as a feature column spells it."""

    def __init__(self, rule: Entry) -> None:
        self.rule = rule
        self._phrase = None if rule.column else Query.of_phrase(rule.phrase or "")
        self._values = frozenset(values_in(rule.phrase))

    def rows_in(self, texts: Texts) -> Iterator[int]:
        """Yield the texts that it matches. Their `features` must include the rule's column.

        A phrase counts only in the writer's own words, or a reply would be routed by what it quotes.
        """
        if self._phrase:
            # Telling the own words apart takes longer than a search, so the whole text is searched first.
            rows = [row for row, text in enumerate(texts) if self._phrase.is_in(text)]
            return (
                row for row, own in zip(rows, texts.take(rows).own, strict=True) if self._phrase.is_in(own)
            )
        own_values = (features.get(self.rule.column or "", ()) for features in texts.features)
        return (row for row, values in enumerate(own_values) if not self._values.isdisjoint(values))
