"""Files, folders and pipes in; cleaned documents out."""

import io
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import cast

from ngstore.documents import Document, clean_id, clean_labels
from ngstore.errors import InputError
from ngstore.readers.columns import ColumnRules, Layout, normalised
from ngstore.readers.conversion import to_document
from ngstore.readers.decoding import check_encoding
from ngstore.readers.folders import files_below, folder_tag
from ngstore.readers.formats.detection import WITHOUT_COLUMNS, format_of_name, open_rows
from ngstore.readers.options import INPUT_FORMATS, Purpose, ReadOptions
from ngstore.readers.rows import BadFileError, BadRow, ColumnError, Preamble, Rows
from ngstore.readers.streams import byte_chunks
from ngstore.readers.values import is_blank

STDIN = "-"
_NOT_LINE_BY_LINE = ("json", "excel", "xml", "text")
_MAX_NAMES_KEPT = 1000


@dataclass
class ReadReport:
    """What was left out or noticed while reading."""

    unlabelled: int = 0
    empty: int = 0
    skipped: list[str] = field(default_factory=list)
    #: By file; only encodings other than UTF-8 and ASCII.
    encodings: dict[str, str] = field(default_factory=dict)
    label_columns: set[str] = field(default_factory=set)
    formats: set[str] = field(default_factory=set)
    #: Whether a file holds anything besides its rows, such as a title.
    outside_rows: bool = False

    def admits(self, document: Document, purpose: Purpose) -> bool:
        """Whether a row has what it needs. One that has not is counted."""
        if document.carried is not None or purpose in ("classify", "predictions"):
            return True
        if not document.labels:
            self.unlabelled += 1
            return False
        if purpose == "train" and is_blank(document.text):
            self.empty += 1
            return False
        if purpose == "relabel" and document.id is None:
            raise InputError("the row has a label but no id")
        return True


@dataclass(frozen=True)
class _File:
    path: str
    source: str
    input_format: str | None
    #: For a file in a folder: its id, and its category's folder.
    folder_id: str | None = None
    folder_label: str | None = None

    @property
    def name(self) -> str:
        return "stdin" if self.path == STDIN else _printable(self.path)

    def place(self, at: str) -> str:
        return f"{self.name}, {at}" if at else self.name


class Reader:
    """Streams the documents of several inputs. The `purpose` says what a row needs in order to count."""

    def __init__(
        self,
        paths: Sequence[str | os.PathLike[str]],
        options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
        purpose: Purpose = "train",
    ) -> None:
        if options.input_format not in (None, *INPUT_FORMATS):
            known = ", ".join(INPUT_FORMATS)
            raise InputError(f"--input-format {options.input_format!r} is not known; choose from {known}")
        if options.encoding is not None:
            check_encoding(options.encoding)
        self.options = options
        self.purpose = purpose
        self._paths = [os.fspath(path) for path in paths]
        self._pipes = {path for path in self._paths if _is_pipe(path)}
        self.sources = [
            "stdin" if path == STDIN else _printable(os.path.realpath(path)) for path in self._paths
        ]
        #: Whether someone may be waiting for each answer before sending the next line.
        self.live = (
            purpose == "classify" and bool(self._pipes) and options.input_format not in _NOT_LINE_BY_LINE
        )
        self.report = ReadReport()

    def __iter__(self) -> Iterator[Document]:
        # A second pass must not count everything twice. Callers may hold the report, so it is kept.
        vars(self.report).update(vars(ReadReport()))
        for path, source in zip(self._paths, self.sources, strict=True):
            if path != STDIN and os.path.isdir(path):
                yield from self._folder(Path(path), source)
            else:
                yield from self._file(_File(path, source, self.options.input_format))

    def _folder(self, root: Path, source: str) -> Iterator[Document]:
        tag = folder_tag(Path(source))
        read = loose = 0
        for path in files_below(root):
            if isinstance(path, OSError):
                self._bad(str(path.filename), _os_cause(path))
                continue
            parts = path.relative_to(root).parts
            label = parts[0] if len(parts) > 1 else None
            is_xml = format_of_name(path.name) == "xml"
            input_format = self.options.input_format or ("xml" if is_xml else "text")
            if label is None and input_format == "text" and self.purpose != "classify":
                self.report.unlabelled += 1
                loose += 1
                continue
            read += 1
            name = os.path.join(root, *parts)
            yield from self._file(_File(name, source, input_format, "/".join([tag, *parts]), label))
        if loose and not read:
            raise InputError(
                f"{root}: no file is in a category's subfolder. Make a subfolder for each category; "
                "or, if the files hold labelled rows, name them one by one or give --input-format"
            )

    def _file(self, file: _File) -> Iterator[Document]:
        def note_encoding(encoding: str) -> None:
            self.report.encodings[file.name] = encoding

        rules = ColumnRules(self.options, self.purpose)
        # Where the folder gives the label, the file needs no label column, just as for `classify`.
        needs = replace(rules, purpose="classify") if file.folder_label else rules
        piped = file.path in self._pipes
        name = None if file.path == STDIN or piped else file.path
        try:
            with _open(file.path) as stream:
                chunks = byte_chunks(stream)
                first = next(chunks, b"")
                if not first and self.purpose != "classify" and not file.folder_id:
                    raise ColumnError("it is empty, without even a header. Did what should write it fail?")
                input_format, rows = open_rows(
                    chain([first], chunks), name, file.input_format, needs, note_encoding, self.live and piped
                )
                self.report.formats.add(input_format)
                if input_format in WITHOUT_COLUMNS:
                    self._check_columnless(file, input_format)
                    options = ReadOptions(label_separator=self.options.label_separator)
                    rules, needs = ColumnRules(options, self.purpose), ColumnRules(options, "classify")
                yield from self._documents(file, input_format, rows, rules, needs)
        except ColumnError as error:
            raise InputError(f"{file.place(error.at)}: {error}") from None
        except BadFileError as error:
            rest = " (and the rest of the file is skipped)" if error.at and self.options.skip_bad else ""
            self._bad(file.place(error.at), f"{error}{rest}")
        except OSError as error:
            self._bad(file.name, _os_cause(error))

    def _check_columnless(self, file: _File, input_format: str) -> None:
        if self.purpose == "relabel" and not file.folder_label:
            raise ColumnError("relabelling needs a table with an id column and a label column")
        if self.purpose != "classify" and input_format != "fasttext" and file.folder_id is None:
            raise ColumnError("plain text has no labels; put the files in a folder for each category")

    def _documents(
        self, file: _File, input_format: str, rows: Rows, rules: ColumnRules, needs: ColumnRules
    ) -> Iterator[Document]:
        names_seen: dict[str, None] = {}

        @lru_cache(maxsize=256)
        def layout_of(names: tuple[str, ...]) -> Layout:
            if len(names_seen) < _MAX_NAMES_KEPT:
                names_seen.update(dict.fromkeys(names))
            layout = rules.layout(names)
            # An answer cannot be taken back, so a missing text column is not left to the end of the file.
            if self.purpose == "classify" and not layout.texts and len(names) > rules.parts_named(names):
                needs.require(list(names_seen))
            if layout.label and input_format not in WITHOUT_COLUMNS:
                self.report.label_columns.add(normalised(layout.label))
            return layout

        for row in rows:
            if isinstance(row, Preamble):
                self.report.outside_rows = True
                continue
            place = file.place(row.at)
            if isinstance(row, BadRow):
                self._bad(place, row.cause)
                continue
            # A blank row is no row, except to `classify`. An empty file is still a document.
            if self.purpose != "classify" and row.at and all(map(is_blank, row.values.values())):
                continue
            try:
                document = to_document(row.values, layout_of(tuple(row.values)), rules, file.source, place)
                document = self._placed(document, file, whole_file=input_format == "text")
                wanted = self.report.admits(document, self.purpose)
            except ColumnError as error:
                raise ColumnError(str(error), row.at) from None
            except InputError as error:
                self._bad(place, str(error))
                continue
            if wanted:
                yield document
        # JSON and XML rows may each leave a key out; only a key that no row has is a mistake.
        if names_seen:
            needs.require(list(names_seen))

    def _placed(self, document: Document, file: _File, whole_file: bool) -> Document:
        """Adds what the file's place says about a document."""
        if file.folder_label and not document.labels:
            document = replace(document, labels=clean_labels([file.folder_label]))
        if whole_file and file.folder_id:
            path = clean_id(file.folder_id)
            return replace(document, id=path, path=path)
        if whole_file and file.path != STDIN:
            return replace(document, id=clean_id(file.path))
        return document

    def _bad(self, place: str, cause: str) -> None:
        message = _printable(f"{place}: {cause}")
        if not self.options.skip_bad:
            raise InputError(message) from None
        self.report.skipped.append(message)


def _printable(name: str) -> str:
    """A file's name may hold bytes that are no text."""
    return name.encode(errors="backslashreplace").decode()


def _is_pipe(path: str) -> bool:
    """Also the check that the input is there."""
    if path == STDIN:
        if sys.stdin is None:
            raise InputError("stdin: it is closed")
        return sys.stdin.isatty() or not sys.stdin.buffer.seekable()
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file or folder") from None
    except OSError as error:
        raise InputError(f"{path}: {_os_cause(error)}") from None
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode)


def _open(path: str) -> AbstractContextManager[io.BufferedIOBase]:
    if path == STDIN:
        return nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))
    return open(path, "rb")


def _os_cause(error: OSError) -> str:
    return f"it cannot be read ({error.strerror or error})"
