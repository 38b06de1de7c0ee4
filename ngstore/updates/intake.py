"""`inbox add`: an input is staged, and its texts go into the inbox."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from ngstore.documents import Document
from ngstore.errors import InputError
from ngstore.metadata import canonical_json
from ngstore.readers.inputs import Input
from ngstore.results import InboxUpdate
from ngstore.storage.backends.base import now
from ngstore.storage.backends.location import empty_store
from ngstore.storage.tables import inbox
from ngstore.storage.tables.inbox import InboxText
from ngstore.updates import guards
from ngstore.updates.apply import apply
from ngstore.updates.edit import Edit, Editor
from ngstore.updates.inbox import erase, receive, unlabelled
from ngstore.updates.remapping import Remapping
from ngstore.updates.staging import Staging


def add(editor: Editor, given: Input, source: str | None) -> InboxUpdate:
    with closing(Staging()) as staging:
        # Labels mean nothing here, and neither does what an export says about them.
        staging.fill((replace(document, labels=(), exported=None) for document in given), source)
        if not staging.size and not editor.database.exists():
            raise InputError("the input has no text, so no store was made")
        given.note_left_out()
        if editor.dry_run and not editor.database.exists():
            editor = replace(editor, database=empty_store())
        return replace(editor, create=True).run(_add, given, staging, source)


def _add(edit: Edit, given: Input, staging: Staging, source: str | None) -> InboxUpdate:
    remapping = Remapping.of(edit.transaction, given)
    redacted = sorted(inbox.by_id(edit.transaction, given.report.emptied_ids))
    edit.ask(guards.of_inbox_redaction(redacted))
    erase(edit, redacted)
    tally = receive(edit.transaction, map(unlabelled, staging.documents()), dry_run=edit.dry_run)
    if not edit.dry_run:
        remapping.save(edit)
        apply(edit, "inbox add", [], source=source or given.source)  # a revision only if it replaced a text
    return InboxUpdate(
        inbox.size(edit.transaction), **tally, empty=given.report.empty, mapping_changes=remapping.changes
    )


def keep(editor: Editor, unanswered: Sequence[Document]) -> None:
    """For `classify`, where two rows may have one id. The later one stays."""
    texts = [
        InboxText(x.id or "", x.text, x.source, canonical_json(x.metadata) if x.metadata else None, now())
        for x in unanswered
    ]

    def change(edit: Edit) -> None:
        receive(edit.transaction, texts)
        apply(edit, "classify", [])

    editor.run(change)
