"""An export, and its `ngstore` column, from which `train` reads back an equal store."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from ngstore.core.documents import clean_id, clean_labels, label_key, label_keys
from ngstore.core.labelling import UNLABELLED, Alias, Labelling, Origin, Tombstone
from ngstore.errors import InputError
from ngstore.readers import mapping
from ngstore.results import ColumnMapping
from ngstore.runtime.progress import note
from ngstore.storage import selection
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import aliases, documents, models, tombstones
from ngstore.storage.tables.documents import StoredDocument


@dataclass(frozen=True)
class Settings:
    """Of the whole store. The first row and the last carry these, so that either can be deleted."""

    origin: Origin
    aliases: Mapping[str, Alias]
    tombstones: Mapping[str, Tombstone]
    #: Specs by name, the default first.
    models: Mapping[str, str]
    label_column: str | None
    mapping: ColumnMapping
    profile_length: int | None
    sources: Sequence[str | None]
    documents: int | None


@dataclass(frozen=True)
class ExportedRow:
    origin: Origin
    labelling: Labelling
    #: Whether a person has changed its labels.
    edited: bool
    source: str | None
    path: str | None
    settings: Settings | None
    added_at: str | None
    in_inbox: bool


def export(transaction: Transaction, where: str | None) -> Iterator[dict[str, Any]]:
    """The documents by id, and then the inbox."""
    state, kept = transaction.state, models.by_name(transaction)
    if where is None:
        stored, waiting = documents.everything(transaction, "id"), documents.waiting(transaction)
        size = state.documents + documents.count_waiting(transaction)
    else:
        ids, waiting_ids = selection.document_ids(transaction, where), selection.inbox_ids(transaction, where)
        note(
            f"The condition selects {len(ids):,} of {state.documents:,} documents, "
            f"and {len(waiting_ids):,} in the inbox."
        )
        stored, size = documents.by_id(transaction, sorted(ids)), len(ids) + len(waiting_ids)
        waiting = documents.by_id(transaction, sorted(waiting_ids))
    marks = tombstones.read(transaction)
    settings = {
        "aliases": dict(aliases.renames(transaction).targets),
        "absent": {key: mark.labelling and _packed(mark.labelling) for key, mark in marks.items()},
        "models": [
            [name, kept[name].full_spec] for name in sorted(kept, key=lambda x: x != state.default_model)
        ],
        "label_column": state.label_column,
        "mapping": json.loads(state.mapping or "{}"),
        "profile_length": state.profile_length,
        "sources": list(documents.sources(transaction)) if where is None else [],
        "documents": state.documents,
    }
    origin = Origin(
        state.identity or "", state.revision, state.stamp, bool(marks or settings["aliases"])
    )._asdict()
    for position, row in enumerate(map(_row, chain(stored, waiting)), 1):
        row["ngstore"] = {
            "origin": origin,
            **row["ngstore"],
            **({"store": settings} if position in (1, size) else {}),
        }
        yield row
    if not size and where is None:
        column = {"origin": origin, "labels": [], "store": settings}
        yield {"id": None, "text": "", "labels": [], "metadata": None, "ngstore": column}


def _row(document: StoredDocument) -> dict[str, Any]:
    column = {"source": document.source, "added_at": document.added_at, **_packed(document.labelling)}
    if document.path:
        column["path"] = document.path
    if not document.labels:
        column["inbox"] = True
    return {
        "id": document.id,
        "text": document.text,
        "labels": list(document.labels),
        "metadata": document.metadata and json.loads(document.metadata),
        "ngstore": column,
    }


def read(column: Mapping[str, Any], labels: tuple[str, ...]) -> ExportedRow:
    """`labels` are the row's own, which a person may have edited. Nothing here is taken on trust."""
    try:
        labelling, given = _unpacked(column), Origin(**column.get("origin", {}))
        identity = clean_id(given.store).replace(":", "")
        origin = Origin(
            identity, min(abs(int(given.revision)), 2**31), clean_id(given.stamp), bool(given.has_rules)
        )
        edited = label_keys(labels) != label_keys(labelling.labels)
        if not labels:
            labelling = UNLABELLED
        elif edited:
            labelling = labelling.corrected_to(labels)
        return ExportedRow(
            origin,
            labelling._replace(labels=labels),
            edited,
            source=_name(column.get("source")),
            path=_name(column.get("path")),
            settings=_settings(column["store"], origin) if column.get("store") else None,
            added_at=_name(column.get("added_at")),
            in_inbox=bool(column.get("inbox")),
        )
    except (TypeError, KeyError, ValueError, AttributeError):
        raise InputError("the `ngstore` column is not as `export` wrote it: delete or rename it") from None


def _settings(store: Mapping[str, Any], origin: Origin) -> Settings:
    tag = origin.tag
    return Settings(
        origin,
        aliases={label_key(clean_id(key)): Alias(_name(x), tag) for key, x in store["aliases"].items()},
        tombstones={clean_id(key): Tombstone(x and _unpacked(x), tag) for key, x in store["absent"].items()},
        models={clean_id(name): clean_id(spec) for name, spec in store["models"]},
        label_column=_name(store["label_column"]),
        mapping=mapping.from_fields(store.get("mapping", {})),
        profile_length=None if store["profile_length"] is None else abs(int(store["profile_length"])),
        sources=list(map(_name, store.get("sources", []))),
        documents=store.get("documents"),
    )


def _packed(labelling: Labelling) -> dict[str, Any]:
    packed: dict[str, Any] = {"labels": list(labelling.labels)}
    if labelling.corrected or labelling.imported != labelling.labels:
        packed |= {"imported": list(labelling.imported), "corrected": labelling.corrected}
    if labelling.votes > 1:
        packed["votes"] = labelling.votes
    return packed | {flag: True for flag in ("confirmed", "reviewed") if getattr(labelling, flag)}


def _unpacked(packed: Mapping[str, Any]) -> Labelling:
    labels, corrected = clean_labels(packed["labels"]), _name(packed.get("corrected"))
    imported = clean_labels(packed.get("imported", labels))
    confirmed, reviewed = (bool(corrected and packed.get(flag)) for flag in ("confirmed", "reviewed"))
    return Labelling(
        labels,
        imported,
        corrected,
        confirmed,
        reviewed=reviewed,
        votes=min(int(packed.get("votes", 1)), 2**31 - 1),
    )


def _name(value: str | None) -> str | None:
    return None if value is None else clean_id(value) or None
