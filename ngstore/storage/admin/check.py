"""Recounting everything from the documents, to find or to mend a difference."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import func, select

from ngstore.api import Counts, Scheme, Texts
from ngstore.documents import digest, label_key, usual_spelling
from ngstore.errors import StoreError
from ngstore.models.corpus_stats import Census, scripts_of
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches
from ngstore.storage.counting import count_chunk
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import categories
from ngstore.storage.tables import documents as records
from ngstore.storage.tables import models as kept
from ngstore.updates.apply import Change, Writer, census_of, commit_revision
from ngstore.workers import Workers


@dataclass(frozen=True)
class Difference:
    #: Which part of the store.
    part: str
    problem: str


def differences(transaction: Transaction) -> list[Difference]:
    found = list(_in_documents(transaction))
    if found:
        return found  # counts cannot be compared until their categories are right
    rows = kept.scheme_rows(transaction)
    for row in rows:
        scheme = kept.loaded(transaction, row)
        if row.version == scheme.unit.version:
            found += [Difference(str(scheme), problem) for problem in _in_scheme(transaction, row.id, scheme)]
        else:
            found.append(Difference(str(scheme), f"was counted by version {row.version} of its unit"))
    return found


def repair(transaction: Transaction, workers: Workers, command: str = "check --repair") -> None:
    """Rebuild all that is derived, as a revision in which no document changes."""
    for table in (schema.counts, schema.totals, schema.document_profiles, schema.document_labels):
        transaction.run(table.delete())
    kept.mark_current(transaction, {r.id: kept.loaded(transaction, r) for r in kept.scheme_rows(transaction)})
    transaction.run(schema.categories.delete())
    transaction.set_state(documents=0, several=0, scripts="{}")

    def again() -> Iterator[Change]:
        for page in batches(records.everything(transaction), 500):
            transaction.delete(schema.documents.c.number, [record.number for record in page])
            yield from (Change(None, record) for record in page)

    Writer(transaction).apply(again(), workers)
    commit_revision(transaction, command, Counter())
    transaction.analyze()


def refresh(transaction: Transaction, workers: Workers) -> None:
    """Rebuild a store whose tokens or label keys were made by the rules of another Python's Unicode."""
    rows = kept.scheme_rows(transaction)
    try:
        recount = any(row.version != kept.loaded(transaction, row).unit.version for row in rows)
    except StoreError:
        return  # a unit is not installed here, so the next update must do it
    if recount or any(row.folded != label_key(row.name) for row in categories.in_order(transaction)):
        repair(transaction, workers, "db upgrade")


def _in_documents(transaction: Transaction) -> Iterator[Difference]:
    stored = {row.folded: row for row in categories.in_order(transaction)}
    columns = schema.documents.c
    noted = {row[0]: row[1:] for row in transaction.run(select(columns.number, columns.hash, columns.length))}
    census, links, altered = Census(), set(), []
    spellings: dict[str, Counter[str]] = {}
    for record in records.everything(transaction):
        census.add(scripts_of(record.text), len(record.labels))
        if noted[record.number] != (digest(record.text), len(record.text)):
            altered.append(record.id)
        for label in record.labels:
            key = label_key(label)
            spellings.setdefault(key, Counter())[label] += 1
            links.add((record.number, stored[key].id if key in stored else None))
    if altered:
        yield Difference("documents", f"{len(altered):,} texts are not as stored, such as '{altered[0]}'")
    if census != census_of(transaction.state):
        yield Difference("documents", "the tallies of documents and scripts are wrong")
    if wrong := links ^ set(map(tuple, transaction.run(select(schema.document_labels)))):
        yield Difference("document_labels", f"{len(wrong):,} rows are missing or should not be there")
    for key in sorted(spellings.keys() | stored.keys()):
        used, row = spellings.get(key, Counter()), stored.get(key)
        recounted = (usual_spelling(used), used.total(), used) if used else None
        if recounted != (row and (row.name, row.documents, json.loads(row.spellings))):
            problem = (
                f"'{key}' has {used.total():,} documents, and is stored with {row.documents if row else 0:,}"
            )
            yield Difference("categories", problem)


def _in_scheme(transaction: Transaction, scheme_id: int, scheme: Scheme) -> Iterator[str]:
    source = Snapshot(transaction)
    try:
        totals, stored = source.totals(scheme), source.counts(scheme)
    except (StoreError, IndexError):
        yield "some rows hold no n-gram of this scheme, or no category"
        return
    rows = select(func.count()).where(schema.counts.c.scheme == scheme_id)
    if empty := transaction.run(rows).scalar() - len(stored.values):
        yield f"{empty:,} rows have a count of 0"

    columns = {row.id: column for column, row in enumerate(categories.in_order(transaction))}
    recounted, wrong_profiles = _recounted(transaction, scheme_id, scheme, columns)
    if wrong_profiles:
        yield f"{wrong_profiles:,} document profiles differ from their texts"
    if not np.array_equal(totals, (recounted.column_sums, recounted.document_sums)):
        yield "the category totals differ from a recount"
    excess = Counts.total([replace(stored, values=-stored.values, documents=-stored.documents), recounted])
    if len(excess.values):
        ngram, category = (
            excess.ngrams.spell(excess.rows[:1])[0],
            source.categories[excess.columns[0]],
        )
        yield f"{len(excess.values):,} counts differ from a recount, such as '{ngram}' in '{category}'"


def _recounted(
    transaction: Transaction, scheme_id: int, scheme: Scheme, columns: Mapping[int, int]
) -> tuple[Counts, int]:
    """The scheme's counts, and how many document profiles are wrong."""
    profiles = schema.document_profiles.c
    of_scheme = select(profiles.document, profiles.total, profiles.ngrams).where(profiles.scheme == scheme_id)
    unvisited = transaction.run(select(func.count()).where(profiles.scheme == scheme_id)).scalar()
    total = Texts([]).count(scheme).regroup([], len(columns))
    wrong = 0
    for entries in kept.entries(transaction):
        counted = count_chunk(({scheme_id: scheme}, transaction.state.profile_length), entries)[scheme_id]
        members = [[(columns[c], 1)] if c in columns else [] for c in range(counted.deltas.width)]
        total = Counts.total([total, counted.deltas.regroup(members, len(columns))])
        within = profiles.document.between(entries[0].profile, entries[-1].profile)
        stored = set(map(tuple, transaction.run(of_scheme.where(within))))
        wrong += len({document for document, _, _ in stored ^ set(counted.profiles)})
        unvisited -= len(stored)
    return total, wrong + unvisited
