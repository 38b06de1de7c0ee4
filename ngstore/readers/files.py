"""Reads files, folders, archives, pipes and databases as cleaned documents."""

import io
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import cast

from ngstore.core.documents import Document, clean_id
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.readers.archives import open_archive
from ngstore.readers.columns import ColumnRules
from ngstore.readers.conversion import Converter
from ngstore.readers.decoding import UnsureEncodingError, check_encoding
from ngstore.readers.detection import Format, Formats
from ngstore.readers.folders import (
    Folder,
    Opener,
    Parts,
    Place,
    Tree,
    folder_tag,
    former_paths,
    is_trashed,
    places,
)
from ngstore.readers.locations import STDIN, Location, printable, unreadable_error
from ngstore.readers.options import LABELLED, TEXTS, Needs, ReadOptions
from ngstore.readers.partitions import Partition, table_parts, with_extra_columns
from ngstore.readers.plugin import InputFile
from ngstore.readers.report import ReadReport
from ngstore.readers.rows import BadFileError, BadRow, ColumnError, FirstRows, LeftOut, Preamble, Row, Rows
from ngstore.readers.streams import Expansion
from ngstore.readers.values import is_blank
from ngstore.results import ColumnMapping

_ABOUT_THE_DATA = re.compile(
    r"(?i)(?:read.?me|licen[cs]e|copying|citation)(?:\.(?:txt|md|rst|html|pdf|cff|bib))?$"
)


@dataclass(frozen=True)
class _File:
    """One file to be read, which may be inside a folder or an archive."""

    #: The path as the user would write it.
    path: str
    location: Location
    #: A file in a folder of categories has an id and a place, which come from its path.
    id: str | None = None
    place: Place | None = None
    #: The size limit of the archive that the file is in.
    within: Expansion | None = None
    former_ids: tuple[str, ...] = ()
    #: This is set for a part file of a partitioned table.
    partition: Partition | None = None

    @cached_property
    def name(self) -> str:
        """The file's name in messages."""
        return "stdin" if self.path == STDIN else printable(self.path)

    def at(self, where: str) -> str:
        """Describe a position in the file, such as "line 7", for messages."""
        return f"{self.name}, {where}" if where else self.name

    def member(self, tree: Tree, parts: Parts) -> "_File":
        """Return a file inside this one, which is the folder or the archive that `tree` lists."""
        return _File(os.path.join(self.path, *parts), self.location, within=tree.expansion)


class Reader:
    """An iterable over the documents in files, folders, archives, pipes and databases.

    By default, it yields only the documents that have both a text and a label. What it leaves out is recorded
    in `report`.
    """

    def __init__(
        self,
        paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
        options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
        needs: Needs = LABELLED,
        mapping: ColumnMapping = ColumnMapping(),  # noqa: B008
    ) -> None:
        self._formats = Formats()
        self._format = self._formats.named(options.input_format) if options.input_format else None
        if options.encoding is not None:
            check_encoding(options.encoding)
        self.options, self.needs = options, needs
        self._rules = ColumnRules(options, needs, mapping)
        several = [paths] if isinstance(paths, str | os.PathLike) else paths
        self._locations = [Location.of(os.fspath(path), options) for path in several]
        if (options.table or options.query) and not any(x.database for x in self._locations):
            template = "{option.table} and {option.query} are for a database: give its URL, or an SQLite file"
            raise InputError(Message(template), parameter="table")
        self.sources = [location.source for location in self._locations]
        #: For each source that has every row of one database table, the source name of that table.
        self.whole_tables = {
            x.source: x.database.table_name
            for x in self._locations
            if x.database and x.database.table_name and x.database.is_whole_table
        }
        self.has_pipe = any(location.is_pipe or location.path == STDIN for location in self._locations)
        #: A test of a row's id and text, by which it may be dropped before the rest of it is converted.
        self.is_unwanted: Callable[[str, str], bool] | None = None
        #: Whether someone may be waiting for each text's answer before sending the next line.
        self.live = (
            any(location.is_pipe for location in self._locations)
            and not needs.labels
            and (not self._format or self._format.traits.line_by_line)
        )
        self.report = ReadReport()

    def __iter__(self) -> Iterator[Document]:
        # Reset the report in place. A second pass must not count everything twice, and callers may hold it.
        vars(self.report).update(vars(ReadReport()))
        for location in self._locations:
            # An upload has a temporary path, so its suffix and its name in messages come from its source.
            file = _File(location.source if self.options.upload_name else location.path, location)
            if location.database:
                yield from self._read_database(replace(file, path=location.source))
            elif location.path == STDIN:
                stdin = cast(io.BufferedIOBase, sys.stdin.buffer)
                yield from self._read_file(file, lambda: nullcontext(stdin))  # noqa: B023 (used at once)
            elif os.path.isdir(location.path):
                yield from self._read_tree(file, Folder(Path(location.path)), ())
            else:
                yield from self._read_file(file, partial(open, location.path, "rb"))  # type: ignore[arg-type]

    def _read_database(self, file: _File) -> Iterator[Document]:
        """Yield the documents of a database table or query."""
        assert file.location.database
        self.report.formats.add("database")
        with self._handling_errors(file), file.location.database.read() as (names, rows):
            self._rules.require(self._rules.with_paths(names))  # Check the columns even if there is no row.
            yield from self._convert_rows(file, rows, Converter(self._rules, self._rules, self.report))

    def _read_tree(self, container: _File, tree: Tree, top: Parts) -> Iterator[Document]:
        """Yield the documents below `top` in a folder or an archive.

        That is either a partitioned table, or a folder with a subfolder for each category.
        """
        for error in tree.errors:
            self._skip_or_raise(str(error.filename), unreadable_error(error))
        root = os.path.join(container.path, *top)
        found = places(tree, top)
        tag = folder_tag(Path(container.location.source))
        if table := table_parts(_data_files(found), top, self._may_be_part):
            for parts, opener in tree.openers(table):
                part = replace(container.member(tree, parts), partition=table[parts])
                yield from self._read_file(part, opener)
            return
        if self.options.label_from_name:
            found = {parts: self._labelled_by_name(place) for parts, place in found.items()}
        wanted = {parts: place for parts, place in found.items() if not self._lacks_label(place)}
        self.report.unlabelled += len(found) - len(wanted)
        self.report.unread_ids.update("/".join([tag, *found[x].path]) for x in found if x not in wanted)
        if found and not wanted:
            raise InputError(self._why_unlabelled(container.path, found), parameter="input_format").at(root)
        for parts, opener in tree.openers(wanted):
            place = wanted[parts]
            if place.label and len(place.path) > 1:
                self.report.folders.add(place.label)
            if place.label and len(place.path) > 2:
                self.report.nested_folders.setdefault(place.label, os.path.join(root, place.path[0]))
            old_paths = former_paths(parts[len(top) :]) if place.in_maildir else ()
            name, *former = ("/".join([tag, *path]) for path in (place.path, *old_paths))
            file = replace(container.member(tree, parts), id=name, place=place, former_ids=tuple(former))
            yield from self._read_file(file, opener)

    def _labelled_by_name(self, place: Place) -> Place:
        """Return a place with the label that `label_from_name` finds in its file's name, if any."""
        match = re.search(self.options.label_from_name or "", place.path[-1])
        return place._replace(label=match[1] if match else None)

    def _why_unlabelled(self, folder: str, files: Collection[Parts]) -> str:
        """Explain why no file of a folder has a label, and say how to give them one."""
        if self.options.label_from_name:
            template = "{option.label_from_name} matches no file's name, such as {name!r}"
            return Message(template, name=min(files)[-1])
        stems = {PurePath(*parts).with_suffix("") for parts in files if parts[-1].endswith((".tsv", ".key"))}
        if any(PurePath(*parts).with_suffix("") in stems for parts in files if parts[-1].endswith(".txt")):
            return (
                "each text has its labels in a file of the same name beside it, as in an Annif corpus. "
                "ngstore does not read that layout: convert it to JSON Lines, with the keys id, text and "
                "labels for each pair"
            )
        return Message(
            "no file is in a category's subfolder. Make a subfolder for each category; or take the labels "
            "from the files' names, with {option.label_from_name} '^(.*?)_' for a name such as "
            "Label_Title.txt. If the files hold labelled rows, name one, as in {example}, or give "
            "{option.input_format} to read them all",
            example=os.path.join(folder, *min(files)),
        )

    def _lacks_label(self, place: Place) -> bool:
        """Return whether a file could get a required label only from a category's folder, and is in none."""
        if place.label or not self.needs.labels or self.needs.unfiled_files or self.options.unlabelled_as:
            return False
        known = self._format or self._formats.by_suffix(place.path[-1])
        if not known or not (self._format or known.traits.in_folders):
            return True
        return known.traits.one_document and not self.options.label_column

    def _read_archive(self, container: _File, tree: Tree) -> Iterator[Document]:
        """Yield an archive's documents, reading it as the file or the folder that it would unpack to."""
        top = container.location.member
        if top and top not in tree.folders and top not in tree.files:
            raise ColumnError(f"it holds no {'/'.join(top)}")
        data = [top] if top in tree.files else _data_files(places(tree, top))
        if len(data) == 1 and (len(data[0]) <= len(top) + 1 or self._is_table(data[0][-1])):
            for parts, opener in tree.openers(data):
                yield from self._read_file(container.member(tree, parts), opener)
            return
        if not top and len({parts[0] for parts in data}) == 1:
            # A single top-level folder may be a wrapper around the data, or the only category.
            wraps = any(len(parts) > 2 or self._is_table(parts[-1]) for parts in data)
            top = data[0][:1] if wraps else ()
        yield from self._read_tree(container, tree, top)

    def _may_be_part(self, name: str) -> bool:
        """Return whether a file with this name could be a part of a partitioned table."""
        return not self._format.traits.one_document if self._format else self._is_table(name)

    def _is_table(self, name: str) -> bool:
        """Return whether a file's suffix is that of a table format, such as CSV or Parquet."""
        known = self._formats.by_suffix(name)
        return bool(known and not known.traits.in_folders)

    def _read_file(self, file: _File, opener: Opener) -> Iterator[Document]:
        """Open one file, detect its format, and yield its documents. It may turn out to be an archive."""
        piped = file.location.is_pipe and not file.within
        # Where the folder gives the label, the file needs no column for it.
        needs_no_column = self.options.label_from_name or (
            file.place and (file.place.label or self.needs.unfiled_files)
        )
        required = replace(self._rules, needs=TEXTS) if needs_no_column else self._rules
        if file.partition:
            required = replace(required, path_columns=tuple(file.partition.columns))
        with self._handling_errors(file), opener() as stream:
            name = None if piped or file.path == STDIN else file.path
            content = InputFile(stream, name, required, live=self.live and piped, within=file.within)
            if not content.start and file.partition:  # Spark writes a part file even if it has no rows.
                return
            if not content.start and self.needs.labels and not file.place:
                raise ColumnError("it is empty, without even a header. Did what should write it fail?")
            if not file.place and not file.within:
                if archive := open_archive(content):
                    yield from self._read_archive(file, archive)
                    return
                if file.location.member:
                    raise ColumnError(f"it is no archive, so it holds no {'/'.join(file.location.member)}")
            if self.options.label_from_name and not file.place:
                place = Place((os.path.basename(file.path),), None)
                file = replace(file, place=self._labelled_by_name(place))
            try:
                yield from self._read_content(file, content, self._format or self._format_of(file, content))
            finally:
                if content.encoding:
                    self.report.encodings[file.name] = content.encoding

    def _format_of(self, file: _File, content: InputFile) -> Format:
        """Detect a file's format. In a folder of categories, only its name and position decide."""
        if not file.place:
            return self._formats.detect(content)
        found = self._formats.named("mail") if file.place.in_maildir else self._formats.in_folder(file.path)
        if (table := self._formats.by_suffix(file.path)) and not table.traits.in_folders:
            self.report.tables_in_folders.setdefault(table.name, file.name)
        return found

    def _read_content(self, file: _File, content: InputFile, found: Format) -> Iterator[Document]:
        """Run a format's reader on an open file, and yield the documents for its rows."""
        self.report.formats.add(found.name)
        if found.name == "mbox" and file.id:  # ngstore 0.1.0 stored a whole mailbox as one document.
            file = replace(file, former_ids=(file.id,))
        rules, required, label = self._rules, content.rules, file.place and file.place.label
        if (columns := found.traits.columns) is not None:
            if self.needs.id and not label:
                raise ColumnError("this needs a table with an id column and a label column")
            if self.needs.labels and "labels" not in columns and not file.place:
                raise ColumnError(
                    f"{found.name} files have no labels; put them in a folder for each category"
                )
            # The format's columns are fixed, so the options that name columns do not apply.
            own_options = ReadOptions(
                unlabelled_as=self.options.unlabelled_as, label_names=self.options.label_names
            )
            own_mapping = ColumnMapping(label_names=rules.mapping.label_names)
            rules = ColumnRules(own_options, replace(self.needs, preview=False), own_mapping)
            required = replace(rules, needs=TEXTS)
        converter = Converter(rules, required, self.report if columns is None else ReadReport(), label)
        rows = with_extra_columns(found.rows(content), file.partition, content.rules)
        if found.name == "mail" and is_trashed(file.path):
            rows = iter([LeftOut("marked as deleted")])
        yield from self._convert_rows(file, rows, converter, one_document=found.traits.one_document)

    def _convert_rows(
        self, file: _File, rows: Rows, converter: Converter, *, one_document: bool = False
    ) -> Iterator[Document]:
        """Convert rows to documents, and yield those that the caller needs. Report the other rows."""
        # Unlabelled rows that a query selects belong to their table, so a sync of that table can erase them.
        database = file.location.database
        source = (database.table_name if database and not self.needs.labels else None) or file.location.source
        for row in rows:
            if isinstance(row, Preamble):
                self.report.outside_rows = True
                if isinstance(row, FirstRows):
                    self.report.first_rows.append(row)
            elif isinstance(row, LeftOut):
                self.report.left_out[row.reason] += 1
            elif isinstance(row, BadRow):
                self._skip_or_raise(file.at(row.at), InputError(row.cause))
            # In labelled data, a blank row is ignored. An empty file is still a document.
            elif not (self.needs.labels and row.at and all(map(is_blank, row.values.values()))):
                try:
                    known = converter.id_and_text(row.values) if self.is_unwanted else None
                    if known and self.is_unwanted and self.is_unwanted(*known):
                        continue
                    document = converter.convert(row.values, source, file.at(row.at))
                    document = _with_former_names(file, row, document)
                    if one_document and not document.id and (file.id or not self.options.upload_name):
                        document = _with_id_from_path(file, document)
                    if self.report.admits(document, self.needs):
                        yield document
                except ColumnError as error:
                    raise error.found_at(row.at) from None
                except InputError as error:
                    self._skip_or_raise(file.at(row.at), error)
        converter.finish(file.name)

    @contextmanager
    def _handling_errors(self, file: _File) -> Iterator[None]:
        """Add the file's name to any error in reading it, and skip the rest of it if `skip_bad` allows."""
        try:
            yield
        except BadFileError as error:
            # Skipping a whole input because of its encoding would lose every row.
            if isinstance(error, ColumnError) or (isinstance(error, UnsureEncodingError) and not file.place):
                fatal = InputError(error.message, code=error.code, parameter=error.parameter)
                raise fatal.at(file.at(error.where)) from None
            message = error.message
            if error.where and self.options.skip_bad:
                message = Message("{cause} (and the rest of the file is skipped)", cause=message)
            self._skip_or_raise(file.at(error.where), InputError(message, parameter=error.parameter))
        except OSError as error:
            self._skip_or_raise(file.name, unreadable_error(error))

    def _skip_or_raise(self, place: str, error: InputError) -> None:
        """Record an error in the report if `skip_bad` is set, and otherwise raise it."""
        error = error.at(printable(place))
        if not self.options.skip_bad:
            raise error from None
        self.report.skipped.append(printable(error.message))


def _data_files(files: Collection[Parts]) -> list[Parts]:
    """Return the files that are not a data set's README, licence or citation."""
    return [parts for parts in files if not _ABOUT_THE_DATA.match(parts[-1])]


def _with_former_names(file: _File, row: Row, document: Document) -> Document:
    """Add the ids and the label that earlier releases gave to a document, so that a store recognises it."""
    if former_ids := row.former_ids + file.former_ids:
        document = replace(document, former_ids=document.former_ids + former_ids)
    for folder in (file.place, file.partition):
        if folder and folder.former_label and document.labels == (folder.label,):
            document = replace(document, former_labels=(folder.former_label,))
    return document


def _with_id_from_path(file: _File, document: Document) -> Document:
    """Give the document of a one-document file an id that is made from the file's path."""
    if file.id:
        return replace(document, id=clean_id(file.id), path=clean_id(file.id))
    return document if file.path == STDIN else replace(document, id=clean_id(file.path))
