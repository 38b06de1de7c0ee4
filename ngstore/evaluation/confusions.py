"""The pairs of categories that a run confused, and the texts behind each pair."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product

from ngstore.core.documents import label_key
from ngstore.results import ConfusedText, Confusion
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import documents, runs
from ngstore.storage.tables.runs import Outcome
from ngstore.updates.journal import renames_since


def counted(outcomes: Sequence[Outcome]) -> list[Confusion]:
    """Count each confused pair, most frequent first."""
    pairs = Counter(pair for outcome in outcomes for pair in _pairs(outcome))
    ordered = sorted(pairs, key=lambda pair: (-pairs[pair], pair[0], pair[1] or ""))
    return [Confusion(*pair, pairs[pair]) for pair in ordered]


def texts(
    transaction: Transaction, which: int | str | None, expected: str, predicted: str | None
) -> list[ConfusedText]:
    """List each test document of one confused pair once, the most confident mistake first."""
    run = runs.find(transaction, which)
    wanted = label_key(expected), label_key(predicted or "")
    renames = renames_since(transaction, run.revision).targets
    mistakes: dict[tuple[str, str], tuple[Outcome, str, str | None]] = {}
    for outcome in sorted(runs.outcomes(transaction, run), key=lambda outcome: -(outcome.confidence or 0)):
        for missed, given in _pairs(outcome):
            if (label_key(missed), label_key(given or "")) == wanted:
                names = renames.get(wanted[0]) or missed, renames.get(wanted[1], given)
                mistakes.setdefault((outcome.document, outcome.hash), (outcome, *names))

    # A run stores no text, and the text under an id may have been replaced since.
    stored = {(x.id, x.hash): x for x in documents.by_id(transaction, {name for name, _ in mistakes})}
    found = []
    for key, (outcome, missed, given) in mistakes.items():
        text, labels, reviewed = None, [], False
        if document := stored.get(key):
            text, labels = document.text, list(document.labels)
            reviewed = document.labelling.confirmed or document.labelling.reviewed
        found.append(
            ConfusedText(outcome.document, missed, given, outcome.confidence, labels, reviewed, text)
        )
    return found


def _pairs(outcome: Outcome) -> Iterable[tuple[str, str | None]]:
    """Return each pair of a missed label and a wrongly predicted one, or None if there is no such one."""
    wrong: Sequence[str | None] = sorted(outcome.predicted - outcome.expected)
    return product(outcome.expected - outcome.predicted, wrong or [None])
