"""What an export carries in its `ngstore` column, so that `train` reads it back to an equal store."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select

from ngstore.documents import clean_id, clean_labels, label_key
from ngstore.errors import InputError
from ngstore.store import corrections, kept, records, schema
from ngstore.store.database import Transaction


@dataclass(frozen=True)
class Origin:
    """Of one document."""

    source: str | None = None
    path: str | None = None
    #: Set if its labels have been corrected: those it was imported with, and those it was exported with.
    imported: tuple[str, ...] | None = None
    exported: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Settings:
    """Of the whole store. The first row carries these."""

    aliases: Mapping[str, str | None] = field(default_factory=dict)
    removed: tuple[str, ...] = ()
    #: Specs by name, the default first.
    models: Mapping[str, str] = field(default_factory=dict)
    label_column: str | None = None
    profile_length: int | None = 100


def export(transaction: Transaction) -> Iterator[dict[str, Any]]:
    state, models = transaction.state, kept.model_rows(transaction)
    by_default = sorted(models, key=lambda name: name != state.default_model)
    removed = select(schema.removed).order_by(schema.removed.c.hash)
    settings = {
        "aliases": dict(sorted(corrections.Aliases.of(transaction).targets.items())),
        "removed": list(transaction.run(removed).scalars()),
        "models": [[name, models[name].full_spec] for name in by_default],
        "label_column": state.label_column,
        "profile_length": state.profile_length,
    }
    first: dict[str, Any] = {"store": settings}
    for record in records.everything(transaction, schema.documents.c.id):
        carried: dict[str, Any] = {"source": record.source} | ({"path": record.path} if record.path else {})
        if record.imported != record.labels:
            carried |= {"imported": list(record.imported), "exported": list(record.labels)}
        row = {
            "id": record.id,
            "text": record.text,
            "labels": list(record.labels),
            "metadata": record.details,
        }
        yield row | {"ngstore": carried | first}
        first = {}
    if first:
        yield {"id": None, "text": "", "labels": [], "metadata": None, "ngstore": first}


def read(carried: Mapping[str, Any]) -> tuple[Origin, Settings | None]:
    """The column is input like any other, so nothing in it is taken on trust."""
    try:
        source, path = (_name(carried.get(key)) for key in ("source", "path"))
        corrected = [clean_labels(carried[key]) for key in ("imported", "exported") if "imported" in carried]
        store = carried.get("store")
        return Origin(source, path, *corrected), store and Settings(
            {label_key(clean_id(key)): _name(target) for key, target in store["aliases"].items()},
            tuple(map(clean_id, store["removed"])),
            {clean_id(name): clean_id(spec) for name, spec in store["models"]},
            _name(store["label_column"]),
            None if store["profile_length"] is None else abs(int(store["profile_length"])),
        )
    except (TypeError, KeyError, ValueError, AttributeError):
        raise InputError("the `ngstore` column is not as `export` wrote it: delete or rename it") from None


def _name(value: str | None) -> str | None:
    return None if value is None else clean_id(value) or None
