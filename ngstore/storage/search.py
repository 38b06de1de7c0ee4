"""Search of the stored records by words, category and metadata.

Records are matched in Python and not in SQL, because the two databases fold case differently.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Any, get_args

from sqlalchemy import null, select

from ngstore.core.documents import clean_text, digest
from ngstore.core.metadata import as_value
from ngstore.errors import ConflictError, InputError
from ngstore.ngrams.phrases import Query
from ngstore.results import Among, Found, MetadataCount, Search
from ngstore.storage import schema
from ngstore.storage.admin.browse import as_result
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import categories, documents

_documents, _answers = schema.documents.c, schema.predictions.c
#: Texts are read this many at a time, so that a search holds few of them in memory.
_PAGE_SIZE = 2_000


@dataclass(frozen=True)
class Matches:
    """Everything that a search finds."""

    #: The ids of the documents and waiting texts, newest first.
    ids: list[str]
    #: The other ids that have a saved answer which matches.
    answered: set[str]
    #: A hash that changes if other records match, or if their texts or labels change.
    fingerprint: str


def found(transaction: Transaction, search: Search, offset: int, top: int) -> Found:
    """Return one page of a search's matches, with the places in their texts that match."""
    matches = matching(transaction, search)
    page = list(map(as_result, documents.by_id(transaction, matches.ids[offset : offset + top])))
    query = _query(search)
    highlights = {stored.id: query.highlights(stored.text) for stored in page} if query else {}
    pinned = replace(search, fingerprint=matches.fingerprint)
    in_metadata = _equal_values(transaction, search.words) if search.words and not search.metadata else []
    return Found(len(matches.ids), page, highlights, len(matches.answered), pinned, in_metadata)


def _equal_values(transaction: Transaction, words: str) -> list[tuple[str, str]]:
    """Return the metadata keys and values, of any record or saved answer, that equal these words."""
    wanted = words.strip().strip('"“”').casefold()
    part, pairs = _plain_part(wanted), set()
    for column in (_documents.metadata, _answers.metadata):
        for (metadata,) in transaction.run(select(column).where(column.is_not(None))):
            if part not in metadata.casefold():
                continue
            for key, stored in json.loads(metadata).items():
                if (value := as_value(stored)) and value.strip().casefold() == wanted:
                    pairs.add((key, value))
    return sorted(pairs)


def matching(transaction: Transaction, search: Search) -> Matches:
    """Return a search's matches. Raise `ConflictError` if they are not those that its fingerprint names."""
    query = _query(search)
    wanted = {key: as_value(value) for key, value in (search.metadata or {}).items()}
    ids, states = [], []
    for _, name, text_hash, labels, metadata, text in _candidates(
        transaction, search, bool(query), bool(wanted)
    ):
        if wanted and not _has_values(metadata, wanted):
            continue
        if query and not query.is_in(text) and not query.is_id(name):
            continue
        ids.append(name)
        states.append(f"{name}\0{text_hash}{labels}")

    answered = set()
    # A saved answer has no text and no label. A filter that only asks for a blank would match it by accident.
    if search.among == "all" and not search.category and (query or any(wanted.values())):
        answered = {
            name
            for name, metadata in transaction.run(select(_answers.document, _answers.metadata).distinct())
            if (not query or query.is_id(name)) and (not wanted or _has_values(metadata, wanted))
        }.difference(ids)

    fingerprint = digest("\0".join([*states, *sorted(answered)]))
    if search.fingerprint not in (None, fingerprint):
        raise ConflictError(
            "the result of this search has changed since you saw it. Nothing was changed; "
            "look at the new result, and choose again.",
            parameter="search",
        )
    return Matches(ids, answered, fingerprint)


def metadata_counts(transaction: Transaction, key: str | None, top: int | None) -> list[MetadataCount]:
    """Count the records that have a value for each metadata key, or that have each value of one key."""

    def names(metadata: str) -> list[str]:
        if key is None:
            return [name for name, value in json.loads(metadata).items() if value not in (None, "")]
        return [value] if (value := as_value(json.loads(metadata).get(key))) else []

    # An id counts once, whether its text has the value or any number of its saved answers do.
    answered: dict[str, set[str]] = {}
    of_answers = select(_answers.document, _answers.metadata).where(_answers.metadata.is_not(None))
    for name, metadata in transaction.run(of_answers.distinct()):
        answered.setdefault(name, set()).update(names(metadata))
    listed: list[str] = []
    of_texts = select(_documents.id, _documents.metadata).where(_documents.metadata.is_not(None))
    for name, metadata in transaction.run(of_texts):
        if name in answered:
            answered[name].update(names(metadata))
        else:
            listed += names(metadata)
    counts = Counter(chain(listed, *answered.values()))
    commonest = sorted(counts, key=lambda name: (-counts[name], name))[:top]
    return [MetadataCount(name, counts[name]) for name in commonest]


def _query(search: Search) -> Query | None:
    words = clean_text(search.words or "").strip()
    return Query(words) if words else None


def _candidates(
    transaction: Transaction, search: Search, with_text: bool, with_metadata: bool
) -> Iterator[Any]:
    """Yield the number, id, hash, labels, metadata and text of each record to test, newest first."""
    if search.among not in get_args(Among):
        raise InputError("a search is among 'all', 'labelled' or 'waiting' texts", parameter="among")
    query = select(
        *_documents["number", "id", "hash", "labels"],
        _documents.metadata if with_metadata else null().label("metadata"),
        _documents.text if with_text else null().label("text"),
    )
    if search.among != "all":
        query = query.where(documents.IS_LABELLED if search.among == "labelled" else documents.IS_WAITING)
    if search.category:
        query = query.where(documents.in_any_category([categories.named(transaction, search.category).id]))
    query = query.order_by(_documents.number.desc())
    for end in range(transaction.next_number(schema.documents), 0, -_PAGE_SIZE):
        yield from transaction.run(query.where(_documents.number.between(end - _PAGE_SIZE, end - 1))).all()


def _has_values(metadata: str | None, wanted: Mapping[str, str | None]) -> bool:
    for value in wanted.values():
        # Most records are ruled out without parsing them. JSON escapes no letter or digit.
        if value and _plain_part(value) not in (metadata or ""):
            return False
    own = json.loads(metadata) if metadata else {}
    return all(as_value(own.get(key)) == value for key, value in wanted.items())


@lru_cache(maxsize=16)
def _plain_part(value: str) -> str:
    """Return the longest run of letters and digits in a value."""
    return max(re.findall(r"\w+", value), key=len, default="")
