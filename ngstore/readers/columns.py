"""Which columns hold the text, the labels and the id."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from ngstore.core import unicode
from ngstore.core.documents import clean_labels, label_key
from ngstore.readers.label_names import as_pairs, named
from ngstore.readers.options import Needs, ReadOptions
from ngstore.readers.rows import ColumnError
from ngstore.results import ColumnMapping

TEXT_NAMES = ("text", "body", "message", "content")
TITLE_NAMES = ("title", "subject")
#: Hugging Face data sets keep the name of a numbered label in one of these.
_LABEL_NAME_COLUMNS = ("label_text", "label_name")
LABEL_NAMES = ("label", "labels", "category", "categories", "class", "topic", "topics")
SPACY_LABELS = "cats"
#: What is added to the name of a repeated column, by `tables.distinct` and by pandas.
_REPEAT_MARK = re.compile(r"(?: \(\d{1,3}\)|\.\d{1,3})$")
_SEPARATORS = re.compile(r"[\s_\-\ufeff\u200b]+")
_MAX_LISTED = 30
_LONGEST_NAME = 1_000


def normalised(name: str) -> str:
    """A column's name whatever its case or spacing: "Ticket Type" is ticket_type."""
    head = name[:_LONGEST_NAME]  # the search for a header also meets whole texts
    return _SEPARATORS.sub("_", label_key(unicode.normalize("NFKC", head))).strip("_")


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    return normalised(name).replace("_", "")


def matching(names: Iterable[str], wanted: Iterable[str]) -> list[str]:
    keys = set(map(column_key, wanted))
    return [name for name in names if column_key(name) in keys]


@dataclass(frozen=True)
class Layout:
    """The columns that play each part, as the file spells them."""

    #: The user's, with the store's mapping filled in.
    options: ReadOptions
    texts: tuple[str, ...]
    #: Those of the texts that hold HTML.
    html: tuple[str, ...]
    #: A column that becomes the text's first line, and one with the name of a numbered label.
    title: str | None
    label_name: str | None
    labels: tuple[str, ...]
    #: Further columns that have a label column's name.
    repeated_labels: tuple[str, ...]
    id: str | None
    #: Pairs of the name as the user gave it and the column.
    kept: tuple[tuple[str, str], ...]
    metadata: str | None
    exported: str | None


@dataclass(frozen=True)
class ColumnRules:
    """An option comes first, then the store's mapping where it fits the input, then the usual names."""

    options: ReadOptions
    needs: Needs
    mapping: ColumnMapping = field(default_factory=ColumnMapping)
    #: The columns that a file's path adds to each of its rows.
    path_columns: tuple[str, ...] = ()

    @property
    def text_names(self) -> tuple[str, ...]:
        given = (
            self.options.text_columns or self.mapping.text_columns + self.mapping.html_columns + TEXT_NAMES
        )
        return given + self.options.html_columns

    @property
    def label_names(self) -> tuple[str, ...]:
        usual = self.needs.preferred_labels + LABEL_NAMES + self.needs.other_labels
        return self.options.label_columns or self.mapping.label_columns + usual

    @property
    def id_names(self) -> tuple[str, ...]:
        return (self.options.id_column,) if self.options.id_column else (self.mapping.id_column or "id", "id")

    @cached_property
    def _names_of_labels(self) -> dict[str, str]:
        return dict(as_pairs(self.options.label_names) or self.mapping.label_names)

    def named_labels(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        """Replace numbers and URIs by the names that the options or the store's mapping give them."""
        if not (names := self._names_of_labels):
            return labels
        is_complete = bool(self.options.label_names) and self.needs.labels
        return clean_labels(named(label, names, is_complete=is_complete) for label in labels)

    @cached_property
    def paths(self) -> list[str]:
        """The wanted names that may lead into nested values."""
        kept = self.options.keep_columns + self.mapping.keep_columns
        return [name for name in self.text_names + self.label_names + self.id_names + kept if "." in name]

    def with_paths(self, names: Sequence[str]) -> list[str]:
        """With the paths that begin in one of these columns. Only the rows can tell where they end."""
        inside = [
            x for x in self.paths if not matching(names, [x]) and matching(names, [x.partition(".")[0]])
        ]
        return [*names, *inside]

    def parts_named(self, names: Sequence[str]) -> int:
        """How many of text, label and id have a column among these."""
        return sum(bool(matching(names, part)) for part in (self.text_names, self.label_names, self.id_names))

    def filled(self, names: Sequence[str]) -> ReadOptions:
        """The options, with the parts of the mapping that apply to these columns."""
        given, mapping = self.options, self.mapping

        def present(wanted: Iterable[str | None]) -> tuple[str, ...]:
            return tuple(name for name in wanted if name and matching(names, [name]))

        texts = present(mapping.text_columns)
        # With only some of its parts here, a text that is whole in a usual column is the better one.
        if texts != mapping.text_columns and set(matching(names, TEXT_NAMES)) - set(matching(names, texts)):
            texts = ()
        labels = given.label_columns or (mapping.label_columns if present(mapping.label_columns) else ())
        if list(map(column_key, labels)) == list(map(column_key, mapping.label_columns)):
            given = replace(
                given,
                label_separator=mapping.label_separator
                if given.label_separator is None
                else given.label_separator,
                unlabelled_as=given.unlabelled_as or mapping.unlabelled_as,
                literal_labels=given.literal_labels or mapping.literal_labels,
            )
        levels = given.level_columns or (() if given.label_column or not labels else mapping.level_columns)
        kept, html = present(mapping.keep_columns), given.html_columns or present(mapping.html_columns)
        texts = given.text_columns or texts
        if texts or not matching(html, TEXT_NAMES):
            texts += tuple(name for name in html if not matching(texts, [name]))
        return replace(
            given,
            text_columns=texts,
            html_columns=html,
            label_column=None if levels else labels,
            level_columns=levels,
            path_separator=given.path_separator or mapping.path_separator,
            id_column=given.id_column or next(iter(present([mapping.id_column])), None),
            keep_columns=(*kept, *(name for name in given.keep_columns if not matching(kept, [name]))),
        )

    def layout(self, names: Sequence[str]) -> Layout:
        """Refuses what is ambiguous. What is absent is for `require`, since JSON rows may leave keys out."""
        rules = ColumnRules(self.filled(names), self.needs)
        id_column = _one(names, rules.id_names[:1], "the id", "id_column")
        labels = rules._labels(list(dict.fromkeys(names)), id_column)
        kept = ((name, _one(names, [name], name, "keep_columns")) for name in rules.options.keep_columns)
        texts = rules._texts(names, id_column, labels)
        # Named columns are taken as they are. A title that the store joins itself is in a whole text already.
        taken = [id_column, *labels, *matching(names, self.label_names + self.mapping.text_columns)]
        titles = [] if rules.options.text_columns or self.needs.id else [x for x in names if x not in taken]
        return Layout(
            options=rules.options,
            texts=texts,
            html=tuple(matching(texts, rules.options.html_columns)),
            title=first_named(titles, TITLE_NAMES),
            label_name=None if rules.options.label_columns else first_named(names, _LABEL_NAME_COLUMNS),
            labels=labels,
            repeated_labels=tuple(x for x in names if x not in labels and _REPEAT_MARK.sub("", x) in labels),
            id=id_column,
            kept=tuple((name, column) for name, column in kept if column is not None),
            metadata=first_named(names, ["metadata"]),
            exported=None if self.options.upload_name else first_named(names, ["ngstore"]),
        )

    def missing(self, names: Sequence[str]) -> ColumnError | None:
        """What these columns lack, as an error to raise."""
        names = [*names, *(name for name in self.path_columns if name not in names)]
        options, needs, found = self.filled(names), self.needs, f"Columns found: {listed(names)}"
        has_id = bool(matching(names, self.id_names))
        for parameter, wanted in (
            ("text_columns", options.text_columns if not needs.id else ()),
            ("label_column", options.label_columns if needs.labels else ()),
            ("id_column", (options.id_column,)),
            ("keep_columns", options.keep_columns),
            ("html_columns", options.html_columns),
        ):
            for name in wanted:
                if name and not matching(names, [name]):
                    who = f"`{parameter}`" if name in self.options.named_columns else "the store's mapping"
                    return ColumnError(
                        f"there is no column {name!r}, which {who} names. {found}", parameter=parameter
                    )
        for part, parameter, lacking in (
            ("id", "id_column", needs.id and not has_id),
            ("text", "text_columns", (needs.text or not has_id) and not matching(names, self.text_names)),
            (
                "label",
                "label_column",
                needs.labels and not matching(names, (*self.label_names, SPACY_LABELS)),
            ),
        ):
            if lacking:
                other = ", or an id column with `id_column`" if part == "text" and not needs.text else ""
                message = f"there is no {part} column. {found}. Name it with `{parameter}`{other}"
                return ColumnError(message, parameter=parameter)
        return None

    def require(self, names: Sequence[str]) -> None:
        if error := self.missing(names):
            raise error

    def _texts(self, names: Sequence[str], id_column: str | None, labels: Sequence[str]) -> tuple[str, ...]:
        unclear = not self.options.text_columns and len(matching(names, TEXT_NAMES)) > 1
        if self.needs.id or (id_column and unclear and not self.needs.text):
            return ()
        if self.options.text_columns:
            columns = [_one(names, [name], "the text", "text_columns") for name in self.options.text_columns]
        else:
            columns = [_one(names, TEXT_NAMES, "the text", "text_columns", taken=(id_column, *labels))]
        return tuple(column for column in columns if column is not None)

    def _labels(self, names: Sequence[str], id_column: str | None) -> tuple[str, ...]:
        given = self.options.label_columns
        if not self.needs.labels:
            found = matching(names, self.label_names)
            return tuple(found) if len(found) == (len(given) or 1) else ()
        if given:
            return tuple(filter(None, (_one(names, [name], "the label", "label_column") for name in given)))
        taken = (id_column, *matching(names, (*self.options.text_columns, *self.needs.other_labels)))
        column = (
            first_named(names, self.needs.preferred_labels)
            or _one(names, self.label_names, "the label", "label_column", taken)
            or first_named(names, [SPACY_LABELS])
        )
        return (column,) if column else ()


def distinct_names(names: Iterable[str]) -> list[str]:
    """Return column names in which each blank or repeated one is made unique by its position."""
    taken: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = name or f"column {position}"
        while name in taken:
            name = f"{name} ({position})"
        taken[name] = None
    return list(taken)


def listed(names: Sequence[str]) -> str:
    shown = [repr(name if len(name) <= 40 else name[:40] + "...") for name in names[:_MAX_LISTED]]
    return ", ".join(shown + ["..."] * (len(names) > _MAX_LISTED)) or "none"


def first_named(names: Iterable[str], preferred: Iterable[str]) -> str | None:
    return next((name for wanted in preferred for name in matching(names, [wanted])), None)


def _one(
    names: Sequence[str], wanted: Sequence[str], what: str, parameter: str, taken: Sequence[str | None] = ()
) -> str | None:
    found = matching(names, wanted)
    if len(found) > 1:
        exact = [name for name in found if len(wanted) == 1 and name == wanted[0]]
        found = exact or [name for name in found if name not in taken] or found
    if len(found) > 1:
        cure = f"Choose with `{parameter}`" if len(set(found)) > 1 else "Rename all but one"
        message = f"more than one column could hold {what}: {listed(found)}. Columns found: {listed(names)}"
        raise ColumnError(f"{message}. {cure}", parameter=parameter)
    return found[0] if found else None
