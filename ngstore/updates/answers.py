"""Saved answers: storing them, following their categories' names, and judging them by later labels.

An answer is judged when its document's labels are given, and the verdict is stored. It refers to categories
by their identities. So renaming or merging categories changes the names that it shows, and never its verdict.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ngstore.core import taxonomy
from ngstore.core.documents import Document, digest, label_key, label_keys
from ngstore.core.grounds import Grounds
from ngstore.core.labelling import Identity, Renames
from ngstore.core.metadata import canonical_json
from ngstore.errors import InputError
from ngstore.readers.mapping import separator_of
from ngstore.results import Prediction
from ngstore.runtime.progress import note
from ngstore.storage import schema
from ngstore.storage.backends.base import Database, Transaction, now
from ngstore.storage.schema import PredictionRow
from ngstore.storage.tables import documents, identities, predictions, tombstones
from ngstore.storage.tables.predictions import Verdict
from ngstore.updates.journal import Journal, renames_since
from ngstore.updates.plan import Plan
from ngstore.updates.writer import Change

#: A document without its text, the hash of that text, and the model's answer with its grounds.
Answered = tuple[Document, str, Prediction, Grounds]


def save(database: Database, answered: Sequence[Answered]) -> None:
    """Save answers from one model and revision, except those that repeat a document's last saved answer.

    Nothing is saved for an id that was removed, since an answer quotes its text.
    """
    with database.writing() as transaction:
        # Of two texts with one id, the later one is kept.
        by_id = _without_removed(transaction, {row[2].id or "": row for row in answered})
        if not by_id:
            return
        latest = {rows[0].document: rows for rows in predictions.of_documents(transaction, by_id)}
        new = [
            rows
            for rows in _as_rows(transaction, by_id)
            if rows[0].document not in latest or _comparable(rows) != _comparable(latest[rows[0].document])
        ]
        edited = {name: by_id[name][1] for name, rows in latest.items() if rows[0].hash != by_id[name][1]}
        predictions.forget_reasons(transaction, edited)
        transaction.insert(schema.predictions, (row for rows in new for row in rows))
        transaction.set_state(last_save=(transaction.state.last_save or 0) + 1)
        # A document may have been labelled while its answer was being computed.
        unlearnt = {rows[0].document: rows for rows in new if not rows[0].learnt}
        judge = _Judge(transaction)
        verdicts = {
            (name, unlearnt[name][0].saved or 0): judge.verdict(unlearnt[name], stored.labels)
            for name, stored in documents.headers(transaction, unlearnt).items()
            if stored.labels
        }
        predictions.set_verdicts(transaction, verdicts)


def _without_removed(transaction: Transaction, by_id: dict[str, Answered]) -> dict[str, Answered]:
    """Leave out the answers for ids that were removed, and tell the user if there are any."""
    removals = tombstones.of_removals(transaction)
    kept = {name: row for name, row in by_id.items() if not removals or digest(name) not in removals}
    if len(kept) < len(by_id):
        note(f"Rows whose ids were removed from the store, and so are not saved: {len(by_id) - len(kept):,}.")
    return kept


def _as_rows(transaction: Transaction, by_id: Mapping[str, Answered]) -> Iterator[list[PredictionRow]]:
    """Yield the table rows for each answer: one for each of its labels, or one for an abstention."""
    answers = [answer for _, _, answer, _ in by_id.values()]
    revision, saved, created_at = answers[0].revision, (transaction.state.last_save or 0) + 1, now()
    names = {name for answer in answers for name in (*answer.labels, answer.best_guess) if name}
    names |= {grounds.runner_up for *_, grounds in by_id.values() if grounds.runner_up}
    renames = renames_since(transaction, revision)
    current_names = {name: renames.targets.get(label_key(name)) or name for name in names}
    ids = identities.of_names(transaction, current_names.values())
    learnt = documents.learnt_by(transaction, by_id, revision)
    for name, (document, text_hash, answer, grounds) in by_id.items():
        # The source and the metadata are kept so that a sync or a condition can find the answer and erase it.
        try:
            metadata = canonical_json(document.metadata) if document.metadata else None
        except InputError as error:
            raise error.at(document.place or f"id {name!r}") from None
        runner_up = ids[current_names[grounds.runner_up]] if grounds.runner_up else None
        given = [(score.label, score.confidence) for score in answer.scores if score.label in answer.labels]
        yield [
            PredictionRow(
                document=name,
                model=answer.model,
                revision=revision,
                created_at=created_at,
                confidence=confidence,
                saved=saved,
                place=place,
                abstained=answer.abstained,
                source=document.source,
                metadata=metadata,
                hash=text_hash,
                answer=ids[current_names[label]] if label else None,
                guess=ids[current_names[answer.best_guess]] if answer.best_guess else None,
                is_parent=int(bool(label and not given)),
                learnt=int(name in learnt),
                correct=None,
                guess_correct=None,
                rule=answer.rule.id if answer.rule else None,
                runner_up=runner_up,
                reasons=None if place else grounds.reasons,
            )
            for place, (label, confidence) in enumerate(given or [(answer.label, answer.confidence)])
        ]


def _comparable(rows: Iterable[PredictionRow]) -> list[PredictionRow]:
    """Return an answer's rows without their time, verdict and reasons, so that two can be compared."""
    return [replace(x, created_at="", saved=0, correct=None, guess_correct=None, reasons=None) for x in rows]


class _Judge:
    """Compares saved answers with labels, using the current name of each category identity."""

    def __init__(self, transaction: Transaction) -> None:
        self._keys: dict[int | None, str | None] = {
            number: identity.key for number, identity in identities.read(transaction).items()
        }
        self._separator = separator_of(transaction.state.mapping) or "/"

    def verdict(self, answer: Sequence[PredictionRow], labels: Sequence[str]) -> Verdict:
        """Judge an answer as an evaluation does: it is correct if it has exactly the document's labels."""
        if not labels:
            return Verdict()
        first, keys = answer[0], label_keys(labels)
        guess_correct = int(self._keys.get(first.guess) in keys)
        if first.answer is None:
            return Verdict(None, guess_correct)
        if first.is_parent:
            parent = self._keys[first.answer] or ""
            correct = any(taxonomy.is_within(label, parent, self._separator) for label in labels)
        else:
            correct = {self._keys[row.answer] for row in answer} == keys
        return Verdict(int(correct), guess_correct)


def update_verdicts(
    transaction: Transaction, plan: Plan, changes: Sequence[Change], journal: Journal
) -> None:
    """Judge the saved answers again for documents whose labels change other than by a rename."""
    if plan.names:
        return
    labels = {}
    for old, new in changes:
        before, after = old.labels if old else (), new.labels if new else ()
        if new and before != after:
            labels[new.id] = before, after
        elif old and not new and plan.undoes:  # Its answers from before the undone revision are kept.
            labels[old.id] = before, after
    answers = [answer for answer in predictions.of_documents(transaction, labels) if not answer[0].learnt]
    if not answers:
        return
    judge, verdicts = _Judge(transaction), {}
    renames = Renames({label_key(old): new for old, new in plan.answer_names.items()})
    for answer in answers:
        name, saved = answer[0].document, answer[0].saved or 0
        before, after = labels[name]
        if before:
            journal.record_verdict(name, saved, Verdict(answer[0].correct, answer[0].guess_correct))
        if restored := plan.verdicts.get(digest(name), {}).get(saved):
            verdicts[name, saved] = restored if after else Verdict()
        elif label_keys(renames.resolve(before)) != label_keys(after):
            verdicts[name, saved] = judge.verdict(answer, after)
    predictions.set_verdicts(transaction, verdicts)


def rename_identities(transaction: Transaction, plan: Plan, journal: Journal) -> None:
    """Give the identities in saved answers the names that their categories have after the plan."""
    _write_identities(transaction, plan.identities, journal)
    if not plan.answer_names:
        return
    # Answers that are saved later use these identities too, so an undo of this plan reaches them.
    identities.of_names(transaction, plan.answer_names)
    targets = {label_key(old): new for old, new in plan.answer_names.items()}
    separator = separator_of(transaction.state.mapping)
    in_use = {
        label_key(name)
        for row in plan.effects.categories.values()
        for name in (taxonomy.ancestors(row.name, separator) if separator else [row.name])
    }
    staying = in_use - targets.keys()
    arriving = Counter(map(label_key, targets.values()))
    changed = {}
    for number, identity in identities.read(transaction).items():
        if target := targets.get(identity.key or ""):
            is_merge = label_key(target) in staying or arriving[label_key(target)] > 1
            changed[number] = Identity.named(target, merged=identity.merged or is_merge)
        elif identity.key in arriving and identity.key not in staying:
            changed[number] = identity._replace(key=None)  # Another category takes over its name.
    _write_identities(transaction, changed, journal)


def _write_identities(transaction: Transaction, changed: Mapping[int, Identity], journal: Journal) -> None:
    if changed:
        journal.record("identity", identities.read(transaction), changed)
        identities.write(transaction, changed)
