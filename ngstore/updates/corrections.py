"""Removing and relabelling documents by hand, in a way that the next import does not undo."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ngstore.core.documents import clean_labels, digest, label_key, sheet_checksum
from ngstore.core.labelling import UNLABELLED, Renames, Tombstone
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.models.parsing import DEFAULT_MODEL, parse
from ngstore.readers.conversion import id_in_table
from ngstore.results import Relabelling, Removal
from ngstore.runtime.progress import note
from ngstore.storage import selection
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import categories, documents, predictions
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.storage.tables.tombstones import hashes_of
from ngstore.updates import draws, misreadings
from ngstore.updates.apply import apply
from ngstore.updates.edit import Edit
from ngstore.updates.journal import renames_since
from ngstore.updates.plan import Plan
from ngstore.updates.review import Decisions


@dataclass
class Condition:
    """An SQL condition on the view `documents`."""

    where: str
    _reported: str = ""

    def report(self, counts: str) -> None:
        """Tell the user what the condition selects, unless an earlier attempt has said the same."""
        if counts != self._reported:
            note(f"The condition selects {counts}.")
        self._reported = counts


def remove(edit: Edit, ids: Iterable[str], source: str | None, *, missing_ok: bool) -> Removal:
    """Erase the documents, waiting texts and saved answers that have these ids."""
    transaction, wanted = edit.transaction, set(filter(None, ids))
    edit.require_unchanged(wanted)
    stored = documents.headers(transaction, wanted)
    without_text = wanted - stored.keys()
    _refuse_ids_with_decimals(transaction, without_text)
    plan = Plan.start(transaction, "remove", "id", source)
    plan.effects.erased_answers = predictions.among(transaction, without_text)
    if not missing_ok and (unknown := without_text - plan.effects.erased_answers):
        cure = Message("with {option.missing_ok}, such ids are kept out of later imports")
        raise unknown_ids_error(unknown, cure)
    return erase(edit, plan, stored, without_text)


def remove_where(edit: Edit, condition: Condition) -> Removal:
    """Erase the documents, inbox texts and saved answers that meet a condition.

    The condition itself is not stored, because it may hold the very data that is being erased.
    """
    transaction, where = edit.transaction, condition.where
    labelled, waiting, answered = selection.document_ids(transaction, where), set[str](), set[str]()
    # A condition such as `id NOT IN (labelled ids)` would match every unlabelled record by accident.
    only_documents = selection.matches_null_row(transaction, where)
    if not only_documents:
        waiting = selection.inbox_ids(transaction, where)
        answered = selection.predicted_ids(transaction, where)
    without_text = answered - documents.headers(transaction, answered).keys()
    counts = (
        f"{len(labelled):,} of {transaction.state.documents:,} documents, {len(waiting):,} in the inbox, "
        f"and {len(without_text):,} with only saved predictions"
    )
    if only_documents:
        counts += ". A record with no values would meet it, so it is applied to documents only"
    condition.report(counts)
    edit.require_unchanged(labelled | waiting)
    plan = Plan.start(transaction, "remove", "condition")
    # A stored text that no longer meets the condition stays, but loses its answers if one of them does.
    plan.effects.erased_answers = answered - labelled - waiting
    return erase(edit, plan, documents.headers(transaction, labelled | waiting), without_text)


def erase(edit: Edit, plan: Plan, stored: Mapping[str, DocumentHeader], without_text: set[str]) -> Removal:
    """Erase the stored documents, and leave tombstones for them and for the ids `without_text`."""
    for name in sorted(stored):
        plan.change(stored[name], None)
        plan.tombstones |= dict.fromkeys(hashes_of(stored[name]), Tombstone(None))
    plan.tombstones |= dict.fromkeys(map(digest, without_text), Tombstone(None))
    update = apply(edit, plan)
    return Removal(**vars(update), missing=len(without_text), inbox=update.inbox_removed)


def relabel(edit: Edit, decisions: Decisions) -> Relabelling:
    """Give documents and waiting texts the labels that a person has chosen for each."""
    transaction = edit.transaction
    edit.require_unchanged(decisions.labels)
    if unlabelled := [document_id for document_id, new in decisions.labels.items() if not new]:
        template = "'{id}' needs at least one label; {command.remove} takes a document out"
        raise InputError(Message(template, id=unlabelled[0]), parameter="labels")
    stored = documents.headers(transaction, decisions.labels)
    # A review sheet may well list a document that has been removed since.
    if unknown := decisions.labels.keys() - decisions.seen.keys() - stored.keys():
        _refuse_ids_with_decimals(transaction, unknown)
        raise unknown_ids_error(unknown, "the view `documents` lists the ids")
    renames = renames_not_seen(edit)
    labels = {
        name: renames.resolve(new)
        for name, new in decisions.labels.items()
        if name in stored and decisions.is_current(stored[name])
    }
    plan = Plan.start(transaction, "relabel", "id", decisions.source)
    confirmed = _plan_labels(transaction, plan, stored, labels)
    if decisions.checksums == {sheet_checksum(decisions.labels)} and len(labels) > 1:
        plan.doubts.append(misreadings.unedited_audit(plan))
    update = apply(edit, plan)
    return Relabelling(**vars(update), confirmed=confirmed, stale=len(decisions.labels) - len(labels))


def relabel_where(
    edit: Edit, condition: Condition, labels: Sequence[str], replacing: str | None
) -> Relabelling:
    """Relabel the documents that meet a condition. With `replacing`, only that label of theirs changes."""
    transaction = edit.transaction
    plan = Plan.start(transaction, "relabel", "condition")
    key = categories.named(transaction, replacing).folded if replacing else None
    if not labels:
        message = Message("give at least one label; {command.remove} takes documents out")
        raise InputError(message, parameter="labels")
    labels = renames_not_seen(edit).resolve(labels)
    selected = documents.headers(transaction, selection.document_ids(transaction, condition.where))
    new = {}
    for name in sorted(selected):
        kept = [label for label in selected[name].labels if key and label_key(label) != key]
        if len(kept) < len(selected[name].labels):
            new[name] = clean_labels([*kept, *labels])
    condition.report(f"{len(new):,} of {transaction.state.documents:,} documents")
    plan.named_categories = {key} if key else set()
    return apply_labels(edit, plan, selected, new)


def apply_labels(
    edit: Edit, plan: Plan, selected: Mapping[str, DocumentHeader], new: Mapping[str, tuple[str, ...]]
) -> Relabelling:
    """Give the selected records their new labels. One that is left with none goes to the inbox."""
    # Nobody has reviewed these documents one by one, so unchanged labels do not count as confirmed.
    changed = {name: own for name, own in new.items() if own != selected[name].labels}
    edit.require_unchanged(changed)
    for name, labels in changed.items():
        if not labels:
            # A text that was kept because the model was unsure of it must not become a random draw.
            was_unsure = selected[name].labelling.sampling == "unsure"
            waiting = UNLABELLED._replace(sampling="unsure" if was_unsure else None)
            plan.change(selected[name], replace(selected[name], labelling=waiting))
    _plan_labels(edit.transaction, plan, selected, {name: own for name, own in changed.items() if own})
    update = apply(edit, plan)
    return Relabelling(**vars(replace(update, unchanged=update.unchanged + len(new) - len(changed))))


def _plan_labels(
    transaction: Transaction,
    plan: Plan,
    stored: Mapping[str, DocumentHeader],
    labels: Mapping[str, tuple[str, ...]],
) -> int:
    """Plan these labels as corrections, and return how many of them confirm a document's labels."""
    confirmed, samplings = 0, draws.samplings(transaction, [stored[name] for name in labels])
    for name, new in labels.items():
        old = stored[name]
        labelling = old.labelling.corrected_to(new, by_hand=plan.selected_by == "id")
        if name in samplings:
            labelling = labelling._replace(sampling=samplings[name])
        plan.change(old, replace(old, labelling=labelling))
        if labelling.confirmed and not old.labelling.confirmed:
            confirmed += 1
    plan.doubts += misreadings.slips(plan)
    if plan.effects.documents["added"] and not transaction.state.default_model:
        plan.models.append((parse(DEFAULT_MODEL), None))
    return confirmed


def renames_not_seen(edit: Edit) -> Renames:
    """Return the renames since the revision that the caller saw, since its labels use the old names."""
    if edit.seen is None:
        return Renames({})
    targets = renames_since(edit.transaction, edit.seen).targets
    return Renames({key: target for key, target in targets.items() if target})


def _refuse_ids_with_decimals(transaction: Transaction, unknown: set[str]) -> None:
    """Refuse an unknown id such as 103.0 if the store has 103, which is how a table's 103.0 is read.

    The two may also be different documents, so the user has to say which one is meant.
    """
    given_as = {id_in_table(name): name for name in unknown}
    if meant := min(documents.headers(transaction, given_as.keys() - unknown), default=None):
        raise unknown_ids_error({given_as[meant]}, f"a table's id of that form is stored as {meant!r}")


def unknown_ids_error(ids: set[str], cure: str) -> InputError:
    """Return the error about ids that the store lacks."""
    named = ", ".join(map(repr, sorted(ids)[:5]))
    if len(ids) > 5:
        named += f" and {len(ids) - 5:,} more"
    message = Message(
        "no stored document has the id {ids}. Nothing was changed; {cure}.", ids=named, cure=cure
    )
    return InputError(message, code="unknown_document")
