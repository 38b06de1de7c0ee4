"""Arranging the categories as the tree that their paths describe."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ngstore.core import taxonomy
from ngstore.core.documents import label_key
from ngstore.readers.mapping import separator_of
from ngstore.results import CategoryNode
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import categories


def category_tree(transaction: Transaction) -> list[CategoryNode]:
    """List the categories and their parents, with each parent before its children."""
    separator = separator_of(transaction.state.mapping)
    own = {row.folded: row for row in categories.in_order(transaction)}
    totals: Counter[str] = Counter()
    children: dict[str, dict[str, str]] = defaultdict(dict)
    for row in own.values():
        parent = ""
        parents = taxonomy.ancestors(row.name, separator)[:-1] if separator else []
        for path in [*parents, row.name]:
            key = label_key(path)
            children[parent].setdefault(key, own[key].name if key in own else path)
            totals[key] += row.documents
            parent = key

    def below(parent: str | None, depth: int) -> Iterator[CategoryNode]:
        for key, path in sorted(children[label_key(parent or "")].items()):
            name = path.rpartition(separator)[2].strip() if separator and parent else path
            documents = own[key].documents if key in own else 0
            yield CategoryNode(path, name or path, parent, depth, documents, totals[key])
            yield from below(path, depth + 1)

    return list(below(None, 0))
