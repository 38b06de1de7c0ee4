"""A person's changes to single documents, which the next import must not undo."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ngstore.documents import clean_labels, digest, label_key
from ngstore.errors import InputError
from ngstore.labelling import Labelling, Tombstone
from ngstore.models.parsing import DEFAULT_MODEL, parse
from ngstore.progress import note
from ngstore.results import Relabelling, Removal
from ngstore.storage import selection
from ngstore.storage.tables import categories, documents, inbox, predictions, runs
from ngstore.storage.tables.tombstones import hashes_of
from ngstore.updates import guards
from ngstore.updates.apply import apply
from ngstore.updates.edit import Edit
from ngstore.updates.inbox import erase, labelled
from ngstore.updates.models import add_model
from ngstore.updates.review import Decisions
from ngstore.updates.writer import Change


@dataclass
class Condition:
    """On the view `documents`. A change that was stopped is tried again, and should not repeat its count."""

    where: str
    _said: str = ""

    def say(self, counts: str) -> None:
        if counts != self._said:
            note(f"The condition selects {counts}.")
        self._said = counts


def remove(edit: Edit, ids: Iterable[str], source: str | None, *, missing_ok: bool) -> Removal:
    wanted = set(filter(None, ids))
    edit.require_unchanged(wanted)
    missing = (
        wanted
        - documents.headers(edit.transaction, wanted).keys()
        - inbox.by_id(edit.transaction, wanted).keys()
    )
    if not missing_ok and (unknown := missing - predictions.among(edit.transaction, missing)):
        raise _unknown(unknown, "with `missing_ok`, such ids are kept out of later imports")
    return _erase(edit, wanted - missing, missing, source)


def remove_where(edit: Edit, condition: Condition) -> Removal:
    """It reaches the inbox and the saved predictions too. The condition itself is kept nowhere."""
    transaction, where = edit.transaction, condition.where
    stored, waiting, matched = selection.document_ids(transaction, where), set[str](), set[str]()
    # A text with no label is in no list of labelled ones, so NOT IN would sweep up all of them.
    if not selection.is_about_absence(transaction, where):
        waiting, matched = (
            selection.inbox_ids(transaction, where),
            selection.predicted_ids(transaction, where),
        )
    answered = (
        matched - documents.headers(transaction, matched).keys() - inbox.by_id(transaction, matched).keys()
    )
    condition.say(
        f"{len(stored):,} of {transaction.state.documents:,} documents, {len(waiting):,} in the inbox, "
        f"and {len(answered):,} with only saved predictions"
    )
    edit.require_unchanged(stored | waiting)
    edit.ask(guards.of_removal(transaction, stored, waiting | answered))
    if (
        not edit.dry_run
    ):  # a stored text that no longer meets the condition stays, without the answers that do
        transaction.erased += len(predictions.erase(transaction, matched - answered - stored - waiting))
    return _erase(edit, stored | waiting, answered, None)


def _erase(edit: Edit, ids: set[str], textless: set[str], source: str | None) -> Removal:
    transaction = edit.transaction
    found, waiting = list(documents.by_id(transaction, sorted(ids))), erase(edit, ids)
    if not edit.dry_run:
        others = textless | {text.id for text in waiting}
        runs.forget_values(
            transaction, [text.metadata for text in waiting] + predictions.metadata_of(transaction, others)
        )
        transaction.erased += len(predictions.erase(transaction, others))
        hashes = [*map(digest, others), *(key for old in found for key in hashes_of(old))]
        edit.journal.set_tombstones(dict.fromkeys(hashes, Tombstone(None)))
    update = apply(edit, "remove", [Change(old, None) for old in found], source=source)
    return Removal(**vars(update), missing=len(textless), inbox=len(waiting))


def relabel(edit: Edit, decisions: Decisions) -> Relabelling:
    """A label makes a document of a text in the inbox."""
    transaction, labels = edit.transaction, decisions.labels
    edit.require_unchanged(labels)
    if bare := [document_id for document_id, new in labels.items() if not new]:
        message = f"'{bare[0]}' needs at least one label; `Store.remove()` takes a document out"
        raise InputError(message, parameter="labels")
    found = [old for old in documents.by_id(transaction, labels) if decisions.is_current(old)]
    waiting = inbox.by_id(transaction, labels.keys() - {old.id for old in found})
    # A review sheet may well list a document that has been removed since.
    if unknown := labels.keys() - decisions.seen.keys() - {old.id for old in found} - waiting.keys():
        raise _unknown(unknown, "the view `documents` lists the ids")
    pairs = [(old, replace(old, labelling=old.labelling.corrected_to(labels[old.id]))) for old in found]
    added = [labelled(text, Labelling((), ()).corrected_to(labels[text.id])) for text in waiting.values()]
    given = {label for name in (*(old.id for old in found), *waiting) for label in labels[name]}
    edit.ask(
        guards.of_relabel(
            transaction, pairs, given, unedited=decisions.unedited, by_condition=decisions.by_condition
        )
    )
    if added and not edit.dry_run and not transaction.state.default_model:
        add_model(transaction, edit.workers, parse(DEFAULT_MODEL))
    changes = [*(Change(*pair) for pair in pairs), *(Change(None, new) for new in added)]
    update = apply(edit, "relabel", changes, source=decisions.source)
    confirmed = sum(new.labelling.confirmed and not old.labelling.confirmed for old, new in pairs)
    return Relabelling(**vars(update), confirmed=confirmed, stale=len(labels) - len(changes))


def relabel_where(
    edit: Edit, condition: Condition, labels: Sequence[str], replacing: str | None
) -> Relabelling:
    """With `replacing`, only that category's documents count, and they keep their other labels."""
    transaction, key = edit.transaction, replacing and categories.named(edit.transaction, replacing).folded
    if not labels:
        raise InputError("give at least one label; `Store.remove()` takes documents out", parameter="labels")
    selected = documents.headers(transaction, sorted(selection.document_ids(transaction, condition.where)))
    kept = {name: [x for x in old.labels if key and label_key(x) != key] for name, old in selected.items()}
    new = {
        name: clean_labels([*own, *labels])
        for name, own in kept.items()
        if len(own) < len(selected[name].labels)
    }
    condition.say(f"{len(new):,} of {transaction.state.documents:,} documents")
    # Nobody has looked at each of them, so one that has these labels already is not confirmed.
    changed = {name: own for name, own in new.items() if own != selected[name].labels}
    done = relabel(edit, Decisions(changed, by_condition=True))
    return replace(done, unchanged=done.unchanged + len(new) - len(changed))


def _unknown(ids: set[str], cure: str) -> InputError:
    named = ", ".join(map(repr, sorted(ids)[:5])) + (f" and {len(ids) - 5:,} more" if len(ids) > 5 else "")
    return InputError(
        f"no stored document has the id {named}. Nothing was changed; {cure}.", code="unknown_document"
    )
