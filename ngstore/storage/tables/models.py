"""The models that a store keeps, and the schemes that it keeps counted for them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from ngstore.api import Scheme, chunks
from ngstore.documents import clean_id, label_key
from ngstore.errors import InputError, PluginError, SpecError, StoreError
from ngstore.models.function_plugins import unit_named
from ngstore.models.model import Model
from ngstore.models.parsing import parse
from ngstore.progress import note, task
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.counting import Entry, write_counts
from ngstore.storage.tables import categories
from ngstore.storage.tables import documents as records
from ngstore.workers import Workers

_models, _schemes, _links = schema.models, schema.schemes, schema.model_schemes
_MODELS = select(_models).order_by(_models.c.name)


@dataclass(frozen=True)
class KeptModel:
    name: str
    spec: str
    default: bool
    schemes: tuple[str, ...]


def model_rows(transaction: Transaction) -> dict[str, Any]:
    return {row.name: row for row in transaction.run(_MODELS)}


def scheme_rows(transaction: Transaction) -> list[Any]:
    return list(transaction.run(select(_schemes).order_by(_schemes.c.unit, _schemes.c.variant, _schemes.c.n)))


def describe(row: Any) -> str:
    return f"{row.unit} {row.n}" + (f" ({row.variant})" if row.variant else "")


def models(transaction: Transaction) -> list[KeptModel]:
    links = set(map(tuple, transaction.run(select(_links))))
    schemes = scheme_rows(transaction)
    return [
        KeptModel(
            name,
            row.spec,
            name == transaction.state.default_model,
            tuple(describe(scheme) for scheme in schemes if (name, scheme.id) in links),
        )
        for name, row in model_rows(transaction).items()
    ]


def loaded(transaction: Transaction, row: Any) -> Scheme:
    options = [option for option in row.variant.split(",") if option != "boundaries"]
    try:
        return Scheme(unit_named(row.unit, ",".join(options)), row.n, row.variant.endswith("boundaries"))
    except (SpecError, PluginError) as error:
        users = transaction.run(select(_links.c.model).where(_links.c.scheme == row.id)).scalars()
        removals = " and ".join(f"`ngstore model remove {name}`" for name in users)
        raise StoreError(
            f"this store keeps counts of the unit '{row.unit}', which an update would leave behind: {error}. "
            f"Install the package that provides it, or run {removals}."
        ) from error


def up_to_date(transaction: Transaction, workers: Workers) -> dict[int, Scheme]:
    """Every kept scheme by id. Those whose unit has changed are recounted first."""
    rows = scheme_rows(transaction)
    schemes = {row.id: loaded(transaction, row) for row in rows}
    stale = {row.id: schemes[row.id] for row in rows if row.version != schemes[row.id].unit.version}
    if stale:
        note(f"Recounting {', '.join(map(str, stale.values()))}: the unit's version has changed.")
        recount(transaction, stale, workers)
    return schemes


def add(transaction: Transaction, model: Model, name: str | None, workers: Workers) -> str:
    """Keep a model, count the schemes that are new, and return its name."""
    existing = model_rows(transaction)
    twin = next((row.name for row in existing.values() if row.full_spec == model.full_spec), None)
    name = clean_id(name or "") or twin or model.spec
    if name in existing and existing[name].full_spec != model.full_spec:
        raise InputError(f"the name '{name}' is taken by {existing[name].spec}: choose another with --name")
    if name not in existing:
        transaction.insert(_models, [(name, model.spec, model.full_spec)])
    if transaction.state.default_model is None:
        transaction.set_state(default_model=name)

    rows = {(row.unit, row.variant, row.n): row for row in scheme_rows(transaction)}
    ids, uncounted = [], {}
    for scheme in model.schemes():
        key = scheme.unit.name, scheme.variant, scheme.n
        ids.append(rows[key].id if key in rows else transaction.next_number(_schemes))
        if key not in rows:
            transaction.insert(_schemes, [(ids[-1], *key, scheme.unit.version)])
        if key not in rows or rows[key].version != scheme.unit.version:
            uncounted[ids[-1]] = scheme
    transaction.delete(_links.c.model, [name])
    transaction.insert(_links, [(name, scheme) for scheme in ids])
    if uncounted and transaction.state.documents:
        recount(transaction, uncounted, workers)
        transaction.analyze()
    return name


def name_of(transaction: Transaction, model: str) -> str:
    """The kept model that has this name, or this spec however it is written."""
    rows = model_rows(transaction)
    if model in rows:
        return model
    with suppress(SpecError, PluginError, StopIteration):
        return next(name for name, row in rows.items() if row.full_spec == parse(model).full_spec)
    raise InputError(f"the store keeps no model '{model}'; its models are {', '.join(rows) or 'none'}")


def remove(transaction: Transaction, name: str) -> list[str]:
    """Returns the schemes that no model needs any more. No plugin is loaded, so a lost one is no obstacle."""
    transaction.delete(_models.c.name, [name])
    transaction.delete(_links.c.model, [name])
    if transaction.state.default_model == name:
        transaction.set_state(default_model=next(iter(model_rows(transaction)), None))
    needed = set(transaction.run(select(_links.c.scheme)).scalars())
    freed = [row for row in scheme_rows(transaction) if row.id not in needed]
    clear(transaction, [row.id for row in freed])
    transaction.delete(_schemes.c.id, [row.id for row in freed])
    transaction.run(schema.cache.delete())
    return list(map(describe, freed))


def clear(transaction: Transaction, scheme_ids: Iterable[int]) -> None:
    for table in (schema.counts, schema.totals, schema.document_profiles):
        transaction.delete(table.c.scheme, scheme_ids)


def recount(transaction: Transaction, schemes: Mapping[int, Scheme], workers: Workers) -> None:
    clear(transaction, schemes)
    mark_current(transaction, schemes)
    write_counts(transaction, schemes, entries(transaction), workers)


def mark_current(transaction: Transaction, schemes: Mapping[int, Scheme]) -> None:
    for scheme_id, scheme in schemes.items():
        transaction.run(
            _schemes.update().where(_schemes.c.id == scheme_id).values(version=scheme.unit.version)
        )


def entries(transaction: Transaction) -> Iterator[list[Entry]]:
    """Every stored document, in chunks to count."""
    ids = {row.folded: row.id for row in categories.in_order(transaction)}
    with task("Counting", transaction.state.documents) as advance:
        for chunk in chunks(records.everything(transaction), lambda record: record.text):
            yield [Entry(r.text, [(ids.get(label_key(x), 0), 1) for x in r.labels], r.number) for r in chunk]
            advance(len(chunk))
