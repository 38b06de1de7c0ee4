"""Which reader plugin a file needs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

from ngstore.errors import InputError, NgstoreError, PluginError
from ngstore.readers.columns import matching
from ngstore.readers.plugin import HEAD_LENGTH, InputFile, Traits
from ngstore.readers.rows import BadFileError, BadRow, LeftOut, Preamble, Row, Rows
from ngstore.runtime import registry

_COMPRESSED = re.compile(r"\.(?:gz|bz2|xz)$")
#: Formats that people try, and that ngstore has no reader for. The first few are text.
_OTHER_TEXT = {
    ".yml": "YAML",
    ".yaml": "YAML",
    ".arff": "ARFF",
    ".rtf": "RTF",
    ".sql": "SQL",
    ".toml": "TOML",
}
_OTHER_BINARY = {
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
    plugin: registry.Plugin
    traits: Traits

    @property
    def name(self) -> str:
        return self.plugin.name

    def rows(self, file: InputFile) -> Rows:
        try:
            for row in self.plugin.target(file):
                if not isinstance(row, Row | BadRow | LeftOut | Preamble):
                    raise PluginError(f"{self.plugin} yielded a {type(row).__name__}, not a Row or a BadRow")
                yield row
        except (NgstoreError, OSError):
            raise
        except Exception as error:
            raise self.plugin.failure(error) from error


class Formats:
    """The readers that can be used. A third party's come first, so that one can take over a suffix."""

    def __init__(self) -> None:
        self._all = sorted(self._loadable(), key=lambda known: known.plugin.package == "ngstore")

    @staticmethod
    def named(name: str) -> Format:
        if name not in (names := registry.names("reader")) and not registry.IN_FILE.fullmatch(name):
            message = f"`input_format` {name!r} is not known; choose from {', '.join(names)}"
            raise InputError(message, parameter="input_format")
        plugin = registry.load("reader", name, files=True)
        return Format(plugin, getattr(plugin.target, "traits", Traits()))

    def by_suffix(self, name: str) -> Format | None:
        suffix = _suffix(name)
        return next((known for known in self._all if suffix in known.traits.suffixes), None)

    def in_folder(self, name: str) -> Format:
        """A file is plain text there, unless its format is one of documents."""
        known = self.by_suffix(name)
        if known and known.traits.signature and not known.traits.in_folders:
            message = f"it is a table. To read the rows of such files, give `input_format` {known.name}"
            raise BadFileError(message, parameter="input_format")
        if not known:
            _refuse_other(name, _OTHER_BINARY)
        return known if known and known.traits.in_folders else self.named("text")

    def of(self, file: InputFile) -> Format:
        """By its first bytes, its suffix or its opening, in that order."""
        if file.options.rows:
            return self.named("json")
        if not (named := self.by_suffix(file.name or "")):
            _refuse_other(file.name or "", _OTHER_BINARY | (_OTHER_TEXT if file.rules.needs.labels else {}))
        for known in self._all:
            if known.traits.signature and re.match(known.traits.signature, file.start):
                return known
        if named and named.traits.in_folders:  # it may well decode its own input
            return named
        head = file.head[:HEAD_LENGTH].lstrip()
        opened = next((x for x in self._all if x.traits.opening and re.match(x.traits.opening, head)), None)
        # Text may have the suffix of a binary format, and either JSON suffix is given to the other layout.
        if named and not named.traits.signature and not (opened and _is_other_json(named, opened, head)):
            return named
        return opened or self.named(_plain_format(head, file))

    def _loadable(self) -> Iterator[Format]:
        for name in registry.names("reader"):
            with suppress(PluginError):  # it is reported when it is named, and by `ngstore plugins`
                yield self.named(name)


def _suffix(name: str) -> str:
    """Apple Mail calls each of its mailboxes just "mbox"."""
    path = PurePath(_COMPRESSED.sub("", name.lower()))
    return ".mbox" if path.name == "mbox" else path.suffix


def _refuse_other(name: str, formats: dict[str, str]) -> None:
    if found := formats.get(_suffix(name)):
        raise BadFileError(
            f"it is in {found} format, which needs a reader plugin: install one, or convert the file"
        )


def _is_other_json(named: Format, opened: Format, head: str) -> bool:
    first_line, _, rest = head.partition("\n")
    if (named.name, opened.name) == ("json", "jsonl"):
        return first_line.rstrip().endswith("}") and rest.lstrip().startswith("{")
    return (named.name, opened.name) == ("jsonl", "json")


def _plain_format(head: str, file: InputFile) -> str:
    rules, first_line = file.rules, head.partition("\n")[0]
    if re.search(r"(?:(?<!\S)|\x1b\[[0-9;]*m)__label__", head if rules.needs.labels else first_line):
        return "fasttext"
    if rules.needs.labels or rules.options.text_columns or rules.options.columns:
        return "csv"
    # Stricter than the search for a header in a known table, since the line may be a text itself.
    for delimiter in ",;\t|":
        cells = [cell.strip('"') for cell in first_line.split(delimiter)]
        if len(cells) > 1 and f"{delimiter} " not in first_line and matching(cells, rules.text_names):
            return "csv"
    return "text" if file.name else "lines"
