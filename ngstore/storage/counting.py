"""Turning changed documents into changes to the profiles, and writing those."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ngstore.api import Counts, Scheme, Texts, chunks
from ngstore.core.documents import label_key
from ngstore.ngrams.arrays import densify, offsets, ranges, run_lengths
from ngstore.runtime.progress import task
from ngstore.runtime.workers import Workers
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import DocumentProfileRow
from ngstore.storage.tables import categories, counts, documents

#: Changes are merged in memory up to this many rows, so that most rows are written once, in key order.
PENDING_ROWS = 12_000_000


class Entry(NamedTuple):
    """A text to count."""

    text: str
    #: The id of each category that gains (1) or loses (-1) it.
    members: Sequence[tuple[int, int]]
    #: The number of the document whose profile it is, if that is to be written.
    profile: int | None


class Counted(NamedTuple):
    deltas: Counts
    profiles: list[DocumentProfileRow]


def count_chunk(job: tuple[Mapping[int, Scheme], int | None], entries: Sequence[Entry]) -> dict[int, Counted]:
    """`job` holds the schemes by id, and the length of a document profile."""
    schemes, length = job
    entries = sorted(entries, key=lambda entry: list(entry.members))  # which spares `regroup` its sort
    texts = Texts(entry.text for entry in entries)
    members = [entry.members for entry in entries]
    width = 1 + max((category for pairs in members for category, _ in pairs), default=0)
    counted = {}
    for scheme_id, scheme in schemes.items():
        seen = texts.count(scheme)
        counted[scheme_id] = Counted(
            seen.regroup(members, width), _profiles(scheme_id, seen, entries, length)
        )
        texts.forget(scheme)
    return counted


def _profiles(
    scheme_id: int, seen: Counts, entries: Sequence[Entry], length: int | None
) -> list[DocumentProfileRow]:
    wanted = np.array([entry.profile is not None for entry in entries])
    if length == 0 or not wanted.any() or not len(seen.values):
        return []
    order, starts = seen.ranking
    lengths = np.minimum(run_lengths(starts), length or len(order)) * wanted
    kept = order[ranges(starts[:-1], lengths)]

    # Each distinct n-gram and count is turned into JSON once; a profile only joins the pieces.
    rows, row_places = densify(seen.rows[kept])
    values, count_places = densify(seen.values[kept])
    quoted = json.dumps(seen.ngrams.spell(rows), ensure_ascii=False, separators=("\0", ":"))
    pieces = np.empty((len(kept), 2), object)
    pieces[:, 0] = np.array(quoted[1:-1].split("\0"), object)[row_places]
    pieces[:, 1] = np.array([f",{count}],[" for count in values.tolist()], object)[count_places]
    flat, edges = pieces.ravel().tolist(), (2 * offsets(lengths)).tolist()
    return [
        DocumentProfileRow(entry.profile, scheme_id, int(total), f"[[{''.join(flat[first:last])[:-2]}]")
        for entry, total, first, last in zip(entries, seen.column_sums, edges, edges[1:], strict=False)
        if entry.profile is not None and last > first
    ]


def write_counts(
    transaction: Transaction,
    schemes: Mapping[int, Scheme],
    chunks: Iterable[Sequence[Entry]],
    workers: Workers,
    first_written: Callable[[Scheme, Counts], None] = lambda scheme, counts: None,
) -> None:
    """Apply the entries to these schemes' category profiles, totals and document profiles.

    `first_written` is shown the counts of a scheme that had none, if they were all in memory at once.
    """
    pending: dict[int, list[Counts]] = {scheme_id: [] for scheme_id in schemes}
    for counted in workers.map(count_chunk, (schemes, transaction.state.profile_length), chunks):
        for scheme_id, (deltas, profiles) in counted.items():
            pending[scheme_id].append(deltas)
            transaction.insert(schema.document_profiles, profiles)
        while sum(map(_rows, pending.values())) > PENDING_ROWS:
            largest = max(pending, key=lambda scheme_id: _rows(pending[scheme_id]))
            before = _rows(pending[largest])
            pending[largest] = [Counts.total(pending[largest])]
            if _rows(pending[largest]) > 0.75 * before:
                counts.add(transaction, largest, pending[largest].pop())
    with task("Writing profiles", sum(map(_rows, pending.values()))) as advance:
        for scheme_id in schemes:
            if parts := pending.pop(scheme_id):
                if counts.add(transaction, scheme_id, total := Counts.total(parts)):
                    first_written(schemes[scheme_id], total)
                advance(_rows(parts))


def stored_entries(transaction: Transaction) -> Iterator[list[Entry]]:
    """Every stored document, in chunks to count."""
    ids = {row.folded: row.id for row in categories.in_order(transaction)}
    with task("Counting", transaction.state.documents) as advance:
        for chunk in chunks(documents.everything(transaction), lambda document: document.text):
            yield [Entry(d.text, [(ids.get(label_key(x), 0), 1) for x in d.labels], d.number) for d in chunk]
            advance(len(chunk))


def _rows(parts: Sequence[Counts]) -> int:
    return sum(len(part.values) for part in parts)
