"""Groups of stored documents whose texts are equal, or nearly."""

from collections.abc import Iterator, Sequence

from ngstore.core.documents import excerpt, label_keys
from ngstore.errors import InputError
from ngstore.ngrams.near_copies import near_pairs
from ngstore.results import Duplicate
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import documents
from ngstore.storage.tables.documents import StoredDocument

NEAR, LOWEST_SIMILARITY = 0.7, 0.5
_EXCERPT = 500


def duplicates(transaction: Transaction, similarity: float | None) -> list[Duplicate]:
    """Without a `similarity`, only exact copies. Groups that conflict come first, then the largest."""
    if similarity is not None and not LOWEST_SIMILARITY <= similarity <= 1:
        raise InputError(f"`similarity` is from {LOWEST_SIMILARITY} to 1", parameter="similarity")
    copies: dict[str, list[StoredDocument]] = {}
    for document in (
        documents.everything(transaction, "id") if similarity else documents.repeated(transaction)
    ):
        copies.setdefault(document.hash, []).append(document)
    texts = list(copies.values())
    groups = {row: [row] for row in range(len(texts))}
    closest = [float(len(own) > 1) for own in texts]
    for first, second, found in near_pairs([own[0].text for own in texts], similarity) if similarity else ():
        small, large = sorted((groups[first], groups[second]), key=len)
        large += small
        groups |= dict.fromkeys(small, large)
        closest[first], closest[second] = max(closest[first], found), max(closest[second], found)

    listed = [
        [(document, closest[row]) for row in rows for document in texts[row]]
        for first, rows in groups.items()
        if first == rows[0] and closest[first]
    ]
    listed.sort(
        key=lambda group: (not _conflicts(group), -len(group), min(document.id for document, _ in group))
    )
    return [row for number, group in enumerate(listed, 1) for row in _rows(number, group)]


def _conflicts(group: Sequence[tuple[StoredDocument, float]]) -> bool:
    return len({label_keys(document.labels) for document, _ in group}) > 1


def _rows(number: int, group: Sequence[tuple[StoredDocument, float]]) -> Iterator[Duplicate]:
    """The one to keep comes first: one that a person has labelled, or else the oldest."""
    conflict = _conflicts(group)
    ordered = sorted(group, key=lambda x: (not x[0].labelling.corrected, x[0].added_at or "", x[0].id))
    for place, (document, similarity) in enumerate(ordered):
        yield Duplicate(
            number,
            document.id,
            list(document.labels),
            conflict,
            not place,
            similarity,
            excerpt(document.text, _EXCERPT),
        )
