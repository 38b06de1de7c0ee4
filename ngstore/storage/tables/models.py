"""The models that a store keeps, and the schemes that it keeps counted for them."""

from collections.abc import Iterable, Mapping

from sqlalchemy import select

from ngstore.api import Scheme
from ngstore.errors import PluginError, SpecError, StoreError
from ngstore.models.function_plugins import unit_named
from ngstore.results import KeptModel
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import ModelRow, ModelSchemeRow, SchemeRow

_models, _schemes, _links = schema.models, schema.schemes, schema.model_schemes
_MODELS = select(_models).order_by(_models.c.name)


def by_name(transaction: Transaction) -> dict[str, ModelRow]:
    return {row.name: row for row in transaction.rows(ModelRow, _MODELS)}


def schemes(transaction: Transaction) -> list[SchemeRow]:
    return transaction.rows(
        SchemeRow, select(_schemes).order_by(_schemes.c.unit, _schemes.c.variant, _schemes.c.n)
    )


def listed(transaction: Transaction) -> list[KeptModel]:
    links, kept = transaction.rows(ModelSchemeRow, select(_links)), schemes(transaction)
    return [
        KeptModel(
            name,
            row.spec,
            default=name == transaction.state.default_model,
            schemes=tuple(str(scheme) for scheme in kept if ModelSchemeRow(name, scheme.id) in links),
        )
        for name, row in by_name(transaction).items()
    ]


def scheme_of(transaction: Transaction, row: SchemeRow) -> Scheme:
    """Loads the unit's plugin."""
    options = [option for option in row.variant.split(",") if option != "boundaries"]
    try:
        return Scheme(unit_named(row.unit, ",".join(options)), row.n, row.variant.endswith("boundaries"))
    except (SpecError, PluginError) as error:
        users = transaction.run(select(_links.c.model).where(_links.c.scheme == row.id)).scalars()
        removals = " and ".join(f"`Store.remove_model('{name}')`" for name in users)
        raise StoreError(
            f"this store keeps counts of the unit '{row.unit}', which an update would leave behind: {error}. "
            f"Install the package that provides it, or run {removals}.",
            code="missing_unit",
        ) from error


def add(transaction: Transaction, model: ModelRow, needed: Iterable[Scheme]) -> dict[int, Scheme]:
    """Returns the schemes that have yet to be counted, by id."""
    transaction.delete(_models.c.name, [model.name])
    transaction.delete(_links.c.model, [model.name])
    transaction.insert(_models, [model])
    kept, uncounted = {(row.unit, row.variant, row.n): row for row in schemes(transaction)}, {}
    for scheme in needed:
        key = scheme.unit.name, scheme.variant, scheme.n
        if not (row := kept.get(key)):
            row = SchemeRow(transaction.next_number(_schemes), *key, version="")
            transaction.insert(_schemes, [row])
        transaction.insert(_links, [ModelSchemeRow(model.name, row.id)])
        if row.version != scheme.unit.version:
            uncounted[row.id] = scheme
    return uncounted


def remove(transaction: Transaction, name: str) -> list[SchemeRow]:
    """Returns the schemes that no model needs any more, which go too."""
    transaction.delete(_models.c.name, [name])
    transaction.delete(_links.c.model, [name])
    needed = set(transaction.run(select(_links.c.scheme)).scalars())
    freed = [row for row in schemes(transaction) if row.id not in needed]
    transaction.delete(_schemes.c.id, [row.id for row in freed])
    return freed


def mark_current(transaction: Transaction, counted: Mapping[int, Scheme]) -> None:
    for number, scheme in counted.items():
        transaction.run(_schemes.update().where(_schemes.c.id == number).values(version=scheme.unit.version))
