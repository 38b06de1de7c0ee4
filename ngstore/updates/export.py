"""Writing an export, and reading back its `ngstore` column, from which `train` rebuilds an equal store."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, get_args

from ngstore.core.documents import clean_id, clean_labels, label_key, label_keys
from ngstore.core.draws import Sampling
from ngstore.core.labelling import UNLABELLED, Alias, Labelling, Origin, Tombstone
from ngstore.core.policy import Entries, Entry, by_key, unpacked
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
    """The exported store's settings. The first and the last row both carry them, in case one is deleted."""

    origin: Origin
    aliases: Mapping[str, Alias]
    tombstones: Mapping[str, Tombstone]
    #: The models' specs by name, with the default model first.
    models: Mapping[str, str]
    label_column: str | None
    mapping: ColumnMapping
    profile_length: int | None
    sources: Sequence[str | None]
    documents: int | None
    policy: Entries


@dataclass(frozen=True)
class ExportedRow:
    """What the `ngstore` column says about one row of an export."""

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
    """Yield a row for each document in order of id, and then for each text in the inbox."""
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
        if any(entry.kind == "rule" for entry in unpacked(state.policy).values()):
            note("The export also holds the phrases of all the store's rules, which may name other people.")
        stored, size = documents.by_id(transaction, sorted(ids)), len(ids) + len(waiting_ids)
        waiting = documents.by_id(transaction, sorted(waiting_ids))
    stored_tombstones = tombstones.read(transaction)
    default_first = sorted(kept, key=lambda name: name != state.default_model)
    settings = {
        "aliases": dict(aliases.renames(transaction).targets),
        "absent": {
            key: tombstone.labelling and _labelling_to_json(tombstone.labelling)
            for key, tombstone in stored_tombstones.items()
        },
        "models": [[name, kept[name].full_spec] for name in default_first],
        "label_column": state.label_column,
        "mapping": json.loads(state.mapping or "{}"),
        "profile_length": state.profile_length,
        "sources": list(documents.sources(transaction)) if where is None else [],
        "documents": state.documents,
    }
    if state.policy:
        settings["policy"] = json.loads(state.policy)
    has_rules = bool(stored_tombstones or settings["aliases"] or state.policy)
    origin = Origin(state.identity or "", state.revision, state.stamp, has_rules)._asdict()
    for position, row in enumerate(map(_export_row, chain(stored, waiting)), 1):
        row["ngstore"] = {"origin": origin, **row["ngstore"]}
        if position in (1, size):
            row["ngstore"]["store"] = settings
        yield row
    if not size and where is None:
        column = {"origin": origin, "labels": [], "store": settings}
        yield {"id": None, "text": "", "labels": [], "metadata": None, "ngstore": column}


def _export_row(document: StoredDocument) -> dict[str, Any]:
    column = {
        "source": document.source,
        "added_at": document.added_at,
        **_labelling_to_json(document.labelling),
    }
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
    """Parse and validate a row's `ngstore` column, which is untrusted input.

    `labels` are those in the row's label column, which a person may have edited since the export.
    """
    try:
        labelling, given = _labelling_from_json(column), Origin(**column.get("origin", {}))
        identity = clean_id(given.store).replace(":", "")
        revision = min(abs(int(given.revision)), 2**31)
        origin = Origin(identity, revision, clean_id(given.stamp), bool(given.has_rules))
        edited = label_keys(labels) != label_keys(labelling.labels)
        if not labels:
            labelling = UNLABELLED._replace(sampling="unsure" if labelling.sampling == "unsure" else None)
        elif edited:
            labelling = labelling.corrected_to(labels)
        return ExportedRow(
            origin,
            labelling._replace(labels=labels),
            edited,
            source=_clean_name(column.get("source")),
            path=_clean_name(column.get("path")),
            settings=_read_settings(column["store"], origin) if column.get("store") else None,
            added_at=_clean_name(column.get("added_at")),
            in_inbox=bool(column.get("inbox")),
        )
    except (TypeError, KeyError, ValueError, AttributeError):
        raise InputError("the `ngstore` column is not as an export wrote it: delete or rename it") from None


def _read_settings(store: Mapping[str, Any], origin: Origin) -> Settings:
    """Parse the store's settings, and mark its rules as copied from this origin."""
    tag = origin.tag
    return Settings(
        origin,
        aliases={label_key(clean_id(key)): Alias(_clean_name(x), tag) for key, x in store["aliases"].items()},
        tombstones={
            clean_id(key): Tombstone(x and _labelling_from_json(x), tag) for key, x in store["absent"].items()
        },
        models={clean_id(name): clean_id(spec) for name, spec in store["models"]},
        label_column=_clean_name(store["label_column"]),
        mapping=mapping.from_fields(store.get("mapping", {})),
        profile_length=None if store["profile_length"] is None else abs(int(store["profile_length"])),
        sources=list(map(_clean_name, store.get("sources", []))),
        documents=store.get("documents"),
        policy=by_key(map(Entry.checked, store.get("policy", []))),
    )


def _labelling_to_json(labelling: Labelling) -> dict[str, Any]:
    """Return a labelling as a JSON object, without the fields that have their default values."""
    packed: dict[str, Any] = {"labels": list(labelling.labels)}
    if labelling.corrected or labelling.imported != labelling.labels:
        packed |= {"imported": list(labelling.imported), "corrected": labelling.corrected}
    if labelling.votes > 1:
        packed["votes"] = labelling.votes
    if labelling.sampling:
        packed["sampling"] = labelling.sampling
    return packed | {flag: True for flag in ("confirmed", "reviewed") if getattr(labelling, flag)}


def _labelling_from_json(packed: Mapping[str, Any]) -> Labelling:
    labels, corrected = clean_labels(packed["labels"]), _clean_name(packed.get("corrected"))
    imported = clean_labels(packed.get("imported", labels))
    confirmed, reviewed = (bool(corrected and packed.get(flag)) for flag in ("confirmed", "reviewed"))
    votes = min(int(packed.get("votes", 1)), 2**31 - 1)
    if (sampling := packed.get("sampling")) not in (None, *get_args(Sampling)):
        raise ValueError("unknown sampling")
    return Labelling(
        labels, imported, corrected, confirmed, reviewed=reviewed, votes=votes, sampling=sampling
    )


def _clean_name(value: str | None) -> str | None:
    """Clean an optional name from an export, and return None if it is empty."""
    return None if value is None else clean_id(value) or None
