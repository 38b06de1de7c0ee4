"""Checking the feature columns and the time column of an import, and keeping what is derived from them."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from ngstore.core.metadata import key_holding, value_of
from ngstore.errors import InputError
from ngstore.messages import Message, Option
from ngstore.readers.columns import listed
from ngstore.readers.dates import DateColumn
from ngstore.readers.inputs import Input
from ngstore.readers.mapping import unpacked
from ngstore.results import ColumnMapping
from ngstore.runtime.workers import Workers
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import counts, documents, models
from ngstore.updates.models import recount
from ngstore.updates.plan import Plan
from ngstore.updates.staging import Staging


class _Record(NamedTuple):
    """The metadata of a row or of a stored text."""

    #: Where it is, for messages.
    place: str
    metadata: dict[str, Any]
    #: Whether its time must be readable. An export's rows are taken as their store had them.
    needs_time: bool


def require_named(transaction: Transaction, staging: Staging, given: Input) -> None:
    """Raise `InputError` if an import names a column that none of its rows has, and no stored text either."""
    options = given.options
    missing = dict.fromkeys(options.feature_columns, "feature_columns")
    if options.time_column:
        missing[options.time_column] = "time_column"
    if not missing:
        return
    found = dict.fromkeys(given.report.columns)
    staged = (record.metadata for record in _staged_records(staging))
    for metadata in chain(staged, _stored_metadata(transaction)):
        found |= dict.fromkeys(metadata)
        missing = {name: option for name, option in missing.items() if key_holding(metadata, name) is None}
        if not missing:
            return
    name, option = next(iter(missing.items()))
    template = "there is no column {name!r}, which {who} names. Columns found: {found}"
    message = Message(template, name=name, who=Option(option), found=listed(list(found)))
    raise InputError(message, code="bad_columns", parameter=option)


def with_date_order(
    transaction: Transaction, plan: Plan, staging: Staging, old: ColumnMapping, new: ColumnMapping
) -> tuple[ColumnMapping, bool]:
    """Check the times of a planned import, and settle the order of day and month from all of them.

    Return the new mapping with that order, and whether any of the dates depends on it.
    """
    if not new.time_column:
        return new, False
    column = DateColumn(new.time_column)
    _add_times(column, new.time_column, _staged_records(staging))
    may_clash = column.forbidden_range and documents.has_time_between(transaction, *column.forbidden_range)
    if may_clash or _time_settings(old) != _time_settings(new):
        _add_times(column, new.time_column, _stored_records(transaction, plan, staging))
    return replace(new, date_order=column.order(new.date_order)), column.depends_on_order


def follow_mapping(transaction: Transaction, workers: Workers, old: ColumnMapping) -> bool:
    """Update the counts and times after the store's mapping was `old`. Return whether answers may change."""
    new = unpacked(transaction.state.mapping)
    has_new_features = set(old.feature_columns) != set(new.feature_columns)
    if has_new_features:
        added, dropped = models.keep_columns(transaction, new.feature_columns)
        counts.clear(transaction, dropped)
        if added:
            recount(transaction, workers, added)
    has_new_times = _time_settings(old) != _time_settings(new)
    if has_new_times:
        documents.set_times(transaction, documents.wrong_times(transaction))
    return has_new_features or has_new_times


def _add_times(column: DateColumn, name: str, records: Iterator[_Record]) -> None:
    for record in records:
        column.add(value_of(record.metadata, name), record.place, is_needed=record.needs_time)


def _time_settings(mapping: ColumnMapping) -> tuple[str | None, str | None]:
    return mapping.time_column, mapping.date_order


def _stored_metadata(transaction: Transaction) -> Iterator[dict[str, Any]]:
    """Yield the stored texts' metadata, without a query unless the first is asked for."""
    yield from documents.all_metadata(transaction)


def _staged_records(staging: Staging) -> Iterator[_Record]:
    for document_id, place, metadata, is_new_document in staging.metadata():
        yield _Record(place or f"the document '{document_id}'", json.loads(metadata), is_new_document)


def _stored_records(transaction: Transaction, plan: Plan, staging: Staging) -> Iterator[_Record]:
    """Yield the stored texts' records as a plan leaves them, but without those that it erases."""
    for header in documents.headers_with_metadata(transaction):
        planned = plan.changes.get(header.id, header)
        metadata = staging.planned_metadata(header.id, header.metadata)
        if planned and metadata:
            yield _Record(f"the stored document '{header.id}'", json.loads(metadata), bool(planned.labels))
