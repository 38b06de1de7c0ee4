"""Which columns hold the text, the labels and the id."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ngstore import unicode
from ngstore.documents import label_key
from ngstore.readers.options import Needs, ReadOptions
from ngstore.readers.rows import ColumnError

TEXT_NAMES = ("text", "body", "message", "content")
LABEL_NAMES = ("label", "labels", "category", "categories", "class", "topic", "topics")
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

    texts: tuple[str, ...]
    label: str | None
    id: str | None
    #: Pairs of the name as the user gave it and the column.
    kept: tuple[tuple[str, str], ...]
    metadata: str | None
    exported: str | None


@dataclass(frozen=True)
class ColumnRules:
    options: ReadOptions
    needs: Needs

    @property
    def text_names(self) -> tuple[str, ...]:
        return self.options.text_columns or TEXT_NAMES

    @property
    def label_names(self) -> tuple[str, ...]:
        given = self.options.label_column
        return (given,) if given else self.needs.preferred_labels + LABEL_NAMES + self.needs.other_labels

    @property
    def id_names(self) -> tuple[str, ...]:
        return (self.options.id_column or "id",)

    def parts_named(self, names: Sequence[str]) -> int:
        """How many of text, label and id have a column among these."""
        return sum(bool(matching(names, part)) for part in (self.text_names, self.label_names, self.id_names))

    def layout(self, names: Sequence[str]) -> Layout:
        """Refuses what is ambiguous. What is absent is for `require`, since JSON rows may leave keys out."""
        id_column = _one(names, self.id_names, "the id", "id_column")
        label = self._label(names, id_column)
        kept = ((name, _one(names, [name], name, "keep_columns")) for name in self.options.keep_columns)
        return Layout(
            texts=self._texts(names, id_column, label),
            label=label,
            id=id_column,
            kept=tuple((name, column) for name, column in kept if column is not None),
            metadata=first_named(names, ["metadata"]),
            exported=first_named(names, ["ngstore"]),
        )

    def missing(self, names: Sequence[str]) -> ColumnError | None:
        """What these columns lack, as an error to raise."""
        options, needs, found = self.options, self.needs, f"Columns found: {listed(names)}"
        has_id = bool(matching(names, self.id_names))
        for parameter, wanted in (
            ("text_columns", options.text_columns if not needs.id else ()),
            ("label_column", (options.label_column,) if needs.labels else ()),
            ("id_column", (options.id_column,)),
            ("keep_columns", options.keep_columns),
        ):
            for name in wanted:
                if name and not matching(names, [name]):
                    message = f"there is no column {name!r}, which `{parameter}` names. {found}"
                    return ColumnError(message, parameter=parameter)
        for part, parameter, lacking in (
            ("id", "id_column", needs.id and not has_id),
            ("text", "text_columns", (needs.text or not has_id) and not matching(names, self.text_names)),
            ("label", "label_column", needs.labels and not matching(names, self.label_names)),
        ):
            if lacking:
                other = ", or an id column with `id_column`" if part == "text" and not needs.text else ""
                message = f"there is no {part} column. {found}. Name it with `{parameter}`{other}"
                return ColumnError(message, parameter=parameter)
        return None

    def require(self, names: Sequence[str]) -> None:
        if error := self.missing(names):
            raise error

    def _texts(self, names: Sequence[str], id_column: str | None, label: str | None) -> tuple[str, ...]:
        unclear = not self.options.text_columns and len(matching(names, TEXT_NAMES)) > 1
        if self.needs.id or (id_column and unclear and not self.needs.text):
            return ()
        if self.options.text_columns:
            columns = [_one(names, [name], "the text", "text_columns") for name in self.options.text_columns]
        else:
            columns = [_one(names, TEXT_NAMES, "the text", "text_columns", taken=(id_column, label))]
        return tuple(column for column in columns if column is not None)

    def _label(self, names: Sequence[str], id_column: str | None) -> str | None:
        if not self.needs.labels:
            found = matching(names, self.label_names)
            return found[0] if len(found) == 1 else None
        if not self.options.label_column and (preferred := first_named(names, self.needs.preferred_labels)):
            return preferred
        taken = (id_column, *matching(names, (*self.options.text_columns, *self.needs.other_labels)))
        return _one(names, self.label_names, "the label", "label_column", taken)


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
