"""Which columns hold the text, the labels and the id."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ngstore import unicode
from ngstore.documents import label_key
from ngstore.readers.options import Purpose, ReadOptions
from ngstore.readers.rows import ColumnError

TEXT_NAMES = ("text", "body", "message", "content")
LABEL_NAMES = ("label", "labels", "category", "categories", "class", "topic", "topics")
_PREDICTED_NAMES = ("predicted_labels", "predicted_label", "labels", "label")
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
    carried: str | None
    confidence: str | None


@dataclass(frozen=True)
class ColumnRules:
    options: ReadOptions
    purpose: Purpose

    @property
    def text_names(self) -> tuple[str, ...]:
        return self.options.text_columns or TEXT_NAMES

    @property
    def label_names(self) -> tuple[str, ...]:
        if self.options.label_column:
            return (self.options.label_column,)
        return _PREDICTED_NAMES + LABEL_NAMES if self.purpose == "predictions" else LABEL_NAMES

    @property
    def id_names(self) -> tuple[str, ...]:
        return (self.options.id_column or "id",)

    def parts_named(self, names: Sequence[str]) -> int:
        """How many of text, label and id have a column among these."""
        return sum(bool(matching(names, part)) for part in (self.text_names, self.label_names, self.id_names))

    def layout(self, names: Sequence[str]) -> Layout:
        """Refuses what is ambiguous. What is absent is for `require`, since JSON rows may leave keys out."""
        id_column = _one(names, self.id_names, "the id", "--id-column")
        label = self._label(names, id_column)
        kept = ((name, _one(names, [name], name, "--keep-column")) for name in self.options.keep_columns)
        scored = self.purpose == "predictions"
        return Layout(
            texts=self._texts(names, id_column, label),
            label=label,
            id=id_column,
            kept=tuple((name, column) for name, column in kept if column is not None),
            metadata=_first(names, ["metadata"]),
            carried=_first(names, ["ngstore"]),
            confidence=_first(names, ["predicted_confidence", "confidence"]) if scored else None,
        )

    def absent(self, names: Sequence[str]) -> str | None:
        """What these columns lack for this purpose, as a message."""
        options, purpose = self.options, self.purpose
        found = f"Columns found: {listed(names)}"
        for option, wanted in (
            ("--text-column", options.text_columns if purpose != "relabel" else ()),
            ("--label-column", (options.label_column,) if purpose != "classify" else ()),
            ("--id-column", (options.id_column,)),
            ("--keep-column", options.keep_columns),
        ):
            for name in wanted:
                if name and not matching(names, [name]):
                    return f"there is no column {name!r}, which {option} names. {found}"
        has_id = matching(names, self.id_names)
        if purpose == "relabel" and not has_id:
            return f"there is no id column. {found}. Name it with --id-column"
        needs_text = purpose != "relabel" and not (purpose == "predictions" and has_id)
        if needs_text and not matching(names, self.text_names):
            other = ", or an id column with --id-column" if purpose == "predictions" else ""
            return f"there is no text column. {found}. Name it with --text-column{other}"
        if purpose != "classify" and not matching(names, self.label_names):
            return f"there is no label column. {found}. Name it with --label-column"
        return None

    def require(self, names: Sequence[str], at: str = "") -> None:
        if message := self.absent(names):
            raise ColumnError(message, at)

    def _texts(self, names: Sequence[str], id_column: str | None, label: str | None) -> tuple[str, ...]:
        if self.purpose == "relabel":
            return ()
        if self.options.text_columns:
            columns = [_one(names, [name], "the text", "--text-column") for name in self.options.text_columns]
        elif self.purpose == "predictions" and id_column and len(matching(names, TEXT_NAMES)) > 1:
            columns = []
        else:
            columns = [_one(names, TEXT_NAMES, "the text", "--text-column", taken=(id_column, label))]
        return tuple(column for column in columns if column is not None)

    def _label(self, names: Sequence[str], id_column: str | None) -> str | None:
        if self.purpose == "classify":
            found = matching(names, self.label_names)
            return found[0] if len(found) == 1 else None
        answers = self.purpose == "predictions" and not self.options.label_column
        if answers and (predicted := _first(names, _PREDICTED_NAMES)):
            return predicted
        taken = (id_column, *matching(names, self.options.text_columns))
        return _one(names, self.label_names, "the label", "--label-column", taken)


def listed(names: Sequence[str]) -> str:
    shown = [repr(name if len(name) <= 40 else name[:40] + "...") for name in names[:_MAX_LISTED]]
    return ", ".join(shown + ["..."] * (len(names) > _MAX_LISTED)) or "none"


def _first(names: Sequence[str], preferred: Iterable[str]) -> str | None:
    return next((name for wanted in preferred for name in matching(names, [wanted])), None)


def _one(
    names: Sequence[str], wanted: Sequence[str], what: str, option: str, taken: Sequence[str | None] = ()
) -> str | None:
    found = matching(names, wanted)
    if len(found) > 1:
        exact = [name for name in found if len(wanted) == 1 and name == wanted[0]]
        found = exact or [name for name in found if name not in taken] or found
    if len(found) > 1:
        cure = f"Choose with {option}" if len(set(found)) > 1 else "Rename all but one"
        raise ColumnError(
            f"more than one column could hold {what}: {listed(found)}. Columns found: {listed(names)}. {cure}"
        )
    return found[0] if found else None
