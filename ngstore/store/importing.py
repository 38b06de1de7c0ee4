"""Deciding what an input changes: by id, and without undoing what people have corrected."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import select

from ngstore.documents import digest, label_key, label_keys
from ngstore.progress import task
from ngstore.store import corrections, moves, records, schema
from ngstore.store.carried import Settings
from ngstore.store.corrections import Aliases
from ngstore.store.database import Transaction, batches
from ngstore.store.records import Record
from ngstore.store.revising import Change
from ngstore.store.spool import Incoming, Spool

_documents = schema.documents.c
_WITHOUT_TEXT = [column for column in _documents if column.name not in ("text", "exact")]


class Plan:
    """Making one only reads the store; `transaction` is None where there is no store yet.

    `sync` names the sources whose other documents go. With `override`, the input wins over corrections.
    """

    def __init__(
        self, transaction: Transaction | None, spool: Spool, sync: Sequence[str], *, override: bool
    ) -> None:
        self._transaction = transaction
        self._spool = spool
        self._override = override
        self._settings = spool.settings or Settings()
        self._own = Aliases.of(transaction) if transaction else Aliases({})
        self._aliases = Aliases({**self._settings.aliases, **self._own.targets})
        # An export's labels have been through its own aliases already.
        self._since_export = Aliases(dict(self._own.targets.items() - self._settings.aliases.items()))
        self._overridden_labels: set[str] = set()
        self._let_back: list[str] = []
        self._lacking: list[int] = []
        self.tally: Counter[str] = Counter()
        #: For each synced source: how many of its documents the input lacks, and how many it has in all.
        self.lacks: dict[str, tuple[int, int]] = {}

        spool.forget_plan()
        ids = moves.ids_by_path(transaction, spool.files()) if transaction else {}
        for batch in batches(spool.rows()):
            self._decide_all([row._replace(id=ids.get(row.id, row.id)) for row in batch])
        for source in dict.fromkeys(sync):
            self._find_lacking(source)

    def _decide_all(self, rows: Sequence[Incoming]) -> None:
        stored: dict[str, Any] = {}
        removed: set[str] = set()
        if self._transaction:
            wanted = select(*_WITHOUT_TEXT).where(_documents.id.in_([row.id for row in rows]))
            stored = {row.id: row for row in self._transaction.run(wanted)}
            new = (row.id for row in rows if row.id not in stored)
            removed = corrections.removed_among(self._transaction, new)
        for row in rows:
            if row.id in removed and not self._override:
                self.tally["kept_out"] += 1
                continue
            if row.id in removed:
                self._let_back.append(digest(row.id))
            self._decide(row, stored.get(row.id))

    def _decide(self, row: Incoming, old: Any) -> None:
        origin = row.origin
        imported = origin.imported if origin and origin.imported else row.labels
        if self._override:
            self._overridden_labels |= label_keys(row.labels)
            labels = row.labels
        else:
            labels = (self._since_export if origin else self._aliases).resolve(row.labels)
        redirected = labels != row.labels

        before = old and tuple(json.loads(old.labels))
        edited = origin and origin.exported and label_keys(origin.exported) != label_keys(row.labels)
        if old and not self._override and not edited and self._correction_stands(old, before, imported):
            self.tally["kept_relabels"] += label_keys(before) != label_keys(labels)
            labels = before
        elif redirected:
            self.tally["redirected" if labels else "kept_out"] += 1

        if not old:
            kind, writes = "added", bool(labels)
        elif not labels:
            kind, writes = "removed", True
        else:
            same = (old.hash, before, old.metadata) == (row.hash, labels, row.metadata or old.metadata)
            noted = (tuple(json.loads(old.imported)), old.source, old.path) == (
                imported,
                row.source,
                _path(row),
            )
            kind, writes = "unchanged" if same else "changed", not (same and noted)
            self.tally["relabelled"] += label_keys(before) != label_keys(labels)
        if old or labels:
            self.tally[kind] += 1
            self.tally["writes"] += writes
            self._spool.plan(row, labels, imported, writes=writes)

    def _correction_stands(self, old: Any, labels: Sequence[str], imported: Sequence[str]) -> bool:
        """Whether the document was relabelled, and its input still says what it said then."""
        earlier = json.loads(old.imported)
        return label_keys(earlier) == label_keys(imported) and tuple(labels) != self._aliases.resolve(earlier)

    def _find_lacking(self, source: str) -> None:
        if self._transaction:
            of_source = select(_documents.number, _documents.id).where(_documents.source == source)
            rows = self._transaction.run(of_source).all()
            lacking = [row.number for row in rows if not self._spool.has(row.id)]
            self._lacking += lacking
            self.tally["removed"] += len(lacking)
            self.lacks[source] = len(lacking), len(rows)

    def changes(self, transaction: Transaction) -> Iterator[Change]:
        targets = self._aliases.targets.items()
        aliases = Aliases(
            {label: to for label, to in targets if label_key(label) not in self._overridden_labels}
        )
        if aliases != self._own:
            aliases.save(transaction)
        corrections.keep_out(transaction, self._settings.removed)
        transaction.delete(schema.removed.c.hash, self._let_back)

        with task("Counting", self.tally["writes"] + len(self._lacking)) as advance:
            for batch in batches(self._spool.planned(), 500):
                stored = records.by_id(transaction, (row.id for row, _, _ in batch))
                for row, text, imported in batch:
                    old = stored.get(row.id)
                    metadata = row.metadata or (old.metadata if old else None)
                    new = Record(row.id, text, row.labels, imported, row.source, _path(row), metadata)
                    yield Change(old, new if row.labels else None)
                advance(len(batch))
            for record in records.by_number(transaction, self._lacking):
                yield Change(record, None)
                advance(1)


def _path(row: Incoming) -> str | None:
    return row.origin.path if row.origin else row.path
