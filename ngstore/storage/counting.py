"""Turning changed documents into changes to the profiles, and writing those."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import select

from ngstore.api import Counts, Scheme, Texts
from ngstore.ngrams.arrays import densify, offsets, ranges, run_lengths
from ngstore.progress import task
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.workers import Workers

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
    #: Rows of `_document_profiles`, without the scheme.
    profiles: list[tuple[int, int, str]]


def count_chunk(job: tuple[Mapping[int, Scheme], int | None], entries: Sequence[Entry]) -> dict[int, Counted]:
    """`job` holds the schemes by id, and the length of a document profile."""
    schemes, length = job
    texts = Texts(entry.text for entry in entries)
    members = [entry.members for entry in entries]
    width = 1 + max((category for pairs in members for category, _ in pairs), default=0)
    counted = {}
    for scheme_id, scheme in schemes.items():
        seen = texts.count(scheme)
        counted[scheme_id] = Counted(seen.regroup(members, width), _profiles(seen, entries, length))
        texts.forget(scheme)
    return counted


def _profiles(seen: Counts, entries: Sequence[Entry], length: int | None) -> list[tuple[int, int, str]]:
    wanted = np.array([entry.profile is not None for entry in entries])
    if length == 0 or not wanted.any() or not len(seen.values):
        return []
    order, starts = seen.ranking
    lengths = np.minimum(run_lengths(starts), length or len(order)) * wanted
    kept = order[ranges(starts[:-1], lengths)]

    # Each distinct n-gram and count is turned into JSON once; a profile only joins the pieces.
    rows, row_places = densify(seen.rows[kept])
    counts, count_places = densify(seen.values[kept])
    quoted = json.dumps(seen.ngrams.spell(rows), ensure_ascii=False, separators=("\0", ":"))
    pieces = np.empty((len(kept), 2), object)
    pieces[:, 0] = np.array(quoted[1:-1].split("\0"), object)[row_places]
    pieces[:, 1] = np.array([f",{count}],[" for count in counts.tolist()], object)[count_places]
    flat, edges = pieces.ravel().tolist(), (2 * offsets(lengths)).tolist()
    return [
        (entry.profile, int(total), f"[[{''.join(flat[first:last])[:-2]}]")
        for entry, total, first, last in zip(entries, seen.column_sums, edges, edges[1:], strict=False)
        if entry.profile is not None and last > first
    ]


def write_counts(
    transaction: Transaction,
    schemes: Mapping[int, Scheme],
    chunks: Iterable[Sequence[Entry]],
    workers: Workers,
) -> None:
    """Apply the entries to these schemes' category profiles, totals and document profiles."""
    pending: dict[int, list[Counts]] = {scheme_id: [] for scheme_id in schemes}
    for counted in workers.map(count_chunk, (schemes, transaction.state.profile_length), chunks):
        for scheme_id, (deltas, profiles) in counted.items():
            pending[scheme_id].append(deltas)
            rows = ((document, scheme_id, total, ngrams) for document, total, ngrams in profiles)
            transaction.insert(schema.document_profiles, rows)
        while sum(map(_rows, pending.values())) > PENDING_ROWS:
            largest = max(pending, key=lambda scheme_id: _rows(pending[scheme_id]))
            before = _rows(pending[largest])
            pending[largest] = [Counts.total(pending[largest])]
            if _rows(pending[largest]) > 0.75 * before:
                _flush(transaction, largest, pending[largest].pop())
    with task("Writing profiles", sum(map(_rows, pending.values()))) as advance:
        for scheme_id in schemes:
            if parts := pending.pop(scheme_id):
                _flush(transaction, scheme_id, Counts.total(parts))
                advance(_rows(parts))


def _rows(parts: Sequence[Counts]) -> int:
    return sum(len(part.values) for part in parts)


def _flush(transaction: Transaction, scheme_id: int, deltas: Counts) -> None:
    of_scheme = schema.totals.c.scheme == scheme_id
    before = {row[1]: row[2:] for row in transaction.run(select(schema.totals).where(of_scheme))}
    transaction.add_counts(scheme_id, deltas, first=not before)

    changed = np.flatnonzero((deltas.column_sums != 0) | (deltas.document_sums != 0)).tolist()
    rows = []
    for category in changed:
        count, documents = before.get(category, (0, 0))
        count += int(deltas.column_sums[category])
        if count:
            rows.append((scheme_id, category, count, documents + int(deltas.document_sums[category])))
    transaction.run(schema.totals.delete().where(of_scheme, schema.totals.c.category.in_(changed)))
    transaction.insert(schema.totals, rows)
