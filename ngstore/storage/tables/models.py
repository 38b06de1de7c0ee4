"""The models that a store keeps, and the schemes that it counts for them and for its feature columns."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import select

from ngstore.api import Scheme
from ngstore.errors import NgstoreError, PluginError, SpecError, StoreError
from ngstore.messages import Command, Message, joined
from ngstore.models.function_plugins import unit_named
from ngstore.ngrams.schemes import COLUMN_UNIT
from ngstore.results import KeptModel
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import ModelRow, ModelSchemeRow, SchemeRow

_models, _schemes, _links = schema.models, schema.schemes, schema.model_schemes
_MODELS = select(_models).order_by(_models.c.name)


def by_name(transaction: Transaction) -> dict[str, ModelRow]:
    """Return the rows of the kept models, by name."""
    return {row.name: row for row in transaction.rows(ModelRow, _MODELS)}


def schemes(transaction: Transaction) -> list[SchemeRow]:
    """Return the rows of the kept schemes, sorted by unit, variant and n."""
    return transaction.rows(SchemeRow, select(_schemes).order_by("unit", "variant", "n"))


def listed(transaction: Transaction) -> list[KeptModel]:
    """Return each kept model with the names of the schemes that it uses."""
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
    """Load the scheme that a row describes, or raise an error if its unit's plugin is missing."""
    if row.unit == COLUMN_UNIT:
        return Scheme.of_column(row.variant)
    options = [option for option in row.variant.split(",") if option != "boundaries"]
    try:
        return Scheme(unit_named(row.unit, ",".join(options)), row.n, row.variant.endswith("boundaries"))
    except (SpecError, PluginError) as error:
        users = transaction.run(select(_links.c.model).where(_links.c.scheme == row.id)).scalars()
        cause = f"this store keeps counts of the unit '{row.unit}', which an update would leave behind"
        raise StoreError(missing_plugin_message(cause, error, users), code="missing_unit") from error


def missing_plugin_message(cause: str, error: NgstoreError, models: Iterable[str]) -> Message:
    """Return a message that advises installing a missing plugin, or removing the models that need it."""
    removals = joined((Message("{remove}", remove=Command("remove_model", name)) for name in models), " and ")
    template = "{cause}: {error}. Install the package that provides it, or run {removals}."
    return Message(template, cause=cause, error=error.message, removals=removals)


def add(transaction: Transaction, model: ModelRow, needed: Iterable[Scheme]) -> dict[int, Scheme]:
    """Store a model and the schemes that it needs, and return the schemes that must be counted, by id."""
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
    """Delete a model and the schemes that no other model needs, and return those schemes."""
    transaction.delete(_models.c.name, [name])
    transaction.delete(_links.c.model, [name])
    needed = set(transaction.run(select(_links.c.scheme)).scalars())
    freed = [row for row in schemes(transaction) if row.id not in needed and row.unit != COLUMN_UNIT]
    transaction.delete(_schemes.c.id, [row.id for row in freed])
    return freed


def column_ids(transaction: Transaction) -> dict[str, int]:
    """Return the id of each feature column's scheme, by the column's name."""
    return {row.variant: row.id for row in schemes(transaction) if row.unit == COLUMN_UNIT}


def keep_columns(transaction: Transaction, names: Sequence[str]) -> tuple[dict[int, Scheme], list[int]]:
    """Keep a scheme for each of these feature columns, and for no other.

    Return the new schemes by id, which must be counted, and the ids of those that were deleted.
    """
    kept, added = column_ids(transaction), {}
    for name in sorted(set(names) - kept.keys()):
        row = SchemeRow(transaction.next_number(_schemes), COLUMN_UNIT, name, 1, version="")
        transaction.insert(_schemes, [row])
        added[row.id] = Scheme.of_column(name)
    dropped = [number for name, number in kept.items() if name not in names]
    transaction.delete(_schemes.c.id, dropped)
    return added, dropped


def mark_current(transaction: Transaction, counted: Mapping[int, Scheme]) -> None:
    """Record that these schemes have been counted with the current versions of their units."""
    for number, scheme in counted.items():
        transaction.run(_schemes.update().where(_schemes.c.id == number).values(version=scheme.unit.version))
