"""Mail: one message to a file, or a mailbox of them."""

import io
from itertools import tee

from ngstore.readers.decoding import MAX_ROW_LENGTH
from ngstore.readers.folders import is_trashed
from ngstore.readers.formats import mailboxes
from ngstore.readers.formats.former_mail import FormerMailbox, former_text_ids
from ngstore.readers.formats.mail_message import MessageReader
from ngstore.readers.plugin import InputFile, reader
from ngstore.readers.rows import BadFileError, BadRow, LeftOut, Row, Rows
from ngstore.readers.streams import ChunkFile

_TOO_LONG = f"the message is longer than the limit of {MAX_ROW_LENGTH:,} bytes"
_DELETED = LeftOut("marked as deleted")


@reader(suffixes=(".eml",), one_document=True)
def mail(file: InputFile) -> Rows:
    """One message: its subject and its decoded body."""
    if file.name and is_trashed(file.name):
        yield _DELETED
        return
    data = io.BufferedReader(ChunkFile(file.chunks())).read(MAX_ROW_LENGTH + 1)
    row = BadRow(_TOO_LONG, "") if len(data) > MAX_ROW_LENGTH else MessageReader(file).row(data, "")
    if isinstance(row, Row) and (file.name is None or file.options.upload_name):
        row = row._replace(former_ids=former_text_ids(data, row, file))
    yield row


@reader(suffixes=(".mbox", ".mbx"), opening=mailboxes.OPENING, in_folders=True)
def mbox(file: InputFile) -> Rows:
    """A mailbox, with a document for each message."""
    lines, copy = tee(mailboxes.lines_of(file))
    former = FormerMailbox(copy, file)
    del copy  # once `former` has finished with it, `tee` must not keep the remaining lines
    messages, ids = MessageReader(file), mailboxes.MessageIds()
    for message in mailboxes.split(lines, mailboxes.is_envelope):
        at = f"line {message.lines.start}"
        if not message.lines.start:
            raise BadFileError(
                'a mailbox must begin with a "From " line. For one message, give `input_format` mail'
            )
        if len(message.data) > MAX_ROW_LENGTH:
            raise BadFileError(_TOO_LONG, at)
        former_ids = former.ids_within(message.lines)
        row = _DELETED if mailboxes.is_deleted(message) else messages.row(message.data, at)
        if isinstance(row, Row):
            name = ids.next_for(row)
            row = Row({"id": name, **row.values}, at, tuple(x for x in former_ids if x != name))
        yield row
