"""The encoders that a store keeps for its models, and a vector for each document under each of them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sqlalchemy import select

from ngstore.api import Encoder
from ngstore.errors import PluginError, SpecError, StoreError
from ngstore.messages import Command, Message
from ngstore.models.function_plugins import encoder_named
from ngstore.models.vectors import encoded
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import EncoderRow, ModelEncoderRow, VectorRow
from ngstore.storage.tables.documents import StoredDocument
from ngstore.storage.tables.models import missing_plugin_message

_encoders, _links, _vectors = schema.encoders, schema.model_encoders, schema.vectors


def encoders(transaction: Transaction) -> list[EncoderRow]:
    """Return the rows of the kept encoders, oldest first."""
    return transaction.rows(EncoderRow, select(_encoders).order_by(_encoders.c.id))


def encoder_of(transaction: Transaction, row: EncoderRow) -> Encoder:
    """Load the encoder that a row names, or raise an error if its plugin is missing."""
    try:
        return encoder_named(row.name, row.variant)
    except (SpecError, PluginError) as error:
        users = transaction.run(select(_links.c.model).where(_links.c.encoder == row.id)).scalars()
        cause = f"this store keeps vectors of the encoder '{row.name}', which new texts would lack"
        raise StoreError(missing_plugin_message(cause, error, users), code="missing_encoder") from error


def link(transaction: Transaction, model: str, needed: Iterable[Encoder]) -> dict[int, Encoder]:
    """Record the encoders that a model needs, and return those whose vectors must be computed, by id."""
    transaction.delete(_links.c.model, [model])
    kept, unmade = {(row.name, row.variant): row for row in encoders(transaction)}, {}
    for encoder in needed:
        if not (row := kept.get((encoder.name, encoder.variant))):
            row = EncoderRow(transaction.next_number(_encoders), encoder.name, encoder.variant, version="")
            transaction.insert(_encoders, [row])
        transaction.insert(_links, [ModelEncoderRow(model, row.id)])
        if row.version != encoder.version:
            unmade[row.id] = encoder
    return unmade


def unlink(transaction: Transaction, model: str) -> list[EncoderRow]:
    """Forget a model's encoders, and delete and return those that no other model needs."""
    transaction.delete(_links.c.model, [model])
    needed = set(transaction.run(select(_links.c.encoder)).scalars())
    freed = [row for row in encoders(transaction) if row.id not in needed]
    for column in (_encoders.c.id, _vectors.c.encoder):
        transaction.delete(column, [row.id for row in freed])
    return freed


def start_anew(transaction: Transaction, number: int, encoder: Encoder) -> None:
    """Delete an encoder's vectors and record its current version, before the vectors are recomputed."""
    transaction.delete(_vectors.c.encoder, [number])
    transaction.run(_encoders.update().where(_encoders.c.id == number).values(version=encoder.version))


def add(transaction: Transaction, number: int, encoder: Encoder, new: Sequence[StoredDocument]) -> None:
    """Encode documents and store their vectors. `number` is the encoder's id."""
    by_text = encoded(encoder, (document.text for document in new))
    rows = (VectorRow(x.number, number, by_text[x.text].astype("<f4").tobytes()) for x in new)
    transaction.insert(_vectors, rows)


def by_id(transaction: Transaction, encoder: Encoder) -> dict[str, Any]:
    """Return the stored vectors by document id. There are none unless they are of the encoder's version."""
    documents, kept = schema.documents.c, _encoders.c
    query = select(documents.id, _vectors.c.vector).where(
        documents.number == _vectors.c.document,
        kept.id == _vectors.c.encoder,
        (kept.name == encoder.name) & (kept.variant == encoder.variant) & (kept.version == encoder.version),
    )
    rows = transaction.run(query).all()
    if len(lengths := {len(vector) for _, vector in rows}) > 1 or any(length % 4 for length in lengths):
        repair = Command("check", flag="repair")
        message = Message("the vectors of {name} are damaged: run {repair}", name=str(encoder), repair=repair)
        raise StoreError(message, code="damaged")
    return {name: np.frombuffer(vector, "<f4") for name, vector in rows}
