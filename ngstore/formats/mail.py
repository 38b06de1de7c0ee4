"""Reads mail, either one message to a file or a whole mailbox."""

from itertools import tee

from ngstore.api import BadFileError, BadRow, InputFile, LeftOut, Message, Row, Rows, reader, reading
from ngstore.formats import mailboxes
from ngstore.formats.former_mail import FormerMailbox, former_text_ids
from ngstore.formats.mail_message import MessageReader

_TOO_LONG = f"the message is longer than the limit of {reading.MAX_ROW_LENGTH:,} bytes"
_NO_ENVELOPE = Message(
    'a mailbox must begin with a "From " line. For one message, give {option.input_format} mail'
)


@reader(suffixes=(".eml",), one_document=True)
def mail(file: InputFile) -> Rows:
    """Read one mail message, as its subject and its decoded body."""
    data = file.stream().read(reading.MAX_ROW_LENGTH + 1)
    row = BadRow(_TOO_LONG, "") if len(data) > reading.MAX_ROW_LENGTH else MessageReader(file).row(data, "")
    if isinstance(row, Row) and not file.has_stable_path:
        row = row._replace(former_ids=former_text_ids(data, row, file))
    yield row


@reader(suffixes=(".mbox", ".mbx"), opening=mailboxes.OPENING, in_folders=True)
def mbox(file: InputFile) -> Rows:
    """Read a mailbox, with a document for each message."""
    lines, copy = tee(mailboxes.lines_of(file))
    former = FormerMailbox(copy, file)
    del copy  # If `former` stops early, `tee` must not keep the remaining lines for it.
    messages, ids = MessageReader(file), mailboxes.MessageIds()
    for message in mailboxes.split(lines, mailboxes.is_envelope):
        at = f"line {message.lines.start}"
        if not message.lines.start:
            raise BadFileError(_NO_ENVELOPE)
        if len(message.data) > reading.MAX_ROW_LENGTH:
            raise BadFileError(_TOO_LONG, at)
        former_ids = former.ids_within(message.lines)
        if mailboxes.is_deleted(message):
            yield LeftOut("marked as deleted")
            continue
        row = messages.row(message.data, at)
        if isinstance(row, Row):
            name = ids.next_for(row)
            row = Row({"id": name, **row.values}, at, tuple(x for x in former_ids if x != name))
        yield row
