"""Categories, which come with their first document and go with their last."""

import json
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches

from sqlalchemy import select

from ngstore.core.documents import check_same_word, clean_labels, label_key, usual_spelling
from ngstore.errors import InputError
from ngstore.results import Category
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, to_json
from ngstore.storage.schema import CategoryRow


def in_order(transaction: Transaction) -> list[CategoryRow]:
    """By name."""
    return transaction.rows(CategoryRow, select(schema.categories).order_by(schema.categories.c.name))


def listed(transaction: Transaction) -> list[Category]:
    return [Category(row.name, row.documents) for row in in_order(transaction)]


def named(transaction: Transaction, name: str) -> CategoryRow:
    rows = {row.folded: row for row in in_order(transaction)}
    key = label_key("".join(clean_labels([name])))
    if key not in rows:
        near = [f"'{rows[match].name}'" for match in get_close_matches(key, rows)]
        cure = f"did you mean {' or '.join(near)}?" if near else "`Store.categories()` shows them"
        raise InputError(f"there is no category '{name}': {cure}", code="unknown_category")
    return rows[key]


class CategoryCounter:
    """How many documents use each spelling of each category, during one revision."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        rows = in_order(transaction)
        self._ids: dict[str, int] = {row.folded: row.id for row in rows}
        self._spellings = {row.folded: Counter(json.loads(row.spellings)) for row in rows}
        self._earlier_spellings = {spelling for used in self._spellings.values() for spelling in used}
        self._last_id = max(self._ids.values(), default=0)
        self._touched: set[str] = set()

    def rename(self, old_key: str, new_key: str) -> None:
        """The new name takes over the category's id, and with it all of its counts."""
        if new_key not in self._ids:
            self._ids[new_key], self._spellings[new_key] = self._ids[old_key], Counter()

    def number(self, labels: Iterable[str]) -> None:
        """Give ids to the new ones in the order of their names, which is that of a table's columns."""
        for key in map(label_key, sorted(set(labels))):
            if key not in self._ids:
                self._last_id += 1
                self._ids[key], self._spellings[key] = self._last_id, Counter()

    def count(self, label: str, sign: int) -> int:
        """Give or take one use of a label, and return its category's id."""
        key = label_key(label)
        if key not in self._ids:
            self.number([label])
        self._spellings[key][label] += sign
        self._touched.add(key)
        return self._ids[key]

    def save(self) -> None:
        for key in sorted(self._touched):
            if (+self._spellings[key]).keys() - self._earlier_spellings:
                check_same_word(+self._spellings[key])
        self._transaction.delete(schema.categories.c.folded, self._touched)
        rows = [
            CategoryRow(
                self._ids[key], key, usual_spelling(used), used.total(), to_json(dict(sorted(used.items())))
            )
            for key in sorted(self._touched)
            if (used := +self._spellings[key])
        ]
        self._transaction.insert(schema.categories, rows)
