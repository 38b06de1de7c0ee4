"""Applying a plan. Every command that changes a store's records makes a plan and passes it to `apply`."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from ngstore.api import chunks
from ngstore.core import policy
from ngstore.readers import mapping
from ngstore.results import Revision, Update
from ngstore.runtime.progress import task
from ngstore.storage.backends.base import Transaction, batches, now
from ngstore.storage.counting import with_progress, write_counts
from ngstore.storage.tables import aliases, cache, documents, predictions, revisions, runs, tombstones
from ngstore.storage.tables.journal import erase_history
from ngstore.updates import answers, policy_effects
from ngstore.updates.edit import Edit
from ngstore.updates.feature_columns import follow_mapping
from ngstore.updates.journal import Journal
from ngstore.updates.models import add_model, current_schemes, recount
from ngstore.updates.plan import Plan
from ngstore.updates.writer import Change, DocumentWriter


def apply(edit: Edit, plan: Plan) -> Update:
    """Guard a plan, and then write its settings, documents, counts and journal as one revision.

    A plan that changes nothing makes no revision. `Editor.run` commits the transaction afterwards.
    """
    transaction = edit.transaction
    doubts = edit.require_consent(plan)
    fields = plan.effects.update_fields(plan.named_categories)
    fields["effects"] += policy_effects.sentences(transaction, plan)
    update = Update(transaction.state.revision, **fields)
    if edit.dry_run:
        return replace(update, dry_run=True, doubts=doubts)

    with closing(Journal(transaction)) as journal, closing(DocumentWriter(transaction)) as writer:
        _write_rules(transaction, plan, journal)
        _write_policy(transaction, plan, journal)
        old_mapping = mapping.unpacked(transaction.state.mapping)
        _write_settings(edit, plan, journal)
        columns_changed = follow_mapping(transaction, edit.workers, old_mapping)
        # A stale scheme is recounted from the stored documents, so this must precede any change to them.
        schemes = current_schemes(transaction, edit.workers)

        _write_documents(transaction, plan, writer, journal)

        entries = with_progress(writer.to_count, writer.to_count.size)
        write_counts(transaction, schemes, entries, edit.workers, pack_first_counts=True)

        # An import that only remembers its options makes no revision, unless answers depend on them.
        changes_settings = columns_changed or (bool(plan.settings) and not plan.staging)
        if not (journal.is_significant or transaction.erased or plan.undoes or changes_settings):
            return update
        journal.write()
        _add_revision(edit, plan, writer, columns_changed=columns_changed)
    effects = [*update.effects, *policy_effects.warnings(transaction)]
    return replace(update, revision=update.revision + 1, revised=True, effects=effects)


def _write_rules(transaction: Transaction, plan: Plan, journal: Journal) -> None:
    """Write the plan's aliases and tombstones, which steer later imports."""
    if plan.aliases:
        journal.record("alias", aliases.read(transaction), plan.aliases)
        aliases.write(transaction, plan.aliases)
    if plan.tombstones:
        journal.record("tombstone", tombstones.read(transaction, plan.tombstones), plan.tombstones)
        tombstones.write(transaction, plan.tombstones)
    journal.record_names(plan.names)


def _write_policy(transaction: Transaction, plan: Plan, journal: Journal) -> None:
    """Write the plan's changes to the decision policy."""
    if not plan.policy:
        return
    before = policy.unpacked(transaction.state.policy)
    if plan.erases_policy:
        erase_history(transaction, plan.policy, ["policy"])
        transaction.erased += len(plan.policy)
    else:
        journal.record("policy", before, plan.policy)
    after = {key: entry for key, entry in {**before, **plan.policy}.items() if entry}
    transaction.set_state(policy=policy.packed(after))


def _write_settings(edit: Edit, plan: Plan, journal: Journal) -> None:
    """Write the plan's settings and new models, and count the stored documents again where they need it."""
    transaction = edit.transaction
    profile_length = transaction.state.profile_length
    journal.record("options", {}, {"mapping": plan.named_options})
    journal.record("setting", vars(transaction.state), plan.settings)
    if settings := plan.settings | plan.lasting_settings:
        transaction.set_state(**settings)
    if transaction.state.profile_length != profile_length:
        recount(transaction, edit.workers, current_schemes(transaction, edit.workers))
    for model, name in plan.models:
        add_model(transaction, edit.workers, model, name)


def _write_documents(transaction: Transaction, plan: Plan, writer: DocumentWriter, journal: Journal) -> None:
    """Write the documents a chunk at a time, and update the saved answers and runs that refer to them."""
    effects = plan.effects
    erased_metadata = set(predictions.metadata_of(transaction, effects.erased_answers))
    answers.rename_identities(transaction, plan, journal)
    predictions.set_column(transaction, "document", plan.answer_ids)
    writer.move_categories(plan.moved_counts)

    total = len(plan.changes) + (plan.staging.writes if plan.staging else 0)
    with task("Writing documents", total) as advance:
        for chunk in chunks(_read_changes(transaction, plan), Change.longer_text):
            written = writer.write(chunk)
            journal.record_documents(written)
            answers.update_verdicts(transaction, plan, written, journal)
            _forget_reasons(transaction, written)
            for old, new in written:
                if old and (not new or old.id in effects.overwritten_metadata):
                    erased_metadata.add(old.metadata)
            advance(len(chunk))
    writer.write_totals()

    transaction.erased += len(effects.overwritten_metadata)
    # Undoing an addition keeps the answers that were saved before it.
    transaction.erased += predictions.erase(
        transaction, [*effects.erased, *effects.erased_answers], since_revision=plan.undoes or 0
    )
    transaction.erased += predictions.forget_reasons(transaction, plan.answer_hashes)
    predictions.set_column(transaction, "source", plan.answer_sources)
    predictions.set_column(transaction, "metadata", effects.overwritten_metadata)
    runs.forget_values(transaction, erased_metadata)


def _forget_reasons(transaction: Transaction, written: Sequence[Change]) -> None:
    """Erase the saved reasons that quote a text which these changes have replaced."""
    if transaction.state.last_save:
        hashes = {new.id: new.hash for old, new in written if new and (not old or old.hash != new.hash)}
        transaction.erased += predictions.forget_reasons(transaction, hashes)


def _read_changes(transaction: Transaction, plan: Plan) -> Iterator[Change]:
    """Yield the plan's changes with their texts, which are read a page at a time."""
    for page in batches(plan.staging.planned() if plan.staging else (), 500):
        stored = {old.id: old for old in documents.by_id(transaction, [new.id for new in page])}
        yield from (Change(stored.get(new.id), new) for new in page)
    for old in documents.by_id(transaction, plan.changes):
        header = plan.changes[old.id]
        yield Change(old, old.with_header(header) if header else None)


def _add_revision(edit: Edit, plan: Plan, writer: DocumentWriter, *, columns_changed: bool) -> None:
    """Add the new revision to the history, and drop the cache entries that it makes stale."""
    transaction = edit.transaction
    tally = plan.effects.documents + plan.effects.waiting
    added, changed, removed = tally["added"], tally["changed"], tally["removed"]
    number = transaction.state.revision + 1
    revision = Revision(
        number, now(), plan.command, added, changed, removed, edit.author, plan.source, plan.undoes
    )
    fits_are_stale = writer.to_count.size > 0 or writer.times_changed or columns_changed
    revisions.add(
        transaction, revision, changes_answers=fits_are_stale or writer.labels_changed, request=edit.request
    )
    if writer.texts_unlearnt:
        cache.clear(transaction)
    elif fits_are_stale:
        cache.clear_fits(transaction)
    if added + changed + removed > max(transaction.state.documents // 5, 100):
        transaction.analyze()
