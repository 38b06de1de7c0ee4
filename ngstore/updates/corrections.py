"""A person's changes to single documents, which the next import must not undo."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ngstore.documents import digest
from ngstore.errors import InputError
from ngstore.labelling import Tombstone
from ngstore.results import Relabelling, Removal
from ngstore.storage.tables import documents, predictions
from ngstore.storage.tables.tombstones import hashes_of
from ngstore.updates import guards
from ngstore.updates.apply import apply
from ngstore.updates.edit import Edit
from ngstore.updates.review import Decisions
from ngstore.updates.writer import Change


def remove(edit: Edit, ids: Iterable[str], source: str | None, *, missing_ok: bool) -> Removal:
    wanted = set(filter(None, ids))
    found = list(documents.by_id(edit.transaction, sorted(wanted)))
    missing = wanted - {document.id for document in found}
    answered = predictions.erase(edit.transaction, missing)
    edit.transaction.erased += len(answered)
    if missing - answered and not missing_ok:
        raise _unknown(missing - answered, "with `missing_ok`, such ids are kept out of later imports")
    hashes = [*map(digest, missing), *(key for old in found for key in hashes_of(old))]
    edit.journal.set_tombstones(dict.fromkeys(hashes, Tombstone(None)))
    update = apply(edit, "remove", [Change(old, None) for old in found], source=source)
    return Removal(**vars(update), missing=len(missing))


def relabel(edit: Edit, decisions: Decisions) -> Relabelling:
    labels: Mapping[str, tuple[str, ...]] = decisions.labels
    if bare := [document_id for document_id, new in labels.items() if not new]:
        message = f"'{bare[0]}' needs at least one label; `Store.remove()` takes a document out"
        raise InputError(message, parameter="labels")
    found = [old for old in documents.by_id(edit.transaction, labels) if decisions.is_current(old)]
    # A review sheet may well list a document that has been removed since.
    if unknown := labels.keys() - decisions.seen.keys() - {old.id for old in found}:
        raise _unknown(unknown, "the view `documents` lists the ids")
    pairs = [(old, replace(old, labelling=old.labelling.corrected_to(labels[old.id]))) for old in found]
    edit.ask(guards.of_relabel(edit.transaction, pairs, unedited=decisions.unedited))
    update = apply(edit, "relabel", [Change(*pair) for pair in pairs], source=decisions.source)
    confirmed = sum(new.labelling.confirmed and not old.labelling.confirmed for old, new in pairs)
    return Relabelling(**vars(update), confirmed=confirmed, stale=len(labels) - len(found))


def _unknown(ids: set[str], cure: str) -> InputError:
    named = ", ".join(map(repr, sorted(ids)[:5])) + (f" and {len(ids) - 5:,} more" if len(ids) > 5 else "")
    return InputError(
        f"no stored document has the id {named}. Nothing was changed; {cure}.", code="unknown_document"
    )
