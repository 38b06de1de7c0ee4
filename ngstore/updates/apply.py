"""The one path by which a store's records change: every command makes a plan, and this applies it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ngstore.results import Revision, Update
from ngstore.runtime.progress import task
from ngstore.storage.backends.base import Transaction, batches, now
from ngstore.storage.tables import cache, documents, predictions, revisions, runs
from ngstore.updates import answers
from ngstore.updates.edit import Edit
from ngstore.updates.journal import Journal
from ngstore.updates.models import add_model, current_schemes, recount
from ngstore.updates.plan import Plan
from ngstore.updates.writer import Change, Writer


def apply(edit: Edit, plan: Plan) -> Update:
    """Guard a plan, and then write it as one revision, unless it changes nothing."""
    transaction = edit.transaction
    doubts = edit.require_consent(plan)
    update = Update(transaction.state.revision, **plan.effects.fields(plan.named_categories))
    if edit.dry_run:
        return replace(update, dry_run=True, doubts=doubts)

    journal = Journal(transaction)
    _write_settings(edit, plan, journal)
    answers.follow_names(transaction, plan, journal)
    writer = _write_records(edit, plan, journal)
    # An import that only remembers its options makes no revision.
    changes_settings = bool(plan.settings) and not plan.staging
    if not (journal.is_significant or transaction.erased or plan.undoes or changes_settings):
        return update

    journal.save()
    update = replace(update, revision=update.revision + 1, revised=True)
    tallies = [
        plan.effects.documents[kind] + plan.effects.waiting[kind] for kind in ("added", "changed", "removed")
    ]
    added, changed, removed = tallies
    revision = Revision(
        update.revision, now(), plan.command, added, changed, removed, edit.author, plan.source, plan.undoes
    )
    revisions.add(transaction, revision, changes_answers=writer.counts_changed or writer.labels_changed)
    if writer.texts_unlearnt:
        cache.clear(transaction)
    elif writer.counts_changed:
        cache.clear_fits(transaction)
    if sum(tallies) > max(transaction.state.documents // 5, 100):
        transaction.analyze()
    return update


def _write_settings(edit: Edit, plan: Plan, journal: Journal) -> None:
    transaction, profile_length = edit.transaction, edit.transaction.state.profile_length
    journal.set_aliases(plan.aliases)
    journal.set_tombstones(plan.tombstones)
    journal.set_state(plan.settings, plan.named_options)
    journal.record_names(plan.names)
    if plan.lasting_settings:
        transaction.set_state(**plan.lasting_settings)
    if transaction.state.profile_length != profile_length:
        recount(transaction, edit.workers, current_schemes(transaction, edit.workers))
    for model, name in plan.models:
        add_model(transaction, edit.workers, model, name)


def _write_records(edit: Edit, plan: Plan, journal: Journal) -> Writer:
    """Write the documents with their counts, and bring their saved answers and the runs' slices into line."""
    transaction, effects = edit.transaction, plan.effects
    erased_metadata = set(predictions.metadata_of(transaction, effects.erased_answers))

    def record(chunk: Sequence[Change]) -> None:
        journal.record_documents(chunk)
        answers.judge_again(transaction, plan, chunk, journal)
        for old, new in chunk:
            if old and (not new or old.id in effects.overwritten_metadata):
                erased_metadata.add(old.metadata)

    predictions.set_column(transaction, "document", plan.answer_ids)
    writer = Writer(transaction, record)
    writer.write(_with_texts(transaction, plan), edit.workers, plan.moved_counts)
    transaction.erased += len(effects.overwritten_metadata)
    # The answers that were saved before a text was added outlast the undoing of that.
    transaction.erased += predictions.erase(
        transaction, [*effects.erased, *effects.erased_answers], since_revision=plan.undoes or 0
    )
    predictions.set_column(transaction, "source", plan.answer_sources)
    predictions.set_column(transaction, "metadata", effects.overwritten_metadata)
    runs.forget_values(transaction, erased_metadata)
    return writer


def _with_texts(transaction: Transaction, plan: Plan) -> Iterator[Change]:
    """Yield the plan's changes, reading their texts a page at a time."""
    with task("Counting", len(plan.changes) + (plan.staging.writes if plan.staging else 0)) as advance:
        for page in batches(plan.staging.planned() if plan.staging else (), 500):
            stored = {old.id: old for old in documents.by_id(transaction, [new.id for new in page])}
            yield from (Change(stored.get(new.id), new) for new in page)
            advance(len(page))
        for old in documents.by_id(transaction, plan.changes):
            header = plan.changes[old.id]
            yield Change(old, old.with_header(header) if header else None)
            advance(1)
