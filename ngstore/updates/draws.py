"""Deciding which of the waiting texts that a person labels are random draws."""

from collections.abc import Sequence

from ngstore.core.draws import Sampling
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import draws
from ngstore.storage.tables.documents import DocumentHeader


def samplings(transaction: Transaction, labelled: Sequence[DocumentHeader]) -> dict[str, Sampling]:
    """Return the sampling, by id, of each of these texts that is waiting.

    A reserved text is a random draw if its turn has come, which is so if few reserved texts are left ahead of
    it. One from further back was found in some other way, such as by a search.
    """
    waiting = [header for header in labelled if not header.labels]
    if not waiting:
        return {}
    hashes = {header.hash for header in waiting}
    most_passed_over = draws.counted(transaction).most_passed_over
    drawn, passed_over = set(), 0
    for text_hash in draws.next_hashes(transaction, len(hashes) + most_passed_over):
        if text_hash not in hashes:
            passed_over += 1
        elif passed_over <= most_passed_over:
            drawn.add(text_hash)

    found: dict[str, Sampling] = {}
    for header in waiting:
        if header.labelling.sampling == "unsure":
            found[header.id] = "unsure"
        elif header.hash in drawn:
            found[header.id] = "random"
            drawn.remove(header.hash)  # Further copies of the text add nothing to the sample.
        else:
            found[header.id] = "selective"
    return found
