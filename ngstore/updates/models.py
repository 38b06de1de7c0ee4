"""Adding and removing a store's models, and keeping their counts and vectors up to date."""

from collections.abc import Mapping
from contextlib import suppress

from ngstore.api import Encoder, Scheme, chunks
from ngstore.core.documents import clean_id
from ngstore.errors import InputError, PluginError, SpecError
from ngstore.messages import Message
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
    """Keep a model, and compute the counts and vectors that it needs. The first model becomes the default."""
    kept = models.by_name(transaction)
    name = clean_id(name or "") or _name_of(kept, model) or model.spec
    if name in kept and not same_model(kept[name].full_spec, model.full_spec):
        template = "the name '{name}' is taken by {spec}: choose another with {option.name}"
        raise InputError(Message(template, name=name, spec=kept[name].spec), parameter="name")
    if transaction.state.default_model is None:
        transaction.set_state(default_model=name)
    if uncounted := models.add(transaction, ModelRow(name, model.spec, model.full_spec), model.schemes()):
        recount(transaction, workers, uncounted)
    _encode_again(transaction, vectors.link(transaction, name, model.encoders))
    return next(row for row in models.listed(transaction) if row.name == name)


def use_model(transaction: Transaction, workers: Workers, wanted: str) -> KeptModel:
    """Make a model the default, given its name or its spec. A new spec is added first."""
    name = wanted
    if name not in models.by_name(transaction):
        name = add_model(transaction, workers, parse(wanted, fetch=True)).name
    transaction.set_state(default_model=name)
    return next(row for row in models.listed(transaction) if row.default)


def remove_model(transaction: Transaction, wanted: str) -> list[str]:
    """Remove a model, and return the names of the schemes and encoders that were dropped with it.

    Removing a model by its name loads no plugin, so it works after the plugin has been uninstalled.
    """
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
    """Return every kept scheme by id, after recounting those whose unit has a new version."""
    rows = models.schemes(transaction)
    schemes = {row.id: models.scheme_of(transaction, row) for row in rows}
    if stale := {row.id: schemes[row.id] for row in rows if row.version != schemes[row.id].unit.version}:
        note(f"Recounting {', '.join(map(str, stale.values()))}: the unit's version has changed.")
        recount(transaction, workers, stale)
    return schemes


def recount(transaction: Transaction, workers: Workers, schemes: Mapping[int, Scheme]) -> None:
    """Delete these schemes' counts, and count all the stored documents again."""
    counts.clear(transaction, schemes)
    cache.clear_counts(transaction, schemes.values())
    models.mark_current(transaction, schemes)
    if transaction.state.documents:
        write_counts(transaction, schemes, stored_entries(transaction), workers)
        transaction.analyze()


def current_encoders(transaction: Transaction) -> dict[int, Encoder]:
    """Return every kept encoder by id, after recomputing the vectors of those with a new version."""
    rows = vectors.encoders(transaction)
    encoders = {row.id: vectors.encoder_of(transaction, row) for row in rows}
    if stale := {row.id: encoders[row.id] for row in rows if row.version != encoders[row.id].version}:
        note(f"Encoding again with {', '.join(map(str, stale.values()))}: its version has changed.")
        _encode_again(transaction, stale)
    return encoders


def _encode_again(transaction: Transaction, encoders: Mapping[int, Encoder]) -> None:
    """Delete these encoders' vectors, and encode all the stored documents again."""
    for number, encoder in encoders.items():
        vectors.start_anew(transaction, number, encoder)
        for chunk in chunks(documents.everything(transaction), lambda document: document.text):
            vectors.add(transaction, number, encoder, chunk)


def _name_of(kept: Mapping[str, ModelRow], model: Model) -> str | None:
    """Return the name under which an equal model is already kept, if there is one."""
    return next((name for name, row in kept.items() if same_model(row.full_spec, model.full_spec)), None)
