"""Texts on their way into the inbox, and out of it once they have a label."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ngstore.documents import digest
from ngstore.labelling import Labelling
from ngstore.storage.backends.base import Transaction, batches, now
from ngstore.storage.tables import documents, inbox, tombstones
from ngstore.storage.tables.documents import StoredDocument
from ngstore.storage.tables.inbox import InboxText
from ngstore.updates.edit import Edit
from ngstore.updates.writer import Change

#: Of a document that a person labelled there. Under its input's name, the next sync would remove it.
SOURCE = "inbox"


def receive(
    transaction: Transaction,
    texts: Iterable[InboxText],
    *,
    restore_removed: bool = False,
    dry_run: bool = False,
) -> Counter[str]:
    """Add or update them by id. The tally has the fields of `InboxUpdate`."""
    tally: Counter[str] = Counter()
    for batch in batches(texts, 500):
        new = {text.id: text for text in batch}
        waiting, stored = inbox.by_id(transaction, new), documents.headers(transaction, new)
        marks = {} if restore_removed else tombstones.read(transaction, map(digest, new))
        written = []
        for text in new.values():
            old, mark = waiting.get(text.id), marks.get(digest(text.id))
            if text.id in stored or (mark and not mark.labelling):
                tally["labelled" if text.id in stored else "kept_out"] += 1
                continue
            if old:
                text = replace(text, metadata=text.metadata or old.metadata, added_at=old.added_at)
                transaction.erased += text.text != old.text and not dry_run
            tally["added" if not old else "unchanged" if text == old else "changed"] += 1
            written += [text] * (text != old)
        if not dry_run:
            inbox.delete(transaction, (text.id for text in written if text.id in waiting))
            inbox.insert(transaction, written)
    return tally


def unlabelled(document: StoredDocument, copied_from: str | None = None) -> InboxText:
    added_at = document.added_at or now()
    return InboxText(document.id, document.text, document.source, document.metadata, added_at, copied_from)


def labelled(text: InboxText, labelling: Labelling) -> StoredDocument:
    return StoredDocument(text.id, digest(text.text), labelling, SOURCE, None, text.metadata, text.text)


def erase(edit: Edit, ids: Iterable[str]) -> list[InboxText]:
    """Returns those that were there."""
    found = list(inbox.by_id(edit.transaction, ids).values())
    if not edit.dry_run:
        inbox.delete(edit.transaction, (text.id for text in found))
        edit.journal.forget_labels(text.id for text in found)
        edit.transaction.erased += len(found)
    return found


def taking_out(edit: Edit, changes: Iterable[Change]) -> Iterator[Change]:
    """The changes, with each added document taken out of the inbox if it was waiting there."""
    transaction = edit.transaction
    if inbox.is_empty(transaction):
        yield from changes
        return
    for batch in batches(changes, 100):
        waiting = inbox.by_id(transaction, (new.id for old, new in batch if new and not old))
        inbox.delete(transaction, waiting)
        for old, new in batch:
            if new and (text := waiting.get(new.id)):
                new = replace(new, metadata=new.metadata or text.metadata)
                edit.journal.record_inbox(new.id, [text.source, text.added_at, text.copied_from], None)
                transaction.erased += text.text != new.text
            yield Change(old, new)
