"""Changing a store's decision policy. Each change is a revision, which refits no model."""

import json
from collections.abc import Iterator, Mapping
from numbers import Real

from ngstore.api import Texts, chunks
from ngstore.core import policy
from ngstore.core.column_names import feature_key
from ngstore.core.documents import clean_id, label_key
from ngstore.core.features import features_of, values_in
from ngstore.core.policy import Entry
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.ngrams.rules import RuleMatcher
from ngstore.results import AddedRule, Rule, Update
from ngstore.runtime.progress import note
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import categories, documents, journal
from ngstore.storage.tables.documents import StoredDocument
from ngstore.updates.apply import apply
from ngstore.updates.edit import Edit
from ngstore.updates.journal import renames_since
from ngstore.updates.plan import Plan

_EXAMPLES = 5


def set_thresholds(edit: Edit, thresholds: Mapping[str, float | None]) -> Update:
    """Set the least confidence of each of some categories. None or 0 removes a threshold."""
    transaction = edit.transaction
    plan = Plan.start(transaction, "category threshold", "category")
    if edit.seen is not None and renames_since(transaction, edit.seen).touch(list(thresholds)):
        raise InputError("a category was renamed or removed in the meantime, so nothing was changed")
    for name, threshold in thresholds.items():
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
            raise InputError("a threshold is a confidence, from 0 to 1", parameter="threshold")
        entry = _named(
            transaction, Entry("threshold", str(name), float(threshold or 0)), removing=not threshold
        )
        plan.policy[entry.key] = entry if threshold else None
    return apply(edit, plan)


def retire(edit: Edit, name: str, *, off: bool) -> Update:
    """Stop answering with a category, or with `off` start again."""
    transaction = edit.transaction
    plan = Plan.start(transaction, "category retire", "category")
    entry, entries = _named(transaction, Entry("retired", str(name)), removing=off), _entries(transaction)
    key = label_key(entry.category)
    if not off and policy.active(entries, plan.effects.categories) == {key}:
        raise InputError(f"'{entry.category}' is the only category that is not retired", parameter="name")
    plan.policy[entry.key] = None if off else entry
    own_rules = [x for x in entries.values() if x.kind == "rule" and label_key(x.category) == key]
    if own_rules and not off:
        note(f"Its rules are not applied while it is retired: {', '.join(str(x.number) for x in own_rules)}.")
    return apply(edit, plan)


def add_rule(edit: Edit, phrase: str, label: str, column: str | None) -> AddedRule:
    """Add a rule after the others, and count the stored documents that agree and disagree with it."""
    transaction, entries = edit.transaction, _entries(edit.transaction)
    phrase, column = clean_id(" ".join(str(phrase).split())), clean_id(column or "") or None
    if not (values_in(phrase) if column else phrase.strip("*")):
        raise InputError("a rule needs a phrase, or a column's value, that is not blank", parameter="phrase")
    category = categories.named(transaction, label).name
    if Entry("retired", category).key in entries:
        raise InputError(f"'{category}' is retired, so no rule can answer with it", parameter="label")
    earlier = [entry for entry in entries.values() if entry.kind == "rule"]
    same = next((x for x in earlier if _condition(x.phrase, x.column) == _condition(phrase, column)), None)
    if same and label_key(same.category) != label_key(category):
        template = "rule {number} gives '{label}' to the same texts: {command.remove_rule} takes it out"
        raise InputError(Message(template, number=same.number, label=same.category), parameter="phrase")
    entry = same or Entry("rule", category, None, _next_number(transaction), phrase, column)

    matches, contradicted, overruled = 0, [], 0
    for document, is_overruled in _matching(
        transaction, entry, earlier[: earlier.index(same)] if same else earlier
    ):
        matches += 1
        overruled += is_overruled
        if label_key(category) not in map(label_key, document.labels):
            contradicted.append(document.id)
    plan = Plan.start(transaction, "rule add", "category")
    plan.policy[entry.key] = entry
    update, rule = apply(edit, plan), Rule(*entry.rule_fields)
    return AddedRule(
        update.revision, update.dry_run, rule, matches, len(contradicted), contradicted[:_EXAMPLES], overruled
    )


def remove_rule(edit: Edit, number: int, *, erase: bool) -> Update:
    """Remove a rule. With `erase`, its phrase leaves the journal too, even if it was removed earlier."""
    transaction, key = edit.transaction, policy.rule_key(number)
    entries = _entries(transaction)
    if key not in entries and not (erase and journal.of_kind(transaction, "policy", key)):
        message = Message("there is no rule {number}: {command.policy} lists them", number=number)
        raise InputError(message, code="unknown_rule", parameter="rule")
    plan = Plan.start(transaction, "rule remove", "id")
    plan.policy[key], plan.erases_policy = None, erase
    return apply(edit, plan)


def _entries(transaction: Transaction) -> policy.Entries:
    return policy.unpacked(transaction.state.policy)


def _named(transaction: Transaction, entry: Entry, *, removing: bool) -> Entry:
    """Spell an entry's category as the store does. An entry that outlived its category can be removed."""
    if removing and entry.key in _entries(transaction):
        return entry
    return entry._replace(category=categories.named(transaction, entry.category).name)


def _condition(phrase: str | None, column: str | None) -> tuple[tuple[str, ...], str]:
    """Return what a rule tests, spelt so that two rules which match the same records are equal."""
    if column:
        return values_in(phrase), feature_key(column)
    return (label_key(phrase or ""),), ""


def _next_number(transaction: Transaction) -> int:
    """Return an id that no rule has had, so that an old answer's rule is never mistaken for a new one."""
    keys = {*_entries(transaction), *(row.key for row in journal.of_kind(transaction, "policy"))}
    return 1 + max((int(key.split()[1]) for key in keys if key.startswith("rule ")), default=0)


def _matching(
    transaction: Transaction, rule: Entry, earlier: list[Entry]
) -> Iterator[tuple[StoredDocument, bool]]:
    """Yield each labelled document that a rule matches, and whether one of the earlier rules does too."""
    matcher, before = RuleMatcher(rule), list(map(RuleMatcher, earlier))
    columns = [entry.column for entry in (rule, *earlier) if entry.column]
    has_column = False
    for chunk in chunks(documents.everything(transaction), lambda document: document.text):
        values = [features_of(json.loads(x.metadata or "null"), columns) if columns else {} for x in chunk]
        has_column = has_column or any(rule.column in own for own in values)
        texts = Texts((document.text for document in chunk), values)
        rows = list(matcher.rows_in(texts))
        matched = texts.take(rows)
        overruled = {place for other in before for place in other.rows_in(matched)}
        yield from ((chunk[row], place in overruled) for place, row in enumerate(rows))
    if rule.column and not has_column:
        template = (
            "No stored document has a column '{column}', so check its name. The rule reads it from the "
            "rows that are classified, and {option.keep_columns} stores it."
        )
        note(Message(template, column=rule.column))
