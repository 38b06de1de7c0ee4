"""Telling the user what a plan does to the decision policy, and what it leaves behind there.

No sentence quotes a rule's phrase, which may be the very value that is being erased.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import chain

from ngstore.core import policy
from ngstore.core.features import values_in
from ngstore.core.metadata import value_of
from ngstore.core.policy import Entry
from ngstore.messages import Command, Message, some_of
from ngstore.ngrams.phrases import Query
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import categories, documents, journal, predictions
from ngstore.updates.journal import values
from ngstore.updates.plan import Plan

#: A record's text, and its metadata as JSON.
_Record = tuple[str, str | None]


def sentences(transaction: Transaction, plan: Plan) -> Iterator[str]:
    """Yield the sentences to add to a plan's effects. Nothing of the plan may have been written yet."""
    before = policy.unpacked(transaction.state.policy)
    if changes := described_changes((before.get(key), new) for key, new in plan.policy.items()):
        yield f"Policy: {some_of(changes)}."
    if plan.effects.erased or plan.effects.erased_answers:
        for number in _rules_outliving(transaction, plan):
            yield Message(
                "Rule {number} still holds a value that is only in the erased records: {cure} erases it.",
                number=number,
                cure=Command("remove_rule", str(number), "erase"),
            )


def warnings(transaction: Transaction) -> Iterator[str]:
    """Yield a warning if a plan that has been written leaves only retired categories.

    Such a plan is not refused, since an erasure must always be possible.
    """
    retired = policy.retirements(policy.unpacked(transaction.state.policy))
    names = [row.name for row in categories.listed(transaction)] if retired else []
    if names and not policy.active(retired, names):
        yield "Every category that is left is retired, so no text gets a label."


def described_changes(pairs: Iterable[tuple[Entry | None, Entry | None]]) -> list[str]:
    """Return a clause for each entry that differs before and after. None means that there is no entry."""
    clauses = []
    for old, new in pairs:
        entry = new or old
        if not entry or old == new:
            continue
        if entry.kind == "rule":
            subject, state = f"rule {entry.number}", f"answers {entry.category}" if new else "is removed"
        elif entry.kind == "retired":
            subject, state = entry.category, "is retired" if new else "is not retired"
        else:
            subject = entry.category
            state = f"has the threshold {entry.threshold:g}" if new else "has no threshold"
        clauses.append(f"{subject} {state}")
    return sorted(clauses)


def _rules_outliving(transaction: Transaction, plan: Plan) -> list[int]:
    """Return the ids of the rules whose phrase is in a record that is erased, and in no text that stays.

    Such a rule may well name a customer. Removed rules count too, since the journal keeps them for undo.
    """
    journalled = filter(None, chain(*values(journal.of_kind(transaction, "policy"))))
    entries = chain(
        (Entry(*fields) for fields in journalled), policy.unpacked(transaction.state.policy).values()
    )
    rules = {entry for entry in entries if entry.kind == "rule"}
    if not rules:
        return []
    # A column's value may also be in the text, or be stored under another name.
    rules |= {rule._replace(column=None) for rule in rules}
    erased = set(plan.effects.erased)
    leaving = chain(
        ((x.text, x.metadata) for x in documents.by_id(transaction, sorted(erased))),
        (("", x) for x in predictions.metadata_of(transaction, erased | plan.effects.erased_answers)),
    )
    named = _found_in(leaving, rules)
    if not named:
        return []
    staying = ((x.text, x.metadata) for x in documents.in_order_of_arrival(transaction) if x.id not in erased)
    return sorted({rule.number or 0 for rule in named - _found_in(staying, named)})


def _found_in(records: Iterable[_Record], rules: set[Entry]) -> set[Entry]:
    """Return the rules whose phrase is in one of the records, and read no further than needed.

    Unlike a `RuleMatcher`, this searches quotes and signatures too, which is where a name usually is.
    """
    phrases = {rule: Query.of_phrase(rule.phrase or "") for rule in rules}

    def is_in(rule: Entry, text: str, metadata: str | None) -> bool:
        if not rule.column:
            return phrases[rule].is_in(text) or phrases[rule].is_in(metadata or "")
        own = values_in(value_of(json.loads(metadata or "null"), rule.column))
        return not set(own).isdisjoint(values_in(rule.phrase))

    missing = rules
    for record in records:
        missing = {rule for rule in missing if not is_in(rule, *record)}
        if not missing:
            break
    return rules - missing
