"""The categories table. A category is created with its first document and deleted with its last."""

import json
from collections import Counter
from collections.abc import Iterable

from sqlalchemy import select

from ngstore.core.documents import category_key, check_same_word, label_key, usual_spelling
from ngstore.results import Category
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, to_json
from ngstore.storage.schema import CategoryRow


def in_order(transaction: Transaction) -> list[CategoryRow]:
    """Return the rows of all categories, sorted by name."""
    return transaction.rows(CategoryRow, select(schema.categories).order_by(schema.categories.c.name))


def listed(transaction: Transaction) -> list[Category]:
    """Return each category's name and number of documents, sorted by name."""
    return [Category(row.name, row.documents) for row in in_order(transaction)]


def named(transaction: Transaction, name: str) -> CategoryRow:
    """Return the category with this name, in any case, or raise an error that suggests close names."""
    rows = {row.folded: row for row in in_order(transaction)}
    return rows[category_key(name, {key: row.name for key, row in rows.items()})]


class CategoryCounter:
    """Tracks how many documents use each spelling of each category while a revision is written."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        rows = in_order(transaction)
        self._ids: dict[str, int] = {row.folded: row.id for row in rows}
        self._spellings = {row.folded: Counter(json.loads(row.spellings)) for row in rows}
        self._earlier_spellings = {spelling for used in self._spellings.values() for spelling in used}
        self._last_id = max(self._ids.values(), default=0)
        self._touched: set[str] = set()

    def rename(self, old_key: str, new_key: str) -> None:
        """Give a new name the old category's id, and so its counts, unless the new name exists."""
        if new_key not in self._ids:
            self._ids[new_key], self._spellings[new_key] = self._ids[old_key], Counter()

    def number(self, labels: Iterable[str]) -> None:
        """Assign ids to new labels in name order, which is the column order of a count table."""
        for key in map(label_key, sorted(set(labels))):
            if key not in self._ids:
                self._last_id += 1
                self._ids[key], self._spellings[key] = self._last_id, Counter()

    def count(self, label: str, sign: int) -> int:
        """Add or remove one use of a label, as `sign` is 1 or -1, and return its category's id."""
        key = label_key(label)
        if key not in self._ids:
            self.number([label])
        self._spellings[key][label] += sign
        self._touched.add(key)
        return self._ids[key]

    def save(self) -> None:
        """Write the categories that changed, and delete those that have no documents left."""
        rows = []
        for key in sorted(self._touched):
            if used := +self._spellings[key]:
                if used.keys() - self._earlier_spellings:
                    check_same_word(used)
                spellings = to_json(dict(sorted(used.items())))
                rows.append(CategoryRow(self._ids[key], key, usual_spelling(used), used.total(), spellings))
        self._transaction.delete(schema.categories.c.folded, self._touched)
        self._transaction.insert(schema.categories, rows)
