"""Changing which models a store keeps, and keeping their schemes counted."""

from collections.abc import Mapping
from contextlib import suppress

from ngstore.api import Encoder, Scheme, chunks
from ngstore.core.documents import clean_id
from ngstore.errors import InputError, PluginError, SpecError
from ngstore.models.model import Model
from ngstore.models.parsing import parse, same_model
from ngstore.results import KeptModel
from ngstore.runtime.progress import note
from ngstore.runtime.workers import Workers
from ngstore.storage.backends.base import Transaction
from ngstore.storage.counting import stored_entries, write_counts
from ngstore.storage.schema import ModelRow
from ngstore.storage.tables import cache, counts, documents, models, vectors


def add_model(transaction: Transaction, workers: Workers, model: Model, name: str | None = None) -> KeptModel:
    """Counts the schemes that are new. The first model becomes the default."""
    kept = models.by_name(transaction)
    name = clean_id(name or "") or _name_of(kept, model) or model.spec
    if name in kept and not _is_kept_as(kept[name], model):
        message = f"the name '{name}' is taken by {kept[name].spec}: choose another with `name`"
        raise InputError(message, parameter="name")
    if transaction.state.default_model is None:
        transaction.set_state(default_model=name)
    if uncounted := models.add(transaction, ModelRow(name, model.spec, model.full_spec), model.schemes()):
        recount(transaction, workers, uncounted)
    encode_again(transaction, vectors.link(transaction, name, model.encoders))
    return next(row for row in models.listed(transaction) if row.name == name)


def use_model(transaction: Transaction, workers: Workers, wanted: str) -> KeptModel:
    name = (
        wanted
        if wanted in models.by_name(transaction)
        else add_model(transaction, workers, parse(wanted, fetch=True)).name
    )
    transaction.set_state(default_model=name)
    return next(row for row in models.listed(transaction) if row.default)


def remove_model(transaction: Transaction, wanted: str) -> list[str]:
    """A model that is given by its name loads no plugin, so one that was uninstalled is no obstacle."""
    kept, name = models.by_name(transaction), wanted
    if wanted not in kept:
        with suppress(SpecError, PluginError):
            name = _name_of(kept, parse(wanted)) or wanted
    if name not in kept:
        message = f"the store keeps no model '{wanted}'; its models are {', '.join(kept) or 'none'}"
        raise InputError(message, code="unknown_model", parameter="model")
    freed = models.remove(transaction, name)
    if transaction.state.default_model == name:
        transaction.set_state(default_model=next(iter(models.by_name(transaction)), None))
    counts.clear(transaction, [row.id for row in freed])
    cache.clear(transaction)
    return list(map(str, [*freed, *vectors.unlink(transaction, name)]))


def current_schemes(transaction: Transaction, workers: Workers) -> dict[int, Scheme]:
    """Every kept scheme by id. Those whose unit has changed are recounted first."""
    rows = models.schemes(transaction)
    schemes = {row.id: models.scheme_of(transaction, row) for row in rows}
    if stale := {row.id: schemes[row.id] for row in rows if row.version != schemes[row.id].unit.version}:
        note(f"Recounting {', '.join(map(str, stale.values()))}: the unit's version has changed.")
        recount(transaction, workers, stale)
    return schemes


def recount(transaction: Transaction, workers: Workers, schemes: Mapping[int, Scheme]) -> None:
    counts.clear(transaction, schemes)
    cache.clear_counts(transaction, schemes.values())
    models.mark_current(transaction, schemes)
    if transaction.state.documents:
        write_counts(transaction, schemes, stored_entries(transaction), workers)
        transaction.analyze()


def current_encoders(transaction: Transaction) -> dict[int, Encoder]:
    """Every kept encoder by id. Those whose version has changed make their vectors again first."""
    rows = vectors.encoders(transaction)
    encoders = {row.id: vectors.encoder_of(transaction, row) for row in rows}
    if stale := {row.id: encoders[row.id] for row in rows if row.version != encoders[row.id].version}:
        note(f"Encoding again with {', '.join(map(str, stale.values()))}: its version has changed.")
        encode_again(transaction, stale)
    return encoders


def encode_again(transaction: Transaction, encoders: Mapping[int, Encoder]) -> None:
    for number, encoder in encoders.items():
        vectors.start_anew(transaction, number, encoder)
        for chunk in chunks(documents.everything(transaction), lambda document: document.text):
            vectors.add(transaction, number, encoder, chunk)


def _is_kept_as(row: ModelRow, model: Model) -> bool:
    return same_model(row.full_spec, model.full_spec)


def _name_of(kept: Mapping[str, ModelRow], model: Model) -> str | None:
    return next((name for name, row in kept.items() if _is_kept_as(row, model)), None)
