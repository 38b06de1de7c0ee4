"""Counting the n-grams of changed documents, and writing the changes to the profiles."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ngstore.api import Counts, Features, Scheme, Texts, chunks
from ngstore.core.documents import label_key
from ngstore.ngrams.arrays import densify
from ngstore.readers import mapping
from ngstore.runtime.progress import task
from ngstore.runtime.workers import Workers
from ngstore.storage import packed_counts, schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.backends.lines import Lines, for_json
from ngstore.storage.schema import DocumentProfileRow
from ngstore.storage.tables import categories, counts, documents

#: Changes are merged in memory up to this many rows, so that most rows are written once, in key order.
PENDING_ROWS = 12_000_000


class Entry(NamedTuple):
    """A text to add to the counts of some categories, or to subtract from them."""

    text: str
    #: The id of each category that gains (1) or loses (-1) it.
    members: Sequence[tuple[int, int]]
    #: The number of the document whose profile it is, if that is to be written.
    profile: int | None
    #: The values of its feature columns, which are counted with it.
    features: Features


class Counted(NamedTuple):
    """The result of counting one chunk under one scheme."""

    deltas: Counts
    profiles: list[DocumentProfileRow]


def count_chunk(job: tuple[Mapping[int, Scheme], int | None], entries: Sequence[Entry]) -> dict[int, Counted]:
    """Count a chunk of texts, and return the changes to the profiles by scheme id.

    This may run in a worker. `job` holds the schemes by id, and the length of a document profile.
    """
    schemes, length = job
    texts = Texts.of(entries)
    members = [entry.members for entry in entries]
    width = 1 + max((category for pairs in members for category, _ in pairs), default=0)
    counted = {}
    for scheme_id, scheme in schemes.items():
        # A document's own values are in its metadata, so they need no profile.
        profiles = [] if scheme.column else _document_profiles(scheme_id, scheme, texts, entries, length)
        counted[scheme_id] = Counted(texts.count_groups(scheme, members, width), profiles)
        texts.forget(scheme)
    return counted


def _document_profiles(
    scheme_id: int, scheme: Scheme, texts: Texts, entries: Sequence[Entry], length: int | None
) -> list[DocumentProfileRow]:
    """Build a row with the `length` most frequent n-grams of each entry that needs a profile."""
    totals = texts.distinct(scheme).totals.tolist()
    limit = max(totals, default=0) if length is None else length
    lengths = [0 if entry.profile is None else limit for entry in entries]
    if not any(lengths):
        return []
    starts, rows, values = texts.most_frequent(scheme, lengths)
    used, places = densify(rows)
    text, lines = Lines(texts.ngrams(scheme)[0].take(used), for_json).format('["%",%],', places, values)
    edges = lines.take(starts).tolist()
    return [
        DocumentProfileRow(entry.profile, scheme_id, total, f"[{text[first : last - 1].decode()}]")
        for entry, total, first, last in zip(entries, totals, edges, edges[1:], strict=False)
        if entry.profile is not None and last > first
    ]


def write_counts(
    transaction: Transaction,
    schemes: Mapping[int, Scheme],
    entries: Iterable[Sequence[Entry]],
    workers: Workers,
    *,
    pack_first_counts: bool = False,
) -> None:
    """Count chunks of entries, and update the schemes' category profiles, totals and document profiles.

    With `pack_first_counts`, a scheme that had no counts also gets a packed copy in the cache, provided that
    all of its counts fitted in memory.
    """
    pending: dict[int, list[Counts]] = {scheme_id: [] for scheme_id in schemes}
    for counted in workers.map(count_chunk, (schemes, transaction.state.profile_length), entries):
        for scheme_id, (deltas, profiles) in counted.items():
            pending[scheme_id].append(deltas)
            transaction.insert(schema.document_profiles, profiles)
        while sum(map(_row_count, pending.values())) > PENDING_ROWS:
            largest = max(pending, key=lambda scheme_id: _row_count(pending[scheme_id]))
            before = _row_count(pending[largest])
            pending[largest] = [Counts.total(pending[largest])]
            # If merging freed little memory, the rows have to be written now.
            if _row_count(pending[largest]) > 0.75 * before:
                counts.add(transaction, largest, pending[largest].pop())
    with task("Writing profiles", sum(map(_row_count, pending.values()))) as advance:
        # In the order of the table's key, a new store's rows are appended, which is much quicker.
        for scheme_id in sorted(schemes):
            if parts := pending.pop(scheme_id):
                total = Counts.total(parts)
                are_first_counts = counts.add(transaction, scheme_id, total)
                if are_first_counts and pack_first_counts:
                    packed_counts.write(transaction, schemes[scheme_id], total)
                advance(_row_count(parts))


def stored_entries(transaction: Transaction) -> Iterator[list[Entry]]:
    """Return an iterator over chunks of entries, with one entry for each labelled document."""
    ids = {row.folded: row.id for row in categories.in_order(transaction)}
    columns = mapping.unpacked(transaction.state.mapping).feature_columns

    def entry_of(document: documents.StoredDocument) -> Entry:
        members = [(ids.get(label_key(label), 0), 1) for label in document.labels]
        return Entry(document.text, members, document.number, document.features(columns))

    entries = map(entry_of, documents.everything(transaction))
    return with_progress(chunks(entries, lambda entry: entry.text), transaction.state.documents)


def with_progress(entries: Iterable[list[Entry]], total: int) -> Iterator[list[Entry]]:
    """Yield chunks of entries, and report how many of the `total` have been taken for counting."""
    with task("Counting", total) as advance:
        for chunk in entries:
            yield chunk
            advance(len(chunk))


def _row_count(parts: Sequence[Counts]) -> int:
    return sum(len(part.values) for part in parts)
