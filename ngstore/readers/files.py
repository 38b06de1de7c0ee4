"""Files, folders and pipes in; cleaned documents out."""

import io
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import cast

from ngstore.documents import Document, clean_id, clean_labels
from ngstore.errors import InputError
from ngstore.readers.columns import ColumnRules
from ngstore.readers.conversion import Converter
from ngstore.readers.decoding import check_encoding
from ngstore.readers.folders import files_below, folder_tag
from ngstore.readers.formats.detection import FORMATS, format_of_name, open_rows
from ngstore.readers.options import LABELLED, TEXTS, Needs, ReadOptions
from ngstore.readers.rows import BadFileError, BadRow, ColumnError, Preamble
from ngstore.readers.streams import byte_chunks
from ngstore.readers.values import is_blank

STDIN = "-"


@dataclass
class ReadReport:
    """What was left out or noticed while reading."""

    unlabelled: int = 0
    empty: int = 0
    skipped: list[str] = field(default_factory=list)
    #: By file; only encodings other than UTF-8 and ASCII.
    encodings: dict[str, str] = field(default_factory=dict)
    label_columns: set[str] = field(default_factory=set)
    #: Of the rows that were left out, the ids of those that have no text.
    emptied_ids: list[str] = field(default_factory=list)
    formats: set[str] = field(default_factory=set)
    #: Whether a file holds anything besides its rows, such as a title.
    outside_rows: bool = False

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
    """Streams the documents of several inputs. By default, only those with a text and a label."""

    def __init__(
        self,
        paths: Sequence[str | os.PathLike[str]],
        options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
        needs: Needs = LABELLED,
    ) -> None:
        if options.input_format not in (None, *FORMATS):
            message = (
                f"`input_format` {options.input_format!r} is not known; choose from {', '.join(FORMATS)}"
            )
            raise InputError(message, parameter="input_format")
        if options.encoding is not None:
            check_encoding(options.encoding)
        self.options = options
        self.needs = needs
        self._paths = [os.fspath(path) for path in paths]
        self._pipes = {path for path in self._paths if _is_pipe(path)}
        self.sources = [
            "stdin" if path == STDIN else _printable(os.path.realpath(path)) for path in self._paths
        ]
        #: Whether someone may be waiting for each text's answer before sending the next line.
        self.live = (
            bool(self._pipes) and not needs.labels and FORMATS[options.input_format or "lines"].line_by_line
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
                self._bad(str(path.filename), _unreadable(path))
                continue
            parts = path.relative_to(root).parts
            label = parts[0] if len(parts) > 1 else None
            is_xml = format_of_name(path.name) == "xml"
            input_format = self.options.input_format or ("xml" if is_xml else "text")
            if label is None and input_format == "text" and self.needs.labels:
                self.report.unlabelled += 1
                loose += 1
                continue
            read += 1
            name = os.path.join(root, *parts)
            yield from self._file(_File(name, source, input_format, "/".join([tag, *parts]), label))
        if loose and not read:
            raise InputError(
                f"{root}: no file is in a category's subfolder. Make a subfolder for each category; "
                "or, if the files hold labelled rows, name them one by one or give `input_format`",
                parameter="input_format",
            )

    def _file(self, file: _File) -> Iterator[Document]:
        try:
            with _open(file.path) as stream:
                yield from self._documents(file, stream)
        except ColumnError as error:
            raise error.at(file.place(error.where)) from None
        except BadFileError as error:
            rest = " (and the rest of the file is skipped)" if error.where and self.options.skip_bad else ""
            self._bad(file.place(error.where), InputError(f"{error}{rest}", parameter=error.parameter))
        except OSError as error:
            self._bad(file.name, _unreadable(error))

    def _documents(self, file: _File, stream: io.BufferedIOBase) -> Iterator[Document]:
        def note_encoding(encoding: str) -> None:
            self.report.encodings[file.name] = encoding

        needs, piped = self.needs, file.path in self._pipes
        chunks = byte_chunks(stream, live=self.live and piped)
        if not (first := next(chunks, b"")) and needs.labels and not file.folder_id:
            raise ColumnError("it is empty, without even a header. Did what should write it fail?")
        # Where the folder gives the label, the file needs no column for it.
        required = ColumnRules(self.options, TEXTS if file.folder_label else needs)
        name = None if file.path == STDIN or piped else file.path
        input_format, rows = open_rows(
            chain([first], chunks), name, file.input_format, required, note_encoding, live=self.live and piped
        )
        self.report.formats.add(input_format)
        has_columns, options = FORMATS[input_format].has_columns, self.options
        if not has_columns:
            if needs.id and not file.folder_label:
                raise ColumnError("this needs a table with an id column and a label column")
            if needs.labels and input_format != "fasttext" and file.folder_id is None:
                raise ColumnError("plain text has no labels; put the files in a folder for each category")
            options = ReadOptions(label_separator=options.label_separator)
            required = ColumnRules(options, TEXTS)
        converter = Converter(ColumnRules(options, needs), required)
        for row in rows:
            if isinstance(row, Preamble):
                self.report.outside_rows = True
            elif isinstance(row, BadRow):
                self._bad(file.place(row.at), InputError(row.cause))
            # Among labelled rows a blank one is no row, though an empty file is still a document.
            elif not (needs.labels and row.at and all(map(is_blank, row.values.values()))):
                try:
                    document = converter.convert(row.values, file.source, file.place(row.at))
                    document = self._placed(document, file, whole_file=input_format == "text")
                    if self.report.admits(document, needs):
                        yield document
                except ColumnError as error:
                    raise error.found_at(row.at) from None
                except InputError as error:
                    self._bad(file.place(row.at), error)
        converter.finish()
        self.report.label_columns |= converter.label_columns if has_columns else set()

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

    def _bad(self, place: str, error: InputError) -> None:
        error = error.at(_printable(place))
        if not self.options.skip_bad:
            raise error from None
        self.report.skipped.append(_printable(str(error)))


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
        raise _unreadable(error).at(path) from None
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode)


def _open(path: str) -> AbstractContextManager[io.BufferedIOBase]:
    if path == STDIN:
        return nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))
    return open(path, "rb")


def _unreadable(error: OSError) -> InputError:
    return InputError(f"it cannot be read ({error.strerror or error})")
