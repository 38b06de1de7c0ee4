"""Changing one label of many records, and erasing everything that a search finds."""

from collections.abc import Collection

from ngstore.core.documents import clean_labels, label_key, label_keys
from ngstore.core.metadata import as_value
from ngstore.errors import InputError
from ngstore.results import Relabelling, Removal, Search
from ngstore.storage import search
from ngstore.storage.tables import categories, documents
from ngstore.updates import corrections
from ngstore.updates.edit import Edit
from ngstore.updates.plan import Plan


def remove_matches(edit: Edit, wanted: Search) -> Removal:
    """Erase the documents, waiting texts and saved answers that a search finds. The search is not stored."""
    transaction = edit.transaction
    matches = search.matching(transaction, wanted)
    edit.require_unchanged(matches.ids)
    plan = _plan(edit, "remove", wanted)
    # A stored text that does not match stays, but loses its answers if one of them does.
    plan.effects.erased_answers = matches.answered
    without_text = matches.answered - documents.headers(transaction, matches.answered).keys()
    return corrections.erase(edit, plan, documents.headers(transaction, matches.ids), without_text)


def change_label(
    edit: Edit, which: Search | Collection[str], add: str | None, remove: str | None, *, only: bool
) -> Relabelling:
    """Add a label, remove one, or replace one with the other. With `only`, no other label is kept."""
    if not add and (only or not remove):
        raise InputError("name a label to add, or one to remove", parameter="add")
    transaction = edit.transaction
    if isinstance(which, Search):
        plan = _plan(edit, "relabel", which)
        selected = documents.headers(transaction, search.matching(transaction, which).ids)
    else:
        plan = Plan.start(transaction, "relabel", "id")
        selected = documents.headers(transaction, which)
        if unknown := set(which) - selected.keys():
            edit.require_unchanged(unknown)
            raise corrections.unknown_ids_error(unknown, "it may have been removed")
    renames = corrections.renames_not_seen(edit)
    added = renames.resolve([add] if add else [])
    removed = {
        categories.named(transaction, name).folded for name in renames.resolve([remove] if remove else [])
    }
    plan.named_categories |= removed

    new = {}
    for name in sorted(selected):
        old = selected[name].labels
        if removed and removed.isdisjoint(label_keys(old)):
            continue
        kept = [] if only else [label for label in old if label_key(label) not in removed]
        labels = clean_labels(
            [*kept, *(label for label in added if label_key(label) not in label_keys(kept))]
        )
        new[name] = old if label_keys(labels) == label_keys(old) else labels
    return corrections.apply_labels(edit, plan, selected, new)


def _plan(edit: Edit, command: str, wanted: Search) -> Plan:
    """Start the plan for a search's matches. A category that the search names is meant to be affected."""
    # A blank, as from an unset variable, would select far more than was meant.
    given = [
        *(x for x in (wanted.words, wanted.category) if x is not None),
        *(wanted.metadata or {}).values(),
    ]
    if not wanted.fingerprint and not all(map(as_value, given)):
        raise InputError(
            "the words, the category and the values of a search cannot be blank", parameter="search"
        )
    plan = Plan.start(edit.transaction, command, "search")
    if wanted.category:
        plan.named_categories.add(categories.named(edit.transaction, wanted.category).folded)
    return plan
