"""Detection of stored documents whose texts are equal or nearly equal."""

from collections.abc import Iterator, Sequence

from ngstore.core.documents import excerpt, label_keys
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.ngrams.near_copies import near_pairs
from ngstore.results import Duplicate
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import documents
from ngstore.storage.tables.documents import StoredDocument

NEAR, LOWEST_SIMILARITY = 0.7, 0.5
_EXCERPT_LENGTH = 500


def duplicates(transaction: Transaction, similarity: float | None) -> list[Duplicate]:
    """Return the groups of documents whose texts are at least this similar, or equal if it is None.

    Groups with conflicting labels come first, and then the largest groups.
    """
    if similarity is not None and not LOWEST_SIMILARITY <= similarity <= 1:
        message = Message("{option.similarity} is from {lowest} to 1", lowest=LOWEST_SIMILARITY)
        raise InputError(message, parameter="similarity")
    candidates = documents.everything(transaction, "id") if similarity else documents.repeated(transaction)
    by_hash: dict[str, list[StoredDocument]] = {}
    for document in candidates:
        by_hash.setdefault(document.hash, []).append(document)
    copies = list(by_hash.values())

    # Each distinct text starts in a group of its own, and each similar pair merges two groups.
    groups = {row: [row] for row in range(len(copies))}
    closest = [float(len(own) > 1) for own in copies]
    pairs = near_pairs([own[0].text for own in copies], similarity) if similarity else ()
    for first, second, found in pairs:
        small, large = sorted((groups[first], groups[second]), key=len)
        large += small
        groups |= dict.fromkeys(small, large)
        closest[first], closest[second] = max(closest[first], found), max(closest[second], found)

    listed = [
        [(document, closest[row]) for row in rows for document in copies[row]]
        for first, rows in groups.items()
        if first == rows[0] and closest[first]
    ]
    listed.sort(key=lambda group: (not _has_conflict(group), -len(group), min(x.id for x, _ in group)))
    return [row for number, group in enumerate(listed, 1) for row in _rows(number, group)]


def _has_conflict(group: Sequence[tuple[StoredDocument, float]]) -> bool:
    """Return whether the documents of a group differ in their labels."""
    return len({label_keys(document.labels) for document, _ in group}) > 1


def _rows(number: int, group: Sequence[tuple[StoredDocument, float]]) -> Iterator[Duplicate]:
    """Yield a group's result rows, starting with the document to keep.

    That is a document that a person has labelled, or else the oldest.
    """
    conflict = _has_conflict(group)
    ordered = sorted(group, key=lambda x: (not x[0].labelling.corrected, x[0].added_at or "", x[0].id))
    for place, (document, similarity) in enumerate(ordered):
        keep = place == 0
        text = excerpt(document.text, _EXCERPT_LENGTH)
        yield Duplicate(number, document.id, list(document.labels), conflict, keep, similarity, text)
