"""The consistency check, which recomputes everything from the documents and compares it with the store."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain

import numpy as np
from sqlalchemy import func, select

from ngstore.api import Counts, Scheme, Texts, chunks
from ngstore.core.documents import digest, label_key, usual_spelling
from ngstore.errors import StoreError
from ngstore.models.corpus_stats import CorpusStats, scripts_of
from ngstore.models.vectors import are_alike, encoded
from ngstore.readers import mapping
from ngstore.results import Difference
from ngstore.storage import document_index, packed_counts, schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.counting import count_chunk, stored_entries
from ngstore.storage.schema import DocumentProfileRow, EncoderRow
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import categories, documents, models, vectors
from ngstore.storage.tables.cache import FitCache


def differences(transaction: Transaction) -> list[Difference]:
    """Return every way in which the store's derived data differs from a recount of its documents."""
    found = list(_check_documents(transaction))
    if found:
        return found  # Counts cannot be compared until their categories are right.
    columns = mapping.unpacked(transaction.state.mapping).feature_columns
    for name in sorted(models.column_ids(transaction).keys() ^ set(columns)):
        found.append(Difference(str(Scheme.of_column(name)), "the counts and the column mapping disagree"))
    if wrong_times := documents.wrong_times(transaction):
        found.append(Difference("documents", f"{len(wrong_times):,} times differ from their metadata"))
    for row in models.schemes(transaction):
        scheme = models.scheme_of(transaction, row)
        if row.version == scheme.unit.version:
            found += [
                Difference(str(scheme), problem) for problem in _check_counts(transaction, row.id, scheme)
            ]
        else:
            found.append(Difference(str(scheme), f"was counted by version {row.version} of its unit"))
    if wrong := document_index.wrong_segments(FitCache(transaction)):
        found.append(Difference("search index", f"{wrong:,} of its parts differ from a recount"))
    for kept in vectors.encoders(transaction):
        found += [Difference(str(kept), problem) for problem in _check_vectors(transaction, kept)]
    return found


def _check_vectors(transaction: Transaction, row: EncoderRow) -> Iterator[str]:
    """Encode the documents again, and describe each problem with an encoder's stored vectors."""
    encoder = vectors.encoder_of(transaction, row)
    if row.version != encoder.version:
        yield f"its vectors were made by version {row.version}"
        return
    try:
        stored, wrong = vectors.by_id(transaction, encoder), 0
    except StoreError:
        yield "its vectors are not all of one length"
        return
    rows = select(func.count()).where(schema.vectors.c.encoder == row.id)
    if stray := transaction.run(rows).scalar_one() - len(stored):
        yield f"{stray:,} vectors belong to no document"
    for chunk in chunks(documents.everything(transaction), lambda document: document.text):
        fresh = encoded(encoder, (document.text for document in chunk))
        wrong += sum(x.id not in stored or not are_alike(stored[x.id], fresh[x.text]) for x in chunk)
    if wrong:
        yield f"{wrong:,} vectors are missing, or differ from their texts"


def _check_documents(transaction: Transaction) -> Iterator[Difference]:
    """Yield the problems with the texts' hashes, the corpus statistics and the categories."""
    stored = {row.folded: row for row in categories.in_order(transaction)}
    columns = schema.documents.c
    recorded = {
        row[0]: row[1:] for row in transaction.run(select(columns.number, columns.hash, columns.length))
    }
    stats, links, altered = CorpusStats(), set(), []
    spellings: dict[str, Counter[str]] = {}
    for document in chain(documents.everything(transaction), documents.waiting(transaction)):
        if document.labels:
            stats.add(scripts_of(document.text), len(document.labels))
        if recorded[document.number] != (digest(document.text), len(document.text)):
            altered.append(document.id)
        for label in document.labels:
            key = label_key(label)
            spellings.setdefault(key, Counter())[label] += 1
            links.add((document.number, stored[key].id if key in stored else None))
    if altered:
        yield Difference("documents", f"{len(altered):,} texts are not as stored, such as '{altered[0]}'")
    if stats != documents.stats(transaction):
        yield Difference("documents", "the tallies of documents and scripts are wrong")
    if wrong := links ^ set(map(tuple, transaction.run(select(schema.document_labels)))):
        yield Difference("document_labels", f"{len(wrong):,} rows are missing or should not be there")
    for key in sorted(spellings.keys() | stored.keys()):
        used, row = spellings.get(key, Counter()), stored.get(key)
        recounted = (usual_spelling(used), used.total(), used) if used else None
        if recounted != (row and (row.name, row.documents, json.loads(row.spellings))):
            count = row.documents if row else 0
            problem = f"'{key}' has {used.total():,} documents, and is stored with {count:,}"
            yield Difference("categories", problem)


def _check_counts(transaction: Transaction, scheme_id: int, scheme: Scheme) -> Iterator[str]:
    """Recount one scheme, and describe each problem with its stored counts, totals and profiles."""
    snapshot = Snapshot(transaction)
    try:
        totals, stored = snapshot.totals(scheme), snapshot.stored.read_all(scheme)
    except (StoreError, IndexError):
        yield "some rows hold no n-gram of this scheme, or no category"
        return
    rows = select(func.count()).where(schema.counts.c.scheme == scheme_id)
    if empty := transaction.run(rows).scalar_one() - len(stored.values):
        yield f"{empty:,} rows have a count of 0"

    columns = {row.id: column for column, row in enumerate(categories.in_order(transaction))}
    recounted, wrong_profiles = _recount(transaction, scheme_id, scheme, columns)
    if wrong_profiles:
        yield f"{wrong_profiles:,} document profiles differ from their texts"
    if not np.array_equal(totals, (recounted.column_sums, recounted.document_sums)):
        yield "the category totals differ from a recount"
    packed = packed_counts.read(FitCache(transaction), snapshot.stored, scheme)
    if packed and len(_difference(packed, recounted).values):
        yield "the packed copy in the cache differs from a recount"
    excess = _difference(stored, recounted)
    if len(excess.values):
        ngram = excess.ngrams.spell(excess.rows[:1])[0]
        category = snapshot.categories[excess.columns[0]]
        yield f"{len(excess.values):,} counts differ from a recount, such as '{ngram}' in '{category}'"


def _difference(stored: Counts, recounted: Counts) -> Counts:
    """Subtract the stored counts from the recounted ones. Entries that agree drop out."""
    return Counts.total([replace(stored, values=-stored.values, documents=-stored.documents), recounted])


def _recount(
    transaction: Transaction, scheme_id: int, scheme: Scheme, columns: Mapping[int, int]
) -> tuple[Counts, int]:
    """Count a scheme from the texts. Return the counts, and the number of wrong document profiles.

    `columns` maps each category id to its column in the result.
    """
    profiles = schema.document_profiles.c
    of_scheme = select(schema.document_profiles).where(profiles.scheme == scheme_id)
    unvisited = transaction.run(select(func.count()).where(profiles.scheme == scheme_id)).scalar_one()
    total = Texts([]).count(scheme).regroup([], len(columns))
    wrong = 0
    for entries in stored_entries(transaction):
        counted = count_chunk(({scheme_id: scheme}, transaction.state.profile_length), entries)[scheme_id]
        members = [[(columns[c], 1)] if c in columns else [] for c in range(counted.deltas.width)]
        total = Counts.total([total, counted.deltas.regroup(members, len(columns))])
        within = profiles.document.between(entries[0].profile, entries[-1].profile)
        stored = {row.document: row for row in transaction.rows(DocumentProfileRow, of_scheme.where(within))}
        fresh = {row.document: row for row in counted.profiles}
        wrong += sum(stored.get(number) != fresh.get(number) for number in stored | fresh)
        unvisited -= len(stored)
    return total, wrong + unvisited
