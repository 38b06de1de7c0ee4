"""Reading a record's saved answers back, with the reasons that were saved with them."""

import json
from typing import cast

from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.prediction.policy import described_policy
from ngstore.results import Abstention, Reason, SavedAnswer
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import identities, predictions


def saved_answers(transaction: Transaction, document_id: str) -> list[SavedAnswer]:
    """Return the saved answers for an id, the latest first, or raise `InputError` if it has none."""
    names = identities.names(transaction)
    rules = {rule.id: rule for rule in described_policy(transaction.state.policy).rules}
    found = []
    for rows in predictions.of_documents(transaction, [document_id]):
        first = rows[0]
        answer = SavedAnswer(
            id=document_id,
            created_at=first.created_at,
            labels=[names[row.answer] for row in rows if row.answer],
            confidence=first.confidence,
            abstained=cast(Abstention | None, first.abstained),
            best_guess=names[first.guess] if first.guess else None,
            runner_up=names[first.runner_up] if first.runner_up else None,
            model=first.model,
            revision=first.revision,
            rule_id=first.rule,
            rule=rules.get(first.rule) if first.rule else None,
            reasons=None if first.reasons is None else _unpacked(first.reasons),
        )
        found.append(answer)
    if not found:
        template = "no answer is saved for the id {name!r}: {command.classify} saves them, with {option.save}"
        raise InputError(Message(template, name=document_id), code="unknown_document", parameter="document")
    return found[::-1]


def _unpacked(packed: str) -> list[Reason]:
    """Parse `Grounds.reasons`, and put the strongest evidence for the answer first."""
    reasons = [Reason(ngram, rest[0] if rest else None, value) for ngram, value, *rest in json.loads(packed)]
    return sorted(reasons, key=lambda reason: (-reason.difference, reason.ngram or ""))
