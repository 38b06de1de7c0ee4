"""Descriptions of a store: statistics of its corpus, and the profiles of categories and documents."""

from collections import Counter
from dataclasses import fields
from typing import Any

from sqlalchemy import column, func, select, table

from ngstore.core.documents import clean_id
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.ngrams.schemes import COLUMN_UNIT
from ngstore.readers import mapping
from ngstore.results import Info, LengthBand, ProfileRow, SchemeSize
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import SchemeRow
from ngstore.storage.tables import categories, documents, models

#: A category with fewer documents than this is too small to learn.
FEW_DOCUMENTS = 5


def info(transaction: Transaction, name: str, erasure_pending: bool) -> Info:
    """Return a summary of the store's documents, categories and schemes."""
    state, listed = transaction.state, categories.listed(transaction)
    duplicates, conflicts = _count_repeated_texts(transaction)
    return Info(
        store=name,
        bytes=transaction.size(),
        revision=state.revision,
        documents=state.documents,
        default_model=state.default_model,
        label_column=state.label_column,
        mapping=mapping.unpacked(state.mapping),
        inbox=documents.count_waiting(transaction),
        several_labels=state.several,
        duplicate_texts=duplicates,
        conflicting_texts=conflicts,
        categories=listed,
        small_categories=[category.name for category in listed if category.documents < FEW_DOCUMENTS],
        lengths=_length_histogram(transaction),
        schemes=[_scheme_size(transaction, row) for row in models.schemes(transaction)],
        erasure_pending=erasure_pending,
    )


def _count_repeated_texts(transaction: Transaction) -> tuple[int, int]:
    """Count the texts that are stored more than once, and those of them whose labels conflict."""
    texts, labels = schema.documents.c, schema.document_labels.c
    copies = func.count(texts.number.distinct())
    # Copies agree exactly when each of them has every label that any of them has.
    differ = select(func.count() != copies * func.count(labels.category.distinct()))
    query = differ.where(labels.document == texts.number).group_by(texts.hash).having(copies > 1)
    conflicts = transaction.run(query).scalars().all()
    return len(conflicts), sum(conflicts)


def _length_histogram(transaction: Transaction) -> list[LengthBand]:
    """Count the documents in bands of length, each twice as wide as the one before."""
    length = schema.documents.c.length
    lengths = select(length, func.count()).where(documents.IS_LABELLED).group_by(length)
    bands: Counter[int] = Counter()
    for characters, number in transaction.run(lengths):
        bands[max(characters.bit_length(), 1)] += number
    spanned = range(min(bands), max(bands) + 1) if bands else ()
    return [LengthBand(2 ** (bits - 1), 2**bits - 1, bands[bits]) for bits in spanned]


def _scheme_size(transaction: Transaction, row: SchemeRow) -> SchemeSize:
    """Return a scheme's numbers of distinct n-grams and of occurrences, and the mean tokens per text."""
    counts, totals = schema.counts.c, schema.totals.c
    spellings = select(counts.ngram).distinct().where(counts.scheme == row.id).subquery()
    ngrams = transaction.run(select(func.count()).select_from(spellings)).scalar_one()
    occurrences = transaction.run(select(func.sum(totals["count"])).where(totals.scheme == row.id)).scalar()
    labels = sum(category.documents for category in categories.listed(transaction))
    # A text of t tokens has t - (n - 1) n-grams, and two more if its boundaries are marked.
    markers = 2 if row.unit != COLUMN_UNIT and row.variant.endswith("boundaries") else 0
    tokens = round(int(occurrences) / labels + (row.n - 1 - markers), 1) if occurrences else 0.0
    return SchemeSize(row.unit, row.variant, row.n, ngrams, int(occurrences or 0), tokens)


def schemes_like(transaction: Transaction, unit: str | None, n: int | None) -> list[SchemeRow]:
    """Return the kept schemes with this unit and n, or raise an error. None matches any value."""
    rows = models.schemes(transaction)
    matching = [row for row in rows if unit in (None, row.unit) and n in (None, row.n)]
    if unit == COLUMN_UNIT and not any(row.unit == COLUMN_UNIT for row in rows):
        template = "the store has no feature column: {command.train} takes them with {option.feature_columns}"
        raise InputError(Message(template))
    if not matching:
        template = "the store keeps no such profiles; it has {kept}. {command.add_model} keeps more."
        raise InputError(Message(template, kept=", ".join(map(str, rows)) or "none"))
    return matching


def category_profile(
    transaction: Transaction, name: str, unit: str | None, n: int | None, top: int
) -> list[ProfileRow]:
    """Return a category's `top` most frequent n-grams under each matching scheme."""
    category, counts, totals = categories.named(transaction, name).id, schema.counts.c, schema.totals.c
    profile = []
    for scheme in schemes_like(transaction, unit, n):
        total = transaction.run(
            select(totals["count"]).filter_by(scheme=scheme.id, category=category)
        ).scalar()
        own = select(counts.ngram, counts["count"]).filter_by(scheme=scheme.id, category=category)
        rows = transaction.run(own.order_by(counts["count"].desc(), counts.ngram).limit(max(top, 0)))
        profile += [
            ProfileRow(scheme.unit, scheme.variant, scheme.n, rank, ngram, count, count / total)
            for rank, (ngram, count) in enumerate(rows)
        ]
    return profile


def document_profile(
    transaction: Transaction, document: str, unit: str | None, n: int | None, top: int
) -> list[ProfileRow]:
    """Return a document's `top` most frequent n-grams under each matching scheme."""
    document = clean_id(document)
    if not any(found.labels for found in documents.headers(transaction, [document]).values()):
        message = f"no labelled document has the id '{document}'"
        raise InputError(message, code="unknown_document", parameter="document")
    columns: list[Any] = [column(field.name) for field in fields(ProfileRow)]
    view = table("document_profiles", column("document"), *columns)
    own = select(*columns).where(view.c.document == document, view.c.rank < top)
    rows = transaction.rows(ProfileRow, own.order_by("unit", "variant", "n", "rank"))
    wanted = {(scheme.unit, scheme.variant, scheme.n) for scheme in schemes_like(transaction, unit, n)}
    return [row for row in rows if (row.unit, row.variant, row.n) in wanted]
