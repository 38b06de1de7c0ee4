"""Files, folders, archives, pipes and databases in; cleaned documents out."""

import io
import os
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import cast

from ngstore.core.documents import Document, clean_id
from ngstore.errors import InputError
from ngstore.readers.archives import archive_in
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
from ngstore.readers.locations import STDIN, Location, printable, unreadable
from ngstore.readers.options import LABELLED, TEXTS, Needs, ReadOptions
from ngstore.readers.partitions import Partition, table_parts, with_extra_columns
from ngstore.readers.plugin import InputFile
from ngstore.readers.report import ReadReport
from ngstore.readers.rows import BadFileError, BadRow, ColumnError, LeftOut, Preamble, Rows
from ngstore.readers.streams import Expansion
from ngstore.readers.values import is_blank
from ngstore.results import ColumnMapping

_ABOUT_THE_DATA = re.compile(
    r"(?i)(?:read.?me|licen[cs]e|copying|citation)(?:\.(?:txt|md|rst|html|pdf|cff|bib))?$"
)


@dataclass(frozen=True)
class _File:
    #: As the user would write it.
    path: str
    location: Location
    #: For a file among others: its id, and what its place says.
    id: str | None = None
    place: Place | None = None
    within: Expansion | None = None
    former_ids: tuple[str, ...] = ()
    #: For one part of a table that is a folder.
    partition: Partition | None = None

    @property
    def name(self) -> str:
        return "stdin" if self.path == STDIN else printable(self.path)

    def at(self, where: str) -> str:
        return f"{self.name}, {where}" if where else self.name


class Reader:
    """Streams the documents of several inputs. By default, only those with a text and a label."""

    def __init__(
        self,
        paths: Sequence[str | os.PathLike[str]],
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
        self._locations = [Location.of(os.fspath(path), options) for path in paths]
        if (options.table or options.query) and not any(x.database for x in self._locations):
            raise InputError(
                "`table` and `query` are for a database: give its URL, or an SQLite file", parameter="table"
            )
        self.sources = [location.source for location in self._locations]
        #: For each source that has every row of one database table, that table's name as a source.
        self.whole_tables = {
            x.source: x.database.table_name
            for x in self._locations
            if x.database and x.database.table_name and x.database.is_whole_table
        }
        #: Whether someone may be waiting for each text's answer before sending the next line.
        self.live = (
            any(location.is_pipe for location in self._locations)
            and not needs.labels
            and (not self._format or self._format.traits.line_by_line)
        )
        self.report = ReadReport()

    def __iter__(self) -> Iterator[Document]:
        # A second pass must not count everything twice. Callers may hold the report, so it is kept.
        vars(self.report).update(vars(ReadReport()))
        for location in self._locations:
            # An upload's path says nothing, so its source gives its suffix and its name in messages.
            file = _File(location.source if self.options.upload_name else location.path, location)
            if location.database:
                yield from self._database(replace(file, path=location.source))
            elif location.path == STDIN:
                yield from self._file(file, lambda: nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer)))
            elif os.path.isdir(location.path):
                yield from self._tree(file, Folder(Path(location.path)), ())
            else:
                yield from self._file(file, partial(open, location.path, "rb"))  # type: ignore[arg-type]

    def _database(self, file: _File) -> Iterator[Document]:
        assert file.location.database
        self.report.formats.add("database")
        with self._reporting(file):
            for names, rows in file.location.database.rows():
                self._rules.require(self._rules.with_paths(names))  # even if there is no row
                yield from self._converted(file, rows, Converter(self._rules, self._rules, self.report))

    def _tree(self, whole: _File, tree: Tree, top: Parts) -> Iterator[Document]:
        for error in tree.errors:
            self._bad(str(error.filename), unreadable(error))
        root, found, tag = (
            os.path.join(whole.path, *top),
            places(tree, top),
            folder_tag(Path(whole.location.source)),
        )
        data = [parts for parts in found if not _ABOUT_THE_DATA.match(parts[-1])]
        if table := table_parts(data, top, self._may_be_part):
            for parts, opener in tree.openers(table):
                path = os.path.join(whole.path, *parts)
                part = _File(path, whole.location, within=tree.expansion, partition=table[parts])
                yield from self._file(part, opener)
            return
        if self.options.label_from_name:
            found = {parts: self._labelled_by_name(place) for parts, place in found.items()}
        wanted = {parts: place for parts, place in found.items() if not self._lacks_label(place)}
        self.report.unlabelled += len(found) - len(wanted)
        self.report.unread_ids |= {
            "/".join([tag, *found[parts].path]) for parts in found.keys() - wanted.keys()
        }
        if found and not wanted:
            raise InputError(f"{root}: {self._why_unlabelled(whole.path, found)}", parameter="input_format")
        for parts, opener in tree.openers(wanted):
            place = wanted[parts]
            if place.label and len(place.path) > 1:
                self.report.folders.add(place.label)
            if place.label and len(place.path) > 2:
                self.report.nested_folders.setdefault(place.label, os.path.join(root, place.path[0]))
            path, name = os.path.join(whole.path, *parts), "/".join([tag, *place.path])
            former = (
                tuple("/".join([tag, *x]) for x in former_paths(parts[len(top) :]))
                if place.in_maildir
                else ()
            )
            yield from self._file(_File(path, whole.location, name, place, tree.expansion, former), opener)

    def _labelled_by_name(self, place: Place) -> Place:
        match = re.search(self.options.label_from_name or "", place.path[-1])
        return place._replace(label=match[1] if match else None)

    def _why_unlabelled(self, folder: str, files: Collection[Parts]) -> str:
        """Explain why no file of a folder has a label, and say how to give them one."""
        if self.options.label_from_name:
            return f"`label_from_name` matches no file's name, such as {min(files)[-1]!r}"
        stems = {PurePath(*parts).with_suffix("") for parts in files if parts[-1].endswith((".tsv", ".key"))}
        if any(PurePath(*parts).with_suffix("") in stems for parts in files if parts[-1].endswith(".txt")):
            return (
                "each text has its labels in a file of the same name beside it, as in an Annif corpus. "
                "ngstore does not read that layout: convert it to JSON Lines, with the keys id, text and "
                "labels for each pair"
            )
        return (
            "no file is in a category's subfolder. Make a subfolder for each category; or take the labels "
            "from the files' names, with `label_from_name` '^(.*?)_' for a name such as Label_Title.txt. If "
            f"the files hold labelled rows, name one, as in {os.path.join(folder, *min(files))}, or give "
            "`input_format` to read them all"
        )

    def _lacks_label(self, place: Place) -> bool:
        """Whether a file needs a category's folder, and is in none."""
        if place.label or not self.needs.labels or self.needs.unfiled_files or self.options.unlabelled_as:
            return False
        known = self._format or self._formats.by_suffix(place.path[-1])
        if not known or not (self._format or known.traits.in_folders):
            return True
        return known.traits.one_document and not self.options.label_column

    def _archive(self, whole: _File, tree: Tree) -> Iterator[Document]:
        """It is read as what it would unpack to: one file, or one folder."""
        top = whole.location.member
        if top and top not in tree.folders and top not in tree.files:
            raise ColumnError(f"it holds no {'/'.join(top)}")
        data = (
            [top] if top in tree.files else [x for x in places(tree, top) if not _ABOUT_THE_DATA.match(x[-1])]
        )
        if len(data) == 1 and (len(data[0]) <= len(top) + 1 or self._is_table(data[0][-1])):
            for parts, opener in tree.openers(data):
                yield from self._file(
                    _File(os.path.join(whole.path, *parts), whole.location, within=tree.expansion), opener
                )
            return
        if not top and len({parts[0] for parts in data}) == 1:
            wraps = any(len(parts) > 2 or self._is_table(parts[-1]) for parts in data)
            top = data[0][:1] if wraps else ()
        yield from self._tree(whole, tree, top)

    def _may_be_part(self, name: str) -> bool:
        return not self._format.traits.one_document if self._format else self._is_table(name)

    def _is_table(self, name: str) -> bool:
        known = self._formats.by_suffix(name)
        return bool(known and not known.traits.in_folders)

    def _file(self, file: _File, opener: Opener) -> Iterator[Document]:
        piped = file.location.is_pipe and not file.within
        # Where the folder gives the label, the file needs no column for it.
        needs_no_column = self.options.label_from_name or (
            file.place and (file.place.label or self.needs.unfiled_files)
        )
        required = replace(self._rules, needs=TEXTS) if needs_no_column else self._rules
        if file.partition:
            required = replace(required, path_columns=tuple(file.partition.columns))
        with self._reporting(file), opener() as stream:
            name = None if piped or file.path == STDIN else file.path
            content = InputFile(stream, name, required, live=self.live and piped, within=file.within)
            if not content.start and file.partition:  # Spark writes a part even with no rows
                return
            if not content.start and self.needs.labels and not file.place:
                raise ColumnError("it is empty, without even a header. Did what should write it fail?")
            if not file.place and not file.within:
                if archive := archive_in(content):
                    yield from self._archive(file, archive)
                    return
                if file.location.member:
                    raise ColumnError(f"it is no archive, so it holds no {'/'.join(file.location.member)}")
            if self.options.label_from_name and not file.place:
                file = replace(
                    file, place=self._labelled_by_name(Place((os.path.basename(file.path),), None))
                )
            try:
                yield from self._documents(file, content, self._format or self._format_of(file, content))
            finally:
                self.report.encodings |= {file.name: content.encoding} if content.encoding else {}

    def _format_of(self, file: _File, content: InputFile) -> Format:
        if not file.place:
            return self._formats.of(content)
        found = self._formats.named("mail") if file.place.in_maildir else self._formats.in_folder(file.path)
        if (table := self._formats.by_suffix(file.path)) and not table.traits.in_folders:
            self.report.tables_in_folders.setdefault(table.name, file.name)
        return found

    def _documents(self, file: _File, content: InputFile, found: Format) -> Iterator[Document]:
        self.report.formats.add(found.name)
        if found.name == "mbox" and file.id:  # ngstore 0.1.0 stored a whole mailbox as one document
            file = replace(file, former_ids=(file.id,))
        rules, required, label = self._rules, content.rules, file.place and file.place.label
        if (columns := found.traits.columns) is not None:
            if self.needs.id and not label:
                raise ColumnError("this needs a table with an id column and a label column")
            if self.needs.labels and "labels" not in columns and not file.place:
                raise ColumnError(
                    f"{found.name} files have no labels; put them in a folder for each category"
                )
            own_options = ReadOptions(
                unlabelled_as=self.options.unlabelled_as, label_names=self.options.label_names
            )
            own_mapping = ColumnMapping(label_names=rules.mapping.label_names)
            rules = ColumnRules(own_options, self.needs, own_mapping)
            required = replace(rules, needs=TEXTS)
        converter = Converter(rules, required, self.report if columns is None else ReadReport(), label)
        rows = with_extra_columns(found.rows(content), file.partition, content.rules)
        if found.name == "mail" and is_trashed(file.path):
            rows = iter([LeftOut("marked as deleted")])
        yield from self._converted(file, rows, converter, one_document=found.traits.one_document)

    def _converted(
        self, file: _File, rows: Rows, converter: Converter, *, one_document: bool = False
    ) -> Iterator[Document]:
        # Rows that a query picks for an answer or for the inbox are still their table's, whose sync erases
        # them.
        database = file.location.database
        source = (database.table_name if database and not self.needs.labels else None) or file.location.source
        for row in rows:
            if isinstance(row, Preamble):
                self.report.outside_rows = True
            elif isinstance(row, LeftOut):
                self.report.left_out[row.reason] += 1
            elif isinstance(row, BadRow):
                self._bad(file.at(row.at), InputError(row.cause))
            # Among labelled rows a blank one is no row, though an empty file is still a document.
            elif not (self.needs.labels and row.at and all(map(is_blank, row.values.values()))):
                try:
                    document = converter.convert(row.values, source, file.at(row.at))
                    if former_ids := row.former_ids + file.former_ids:
                        document = replace(document, former_ids=document.former_ids + former_ids)
                    if file.place and file.place.former_label and document.labels == (file.place.label,):
                        document = replace(document, former_labels=(file.place.former_label,))
                    if file.partition:
                        document = file.partition.with_former_label(document)
                    if one_document and not document.id and (file.id or not self.options.upload_name):
                        document = _named_after(file, document)
                    if self.report.admits(document, self.needs):
                        yield document
                except ColumnError as error:
                    raise error.found_at(row.at) from None
                except InputError as error:
                    self._bad(file.at(row.at), error)
        converter.finish(file.name)

    @contextmanager
    def _reporting(self, file: _File) -> Iterator[None]:
        try:
            yield
        except ColumnError as error:
            raise InputError(str(error), code=error.code, parameter=error.parameter).at(
                file.at(error.where)
            ) from None
        except BadFileError as error:
            if isinstance(error, UnsureEncodingError) and not file.place:  # skipping would lose every row
                raise InputError(str(error), code=error.code, parameter=error.parameter).at(
                    file.name
                ) from None
            rest = " (and the rest of the file is skipped)" if error.where and self.options.skip_bad else ""
            self._bad(file.at(error.where), InputError(f"{error}{rest}", parameter=error.parameter))
        except OSError as error:
            self._bad(file.name, unreadable(error))

    def _bad(self, place: str, error: InputError) -> None:
        error = error.at(printable(place))
        if not self.options.skip_bad:
            raise error from None
        self.report.skipped.append(printable(str(error)))


def _named_after(file: _File, document: Document) -> Document:
    if file.id:
        return replace(document, id=clean_id(file.id), path=clean_id(file.id))
    return document if file.path == STDIN else replace(document, id=clean_id(file.path))
