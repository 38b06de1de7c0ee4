"""What was left out or noticed while reading."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from ngstore.core.documents import Document
from ngstore.errors import InputError
from ngstore.readers.options import Needs
from ngstore.readers.values import is_blank


@dataclass
class ReadReport:
    unlabelled: int = 0
    empty: int = 0
    #: By `LeftOut.reason`.
    left_out: Counter[str] = field(default_factory=Counter)
    skipped: list[str] = field(default_factory=list)
    #: By file; only encodings other than UTF-8 and ASCII.
    encodings: dict[str, str] = field(default_factory=dict)
    label_columns: set[str] = field(default_factory=set)
    #: The columns of the first row.
    columns: tuple[str, ...] = ()
    #: If several label columns hold names, the names in each.
    labels_by_column: dict[str, set[str]] = field(default_factory=dict)
    #: The rows that say that no label applies, as with [] or a 0 for each label.
    without_any_label: int = 0
    #: The annotations that lost to the majority for their text.
    outvoted: int = 0
    #: The text columns that look like HTML, and were not read as that.
    html_columns: list[str] = field(default_factory=list)
    #: Of the rows that were left out, the ids of those that have no text.
    emptied_ids: list[str] = field(default_factory=list)
    #: The ids of a folder's files that were not opened, since they are in no category.
    unread_ids: set[str] = field(default_factory=set)
    formats: set[str] = field(default_factory=set)
    #: Whether a file holds anything besides its rows, such as a title.
    outside_rows: bool = False
    #: Whether any row had columns that the options could name.
    has_columns: bool = False
    #: By format, a file in a folder that has a table's suffix and was read as one text.
    tables_in_folders: dict[str, str] = field(default_factory=dict)
    #: The labels that came from the names of folders.
    folders: set[str] = field(default_factory=set)
    #: The paths of the categories' folders that have subfolders, by label.
    nested_folders: dict[str, str] = field(default_factory=dict)

    def admits(self, document: Document, needs: Needs) -> bool:
        """Whether a row has what is needed. One that has not is counted."""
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
        yield from about_encodings(self.encodings)
        yield from (f"Skipped {message}" for message in self.skipped)
        for name, file in self.tables_in_folders.items():
            yield f"Read {file} as one text. For the rows of such files, give `input_format` {name}."
        yield from about_left_out(self.left_out)
        yield from about_html(self.html_columns)
        if self.unlabelled:
            yield f"Left out {self.unlabelled:,} rows that have no label."


def about_html(columns: Iterable[str]) -> Iterator[str]:
    for name in columns:
        yield f"The column {name!r} looks like HTML. To read its visible text, name it with `html_columns`."


def about_left_out(left_out: Mapping[str, int]) -> Iterator[str]:
    for reason, rows in left_out.items():
        yield (
            f"Left out 1 row that is {reason}." if rows == 1 else f"Left out {rows:,} rows that are {reason}."
        )


def about_encodings(encodings: Mapping[str, str]) -> Iterator[str]:
    """At most one line, however many files there are."""
    files: dict[str, list[str]] = {}
    for file, encoding in encodings.items():
        files.setdefault(encoding, []).append(file)
    parts = [f"{own[0] if len(own) == 1 else f'{len(own):,} files'} as {name}" for name, own in files.items()]
    if parts:
        yield f"Read {', '.join(parts)}."
