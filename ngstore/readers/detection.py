"""Detects which reader plugin a file needs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

from ngstore.errors import InputError, NgstoreError, PluginError
from ngstore.messages import Message
from ngstore.readers.columns import matching
from ngstore.readers.plugin import HEAD_LENGTH, InputFile, Traits
from ngstore.readers.rows import BadFileError, BadRow, LeftOut, Preamble, Row, Rows
from ngstore.runtime import registry

_COMPRESSED = re.compile(r"\.(?:gz|bz2|xz)$")
#: These are common formats that ngstore has no reader for, so that an error can name them.
_UNSUPPORTED_TEXT = {
    ".yml": "YAML",
    ".yaml": "YAML",
    ".arff": "ARFF",
    ".rtf": "RTF",
    ".sql": "SQL",
    ".toml": "TOML",
}
_UNSUPPORTED_BINARY = {
    ".pdf": "PDF",
    ".docx": "Word",
    ".pptx": "PowerPoint",
    ".odt": "OpenDocument text",
    ".epub": "EPUB",
    ".pst": "Outlook",
    ".arrow": "Arrow",
    ".feather": "Arrow",
    ".avro": "Avro",
    ".sav": "SPSS",
    ".dta": "Stata",
    ".rds": "R",
    ".spacy": "spaCy's binary",
    ".zst": "Zstandard",
    ".7z": "7-Zip",
    ".rar": "RAR",
}


@dataclass(frozen=True)
class Format:
    """A reader plugin, with the traits that it declares."""

    plugin: registry.Plugin
    traits: Traits

    @property
    def name(self) -> str:
        return self.plugin.name

    def rows(self, file: InputFile) -> Rows:
        """Yield the plugin's rows for a file.

        Raise `PluginError` if the plugin crashes or yields anything else.
        """
        try:
            for row in self.plugin.target(file):
                if not isinstance(row, (Row, BadRow, LeftOut, Preamble)):
                    raise PluginError(f"{self.plugin} yielded a {type(row).__name__}, not a Row or a BadRow")
                yield row
        except (NgstoreError, OSError):
            raise
        except Exception as error:
            raise self.plugin.failure(error) from error


class Formats:
    """The available readers. Third-party readers come first, so that one can take over a built-in suffix."""

    def __init__(self) -> None:
        self._all = sorted(self._loadable(), key=lambda known: known.plugin.package == "ngstore")

    @staticmethod
    def named(name: str) -> Format:
        """Load the reader with this name, which may also have the form `file.py:function`."""
        if name not in (names := registry.names("reader")) and not registry.IN_FILE.fullmatch(name):
            template = "{option.input_format} {name!r} is not known; choose from {names}"
            message = Message(template, name=name, names=", ".join(names))
            raise InputError(message, parameter="input_format")
        plugin = registry.load("reader", name, files=True)
        return Format(plugin, getattr(plugin.target, "traits", Traits()))

    def by_suffix(self, name: str) -> Format | None:
        """Return the format that claims a file name's suffix, ignoring any suffix for compression."""
        suffix = _suffix(name)
        return next((known for known in self._all if suffix in known.traits.suffixes), None)

    def in_folder(self, name: str) -> Format:
        """Choose the format of a file in a folder of categories.

        It is plain text unless its suffix is that of a document format. Binary tables are refused.
        """
        known = self.by_suffix(name)
        if known and known.traits.signature and not known.traits.in_folders:
            template = "it is a table. To read the rows of such files, give {option.input_format} {name}"
            raise BadFileError(Message(template, name=known.name), parameter="input_format")
        if not known:
            _refuse_unsupported(name, _UNSUPPORTED_BINARY)
        return known if known and known.traits.in_folders else self.named("text")

    def detect(self, file: InputFile) -> Format:
        """Choose a file's format by its first bytes, its suffix or the start of its text, in that order."""
        if file.options.rows:
            return self.named("json")
        if not (named := self.by_suffix(file.name or "")):
            # Where no labels are needed, a file in an unsupported text format is simply a text.
            text_formats = _UNSUPPORTED_TEXT if file.rules.needs.labels else {}
            _refuse_unsupported(file.name or "", _UNSUPPORTED_BINARY | text_formats)
        for known in self._all:
            if known.traits.signature and re.match(known.traits.signature, file.start):
                return known
        if named and named.traits.in_folders:  # Such a reader may decode the bytes itself.
            return named
        head = file.head[:HEAD_LENGTH].lstrip()
        matches = (x for x in self._all if x.traits.opening and re.match(x.traits.opening, head))
        by_opening = next(matches, None)
        # The content overrides the suffix in two cases: a text file with the suffix of a binary format, and
        # JSON that has the suffix of JSON Lines or the reverse.
        is_misnamed_json = named and by_opening and _has_wrong_json_suffix(named, by_opening, head)
        if named and not named.traits.signature and not is_misnamed_json:
            return named
        return by_opening or self.named(_plain_format(head, file))

    def _loadable(self) -> Iterator[Format]:
        """Yield each reader that can be imported."""
        for name in registry.names("reader"):
            # A broken reader is reported when it is named, and by `ngstore plugins`.
            with suppress(PluginError):
                yield self.named(name)


def _suffix(name: str) -> str:
    """Return a file's suffix in lower case, ignoring that of any compression."""
    path = PurePath(_COMPRESSED.sub("", name.lower()))
    # Apple Mail names each of its mailboxes just "mbox".
    return ".mbox" if path.name == "mbox" else path.suffix


def _refuse_unsupported(name: str, formats: dict[str, str]) -> None:
    """Raise `BadFileError` if a file has the suffix of one of these unsupported formats."""
    if found := formats.get(_suffix(name)):
        raise BadFileError(
            f"it is in {found} format, which needs a reader plugin: install one, or convert the file"
        )


def _has_wrong_json_suffix(named: Format, by_opening: Format, head: str) -> bool:
    """Return whether a file's suffix says JSON while its content is JSON Lines, or the reverse."""
    first_line, _, rest = head.partition("\n")
    if (named.name, by_opening.name) == ("json", "jsonl"):
        return first_line.rstrip().endswith("}") and rest.lstrip().startswith("{")
    return (named.name, by_opening.name) == ("jsonl", "json")


def _plain_format(head: str, file: InputFile) -> str:
    """Choose among fasttext, csv, text and lines for a file that no reader has claimed."""
    rules, first_line = file.rules, head.partition("\n")[0]
    if re.search(r"(?:(?<!\S)|\x1b\[[0-9;]*m)__label__", head if rules.needs.labels else first_line):
        return "fasttext"
    if rules.needs.labels or rules.options.text_columns or rules.options.columns:
        return "csv"
    # This is stricter than the header search in a known table, since the line may itself be a text.
    for delimiter in ",;\t|":
        cells = [cell.strip('"') for cell in first_line.split(delimiter)]
        if len(cells) > 1 and f"{delimiter} " not in first_line and matching(cells, rules.text_names):
            return "csv"
    return "text" if file.name else "lines"
