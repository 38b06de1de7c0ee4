"""Looking inside a store: its corpus, its profiles and its history."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select, text

from ngstore.documents import clean_id
from ngstore.errors import InputError
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import categories
from ngstore.storage.tables import documents as records
from ngstore.storage.tables import models as kept
from ngstore.updates.apply import Revision

#: A category with fewer documents than this is too small to learn.
FEW_DOCUMENTS = 5


@dataclass(frozen=True)
class Category:
    name: str
    documents: int


@dataclass(frozen=True)
class LengthBand:
    """Documents of `shortest` to `longest` characters."""

    shortest: int
    longest: int
    documents: int


@dataclass(frozen=True)
class SchemeSize:
    unit: str
    variant: str
    n: int
    #: Distinct n-grams; for n = 1, the unit's vocabulary.
    ngrams: int
    occurrences: int


@dataclass(frozen=True)
class Info:
    store: str
    bytes: int
    revision: int
    documents: int
    default_model: str | None
    label_column: str | None
    #: Documents with more than one label.
    several_labels: int
    #: Texts that more than one document has, and those of them whose copies are labelled differently.
    duplicate_texts: int
    conflicting_texts: int
    categories: list[Category]
    small_categories: list[str]
    lengths: list[LengthBand]
    schemes: list[SchemeSize]


@dataclass(frozen=True)
class ProfileRow:
    unit: str
    variant: str
    n: int
    rank: int
    ngram: str
    count: int
    frequency: float


def category_list(transaction: Transaction) -> list[Category]:
    return [Category(row.name, row.documents) for row in categories.in_order(transaction)]


def history(transaction: Transaction) -> list[Revision]:
    return [
        Revision(*row[:6])
        for row in transaction.run(select(schema.revisions).order_by(schema.revisions.c.id))
    ]


def info(transaction: Transaction, name: str) -> Info:
    state, listed = transaction.state, category_list(transaction)
    return Info(
        name,
        transaction.size(),
        state.revision,
        state.documents,
        state.default_model,
        state.label_column,
        state.several,
        *_repeated_texts(transaction),
        listed,
        [category.name for category in listed if category.documents < FEW_DOCUMENTS],
        _lengths(transaction),
        [_scheme_size(transaction, row) for row in kept.scheme_rows(transaction)],
    )


def _repeated_texts(transaction: Transaction) -> tuple[int, int]:
    # Copies agree exactly when each of them has every label that any of them has.
    repeated, conflicting = transaction.run(
        text(
            """SELECT count(*), sum(conflicts) FROM (
                   SELECT CASE WHEN count(*) = count(DISTINCT d.number) * count(DISTINCT l.category)
                          THEN 0 ELSE 1 END AS conflicts
                   FROM _documents AS d JOIN _document_labels AS l ON l.document = d.number
                   GROUP BY d.hash HAVING count(DISTINCT d.number) > 1
               ) AS texts"""
        )
    ).one()
    return repeated, conflicting or 0


def _lengths(transaction: Transaction) -> list[LengthBand]:
    length = schema.documents.c.length
    bands: Counter[int] = Counter()
    for characters, documents in transaction.run(select(length, func.count()).group_by(length)):
        bands[max(characters.bit_length(), 1)] += documents
    spanned = range(min(bands), max(bands) + 1) if bands else ()
    return [LengthBand(2 ** (bits - 1), 2**bits - 1, bands[bits]) for bits in spanned]


def _scheme_size(transaction: Transaction, row: Any) -> SchemeSize:
    counts, totals = schema.counts.c, schema.totals.c
    spellings = select(counts.ngram).distinct().where(counts.scheme == row.id).subquery()
    ngrams = transaction.run(select(func.count()).select_from(spellings)).scalar()
    occurrences = transaction.run(select(func.sum(totals["count"])).where(totals.scheme == row.id)).scalar()
    return SchemeSize(row.unit, row.variant, row.n, ngrams, int(occurrences or 0))


def schemes_like(transaction: Transaction, unit: str | None, n: int | None) -> list[Any]:
    rows = kept.scheme_rows(transaction)
    matching = [row for row in rows if unit in (None, row.unit) and n in (None, row.n)]
    if not matching:
        raise InputError(
            f"the store keeps no such profiles; it has {', '.join(map(kept.describe, rows)) or 'none'}. "
            "`ngstore model add` keeps more."
        )
    return matching


def category_profile(transaction: Transaction, name: str, schemes: list[Any], top: int) -> list[ProfileRow]:
    category, counts, totals = categories.named(transaction, name).id, schema.counts.c, schema.totals.c
    profile = []
    for scheme in schemes:
        of_both = totals.scheme == scheme.id, totals.category == category
        total = transaction.run(select(totals["count"]).where(*of_both)).scalar()
        own = select(counts.ngram, counts["count"]).where(
            counts.scheme == scheme.id, counts.category == category
        )
        rows = transaction.run(own.order_by(counts["count"].desc(), counts.ngram).limit(max(top, 0)))
        profile += [
            ProfileRow(scheme.unit, scheme.variant, scheme.n, rank, ngram, count, count / total)
            for rank, (ngram, count) in enumerate(rows)
        ]
    return profile


def document_profile(
    transaction: Transaction, document: str, schemes: list[Any], top: int
) -> list[ProfileRow]:
    document = clean_id(document)
    if not records.by_id(transaction, [document]):
        raise InputError(f"no stored document has the id '{document}'")
    query = text(
        "SELECT unit, variant, n, rank, ngram, count, frequency FROM document_profiles "
        "WHERE document = :document AND rank < :top ORDER BY unit, variant, n, rank"
    )
    wanted = {(scheme.unit, scheme.variant, scheme.n) for scheme in schemes}
    rows = transaction.run(query, {"document": document, "top": top})
    return [ProfileRow(*row) for row in rows if row[:3] in wanted]
