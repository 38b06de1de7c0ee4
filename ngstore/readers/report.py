"""Records what was left out or noticed while an input was read, and words it for the user."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from ngstore.core.documents import Document
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.readers.options import Needs
from ngstore.readers.rows import FirstRows
from ngstore.readers.values import is_blank


@dataclass
class ReadReport:
    """What was left out or noticed while one input was read."""

    #: The numbers of rows that were left out because they have no label, and because they have no text.
    unlabelled: int = 0
    empty: int = 0
    #: The number of rows that the file marks as invalid, for each `LeftOut.reason`.
    left_out: Counter[str] = field(default_factory=Counter)
    #: An error message for each row or file that `skip_bad` skipped.
    skipped: list[str] = field(default_factory=list)
    #: The encoding of each file that is not in UTF-8 or ASCII.
    encodings: dict[str, str] = field(default_factory=dict)
    label_columns: set[str] = field(default_factory=set)
    #: The columns of the first row.
    columns: tuple[str, ...] = ()
    #: With `keep_all`, the role of every column, in the input's order. See `ColumnMapping.table`.
    table: dict[str, str] = field(default_factory=dict)
    #: Whether the input has a download's version column, or is kept whole and has its answer columns.
    is_download: bool = False
    #: For a preview, the top of each sheet.
    first_rows: list[FirstRows] = field(default_factory=list)
    #: The labels found in each label column, if there are several such columns that hold names.
    labels_by_column: dict[str, set[str]] = field(default_factory=dict)
    #: The number of rows that state that no label applies, as with [] or a 0 for each label.
    without_any_label: int = 0
    #: The number of annotations that disagreed with the majority for their text.
    outvoted: int = 0
    #: The text columns that look like HTML, but were read as plain text.
    html_columns: list[str] = field(default_factory=list)
    #: The ids of the rows that were left out and have no text.
    emptied_ids: list[str] = field(default_factory=list)
    #: The ids of a folder's files that were not opened, since they are in no category.
    unread_ids: set[str] = field(default_factory=set)
    formats: set[str] = field(default_factory=set)
    #: Whether a file holds anything besides its rows, such as a title.
    outside_rows: bool = False
    #: Whether any row had columns that the options could name.
    has_columns: bool = False
    #: For each table format, one file in a folder of categories that has its suffix but was read as one text.
    tables_in_folders: dict[str, str] = field(default_factory=dict)
    #: The labels that came from the names of folders.
    folders: set[str] = field(default_factory=set)
    #: The paths of the categories' folders that have subfolders, by label.
    nested_folders: dict[str, str] = field(default_factory=dict)

    def admits(self, document: Document, needs: Needs) -> bool:
        """Return whether a document has the text and labels that the caller needs.

        Count it if it does not.
        """
        if document.exported is not None:
            return True
        if not needs.empty_rows and document.id and is_blank(document.text):
            self.emptied_ids.append(document.id)
        if not document.labels and not needs.unlabelled_rows:
            self.unlabelled += 1
            return False
        if not needs.empty_rows and is_blank(document.text):
            self.empty += 1
            return False
        if needs.id and needs.labels and document.id is None:
            raise InputError("the row has a label but no id")
        return True

    def remarks(self) -> Iterator[str]:
        """Yield a sentence for each thing that the user should know about how the input was read."""
        yield from about_encodings(self.encodings)
        yield from (Message("Skipped {message}", message=message) for message in self.skipped)
        for name, file in self.tables_in_folders.items():
            cure = Message("For the rows of such files, give {option.input_format} {name}.", name=name)
            yield Message("Read {file} as one text. {cure}", file=file, cure=cure)
        yield from about_left_out(self.left_out)
        yield from about_html(self.html_columns)
        if self.unlabelled:
            yield f"Left out {self.unlabelled:,} rows that have no label."


def about_html(columns: Iterable[str]) -> Iterator[str]:
    """Yield a sentence for each column that looks like HTML but was read as plain text."""
    cure = Message("To read its visible text, name it with {option.html_columns}.")
    return (Message("The column {name!r} looks like HTML. {cure}", name=name, cure=cure) for name in columns)


def about_left_out(left_out: Mapping[str, int]) -> Iterator[str]:
    """Yield a sentence for each reason why rows were left out, given the number of rows for each."""
    for reason, count in left_out.items():
        rows = "1 row that is" if count == 1 else f"{count:,} rows that are"
        yield f"Left out {rows} {reason}."


def about_encodings(encodings: Mapping[str, str]) -> Iterator[str]:
    """Yield one sentence that sums up the encodings of these files, or nothing if there are none."""
    files: dict[str, list[str]] = {}
    for file, encoding in encodings.items():
        files.setdefault(encoding, []).append(file)
    parts = []
    for encoding, names in files.items():
        subject = names[0] if len(names) == 1 else f"{len(names):,} files"
        parts.append(f"{subject} as {encoding}")
    if parts:
        yield f"Read {', '.join(parts)}."
