"""Finding the stored documents whose labels the rest of the corpus disagrees with."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ngstore.api import Bools, Example, Scores, Texts
from ngstore.core.documents import excerpt, sheet_checksum
from ngstore.models.held_out import category_ranks, of_any
from ngstore.prediction import policy
from ngstore.prediction.calibration.features import Ranking
from ngstore.prediction.predictor import Predictor
from ngstore.results import Suspect
from ngstore.runtime.progress import note, task
from ngstore.storage import selection
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import documents, draws

#: A label from the inbox is suspect only from this confidence in another one. Most such texts were picked
#: for being hard, and a person has already chosen against the model's suggestion.
_SURE = 0.7


def audit(
    transaction: Transaction, predictor: Predictor, top: int | None, where: str | None
) -> list[Suspect]:
    """List the documents whose best held-out label is none of their own, the most suspect first."""
    wanted = None if where is None else selection.document_ids(transaction, where)
    if wanted is not None:
        note(f"The condition selects {len(wanted):,} of {transaction.state.documents:,} documents.")
    examples, suspects = predictor.data.examples(), list[Suspect]()
    preferred = category_ranks(predictor.data, examples).argsort()
    if wanted is not None and predictor.fitted.leaves_out:
        # No score then depends on which other texts are scored. A text is left out with all its copies.
        texts = {example.text for example in examples if example.id in wanted}
        examples = [example for example in examples if example.text in texts]
    in_force = policy.stored(transaction.state.policy, tuple(predictor.data.categories))
    with task("Auditing", len(examples)) as advance:
        for part, scores in of_any(predictor.fitted, examples):
            permitted = _without_retired(scores, part, in_force.allowed) if in_force else scores
            ranking = Ranking.of(permitted, preferred, predictor.fitted.words_read(Texts.of(part)))
            suspects += _suspects(predictor, part, ranking, np.asarray(scores.evidence))
            advance(len(part))
    reviewed = documents.reviewed_ids(transaction)
    suspects.sort(key=lambda suspect: (-round(suspect.suspicion, 9), -(suspect.confidence or 0), suspect.id))
    from_inbox = draws.by_id(transaction)
    suspects = [x for x in suspects if x.id not in from_inbox or (x.confidence or 0) >= _SURE]
    listed = [x for x in suspects if x.id not in reviewed and (wanted is None or x.id in wanted)][:top]
    sheet = sheet_checksum({suspect.id: [suspect.label] for suspect in listed})
    stored = documents.headers(transaction, (suspect.id for suspect in listed))
    return [replace(x, sheet=sheet, metadata=json.loads(stored[x.id].metadata or "null")) for x in listed]


def _without_retired(scores: Scores, examples: Sequence[Example], allowed: Bools) -> Scores:
    """Give the retired categories each document's worst score, so that none of them is suggested.

    A document's own labels keep their scores, or every document of a retired category would be a suspect.
    `Policy.demoted` would widen the range of the scores, against which suspicion is measured.
    """
    competes = np.tile(allowed, (len(examples), 1))
    for row, example in enumerate(examples):
        competes[row, list(example.labels)] = True
    worst = scores.values.min(axis=1, keepdims=True)
    return scores._replace(values=np.where(competes, scores.values, worst))


def _suspects(
    predictor: Predictor, examples: Sequence[Example], ranking: Ranking, evidence: Bools
) -> Iterator[Suspect]:
    """Yield the suspects among some documents.

    Suspicion is the gap between the best score and the document's own label's score. It is measured once
    against the range of the scores and once against their size, and the two ratios are multiplied.
    """
    data, calibration, scores = predictor.data, predictor.calibration, ranking.scores
    best, own = scores[:, 0], np.where(ranking.truth(examples), scores, scores[:, -1:]).max(axis=1)
    suspicion = (best - own) ** 2 / np.maximum((best - scores[:, -1]) * (np.abs(best) + np.abs(own)), 1e-24)
    confidences = calibration.confidences(ranking, exclusive=False) if calibration else None
    for row in np.flatnonzero(evidence & (suspicion > 0)).tolist():
        example = examples[row]
        if data.sizes[list(example.labels)].max() > 1:  # nothing can vouch for a category's only document
            yield Suspect(
                example.id,
                data.categories[ranking.categories[row, 0]],
                [data.categories[label] for label in example.labels],
                None if confidences is None else float(confidences[row, 0]),
                float(suspicion[row]),
                excerpt(example.text),
                text=example.text,
            )
