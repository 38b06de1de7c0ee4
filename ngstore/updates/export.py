"""An export, and its `ngstore` column, from which `train` reads back an equal store."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ngstore.documents import clean_id, clean_labels, label_key, label_keys
from ngstore.errors import InputError
from ngstore.labelling import Aliases, Labelling
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import aliases, documents, models, tombstones
from ngstore.storage.tables.tombstones import Tombstones


class Origin(NamedTuple):
    """Of one document."""

    labelling: Labelling
    source: str | None
    path: str | None


@dataclass(frozen=True)
class Settings:
    """Of the whole store. The first row carries these, and only a new store takes them on."""

    aliases: Aliases
    tombstones: Tombstones
    #: Specs by name, the default first.
    models: Mapping[str, str]
    label_column: str | None
    profile_length: int | None


def export(transaction: Transaction) -> Iterator[dict[str, Any]]:
    state, kept = transaction.state, models.by_name(transaction)
    by_default = sorted(kept, key=lambda name: name != state.default_model)
    settings = {
        "aliases": dict(aliases.read(transaction).targets),
        "absent": {key: x and _packed(x) for key, x in tombstones.read(transaction).items()},
        "models": [[name, kept[name].full_spec] for name in by_default],
        "label_column": state.label_column,
        "profile_length": state.profile_length,
    }
    first: dict[str, Any] = {"store": settings}
    for document in documents.everything(transaction, "id"):
        row = {
            "id": document.id,
            "text": document.text,
            "labels": list(document.labels),
            "metadata": document.metadata and json.loads(document.metadata),
        }
        place = {"source": document.source} | ({"path": document.path} if document.path else {})
        yield row | {"ngstore": place | _packed(document.labelling) | first}
        first = {}
    if first:
        yield {"id": None, "text": "", "labels": [], "metadata": None, "ngstore": first | {"labels": []}}


def read(column: Mapping[str, Any], labels: tuple[str, ...]) -> tuple[Origin, Settings | None]:
    """`labels` are the row's own, which a person may have edited. Nothing here is taken on trust."""
    try:
        labelling, store = _unpacked(column), column.get("store")
        if label_keys(labels) != label_keys(labelling.labels):
            labelling = labelling.corrected_to(labels)
        origin = Origin(
            labelling._replace(labels=labels), _name(column.get("source")), _name(column.get("path"))
        )
        return origin, store and Settings(
            Aliases({label_key(clean_id(key)): _name(target) for key, target in store["aliases"].items()}),
            {clean_id(key): x and _unpacked(x) for key, x in store["absent"].items()},
            {clean_id(name): clean_id(spec) for name, spec in store["models"]},
            _name(store["label_column"]),
            None if store["profile_length"] is None else abs(int(store["profile_length"])),
        )
    except (TypeError, KeyError, ValueError, AttributeError):
        raise InputError("the `ngstore` column is not as `export` wrote it: delete or rename it") from None


def _packed(labelling: Labelling) -> dict[str, Any]:
    labels, imported, corrected = labelling
    packed: dict[str, Any] = {"labels": list(labels)}
    return packed | (
        {"imported": list(imported), "corrected": corrected} if corrected or imported != labels else {}
    )


def _unpacked(packed: Mapping[str, Any]) -> Labelling:
    labels = clean_labels(packed["labels"])
    return Labelling(labels, clean_labels(packed.get("imported", labels)), _name(packed.get("corrected")))


def _name(value: str | None) -> str | None:
    return None if value is None else clean_id(value) or None
