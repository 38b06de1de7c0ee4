"""Decides which columns of an input hold the text, the labels and the id."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ngstore.core.column_names import column_key, metadata_key
from ngstore.core.documents import clean_labels
from ngstore.messages import Message, Option
from ngstore.readers.label_names import as_pairs, name_for_label
from ngstore.readers.options import Needs, ReadOptions
from ngstore.readers.rows import ColumnError
from ngstore.results import ColumnMapping

TEXT_NAMES = ("text", "body", "message", "content")
TITLE_NAMES = ("title", "subject")
#: Hugging Face data sets keep the name of a numbered label in one of these.
_LABEL_NAME_COLUMNS = ("label_text", "label_name")
LABEL_NAMES = ("label", "labels", "category", "categories", "class", "topic", "topics")
SPACY_LABELS = "cats"
ANSWER_COLUMNS = ("predicted_label", "predicted_confidence")
#: This column names the revision that a download shows.
DOWNLOAD_VERSION = "download_version"
#: A download adds these columns. They are not the user's own, so `keep_all` leaves them out.
DOWNLOAD_COLUMNS = (*ANSWER_COLUMNS, DOWNLOAD_VERSION)
#: A download of a table with a column for each label adds this one, if it has labels that are new since.
OTHER_LABELS = "other_labels"
#: A download puts the ids in this column, if the user's table has a column "id" that holds something else.
SPARE_ID = "record_id"
_EXPORT_NAMES = ("id", "text", "labels")
_USUAL_NAMES = {"text": TEXT_NAMES, "label": LABEL_NAMES, "id": ("id",)}
#: `distinct_names` and pandas add these suffixes to the name of a repeated column.
_REPEAT_MARK = re.compile(r"(?: \(\d{1,3}\)|\.\d{1,3})$")
_MAX_LISTED = 30


def matching(names: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """Return the names that match any of `wanted` by `column_key`, in their own order and spelling."""
    keys = set(map(column_key, wanted))
    return [name for name in names if column_key(name) in keys]


@dataclass(frozen=True)
class Layout:
    """The role of each column in an input, with the names spelt as the input spells them."""

    #: The user's options, with the store's mapping filled in.
    options: ReadOptions
    texts: tuple[str, ...] = ()
    #: The text columns that hold HTML.
    html: tuple[str, ...] = ()
    #: The column that becomes the text's first line.
    title: str | None = None
    #: The column that holds the name of a numbered label.
    label_name: str | None = None
    labels: tuple[str, ...] = ()
    #: Further columns whose header repeats that of a label column.
    repeated_labels: tuple[str, ...] = ()
    id: str | None = None
    #: The columns to keep as metadata, as pairs of the user's spelling and the input's.
    kept: tuple[tuple[str, str], ...] = ()
    #: The same for the feature columns and the time column.
    evidence: tuple[tuple[str, str], ...] = ()
    metadata: str | None = None
    #: The column in which an export records a document's history.
    exported: str | None = None

    def roles(self, names: Sequence[str]) -> dict[str, str]:
        """Return the role of each of the user's own columns, as `ColumnMapping.table` records it."""
        kept = [column for _, column in self.kept + self.evidence]
        roles = dict.fromkeys(matching(names, self.options.ignore_columns), "ignored")
        roles |= dict.fromkeys(kept, "kept") | dict.fromkeys(self.texts[:-1], "title")
        roles |= dict.fromkeys(self.labels + self.repeated_labels, "label")
        if self.id:
            roles[self.id] = "id"
        roles |= dict.fromkeys(self.texts[-1:], "text")
        return {name: roles[name] for name in names if name in roles}


@dataclass(frozen=True)
class ColumnRules:
    """The rules that give columns their roles.

    An explicit option comes first, then the store's mapping where it fits the input, and then the usual
    names.
    """

    options: ReadOptions
    needs: Needs
    mapping: ColumnMapping = field(default_factory=ColumnMapping)
    #: The columns that a file's path adds to each of its rows.
    path_columns: tuple[str, ...] = ()

    @cached_property
    def evidence(self) -> ColumnMapping:
        """The feature columns, the time column and the order of dates, from the options or the mapping."""
        options, mapping = self.options, without_evidence_in(self.mapping, self.options.columns_without_roles)
        if not self.needs.text:  # A sheet of ids or of new labels has columns of its own.
            return ColumnMapping()
        return ColumnMapping(
            feature_columns=options.feature_columns or mapping.feature_columns,
            time_column=options.time_column or mapping.time_column,
            date_order=options.date_order or mapping.date_order,
        )

    @cached_property
    def evidence_names(self) -> tuple[str, ...]:
        """The names of the feature columns and of the time column."""
        return tuple(filter(None, (*self.evidence.feature_columns, self.evidence.time_column)))

    def _free(self, usual: Sequence[str]) -> tuple[str, ...]:
        """Return those of a role's usual names that do not name a feature column or the time column."""
        taken = matching(usual, self.evidence_names)
        return tuple(name for name in usual if name not in taken)

    @cached_property
    def _earlier_without_roles(self) -> tuple[str, ...]:
        """With `keep_all`, the columns that had no role in an earlier table, and are not given one now."""
        if not self.options.keep_all:
            return ()
        earlier = [name for name, role in self.mapping.table if role in ("kept", "ignored")]
        named = matching(earlier, self.options.columns_with_roles + self.evidence_names)
        return tuple(name for name in earlier if name not in named)

    def _candidates(self, names: Sequence[str]) -> Sequence[str]:
        """Return the columns that may get a role."""
        options = self.options
        if not (aside := options.columns_without_roles + self._earlier_without_roles):
            return names
        # A name that is spelt exactly as one column does not stand for another, which differs only in case.
        loose = matching(names, (name for name in aside if name not in names))
        with_roles = options.columns_with_roles
        return [name for name in names if name in with_roles or (name not in aside and name not in loose)]

    def _for_columns(self, names: Sequence[str]) -> "ColumnRules":
        """Return the rules for these columns. An export's own columns are never feature columns."""
        if not (own := matching(self.evidence_names, _EXPORT_NAMES)) or not matching(names, ["ngstore"]):
            return self
        others = tuple(name for name in self.evidence.feature_columns if name not in own)
        options = replace(self.options, feature_columns=())
        return replace(self, options=options, mapping=replace(self.mapping, feature_columns=others))

    @property
    def text_names(self) -> tuple[str, ...]:
        """The names that a text column may have."""
        default = self.mapping.text_columns + self.mapping.html_columns + self._free(TEXT_NAMES)
        return (self.options.text_columns or default) + self.options.html_columns

    @property
    def label_names(self) -> tuple[str, ...]:
        """The names that a label column may have."""
        usual = self.needs.preferred_labels + LABEL_NAMES + self.needs.other_labels
        return self.options.label_columns or self.mapping.label_columns + self._free(usual)

    @property
    def id_names(self) -> tuple[str, ...]:
        """The names that the id column may have, with the preferred one first."""
        if self.options.id_column:
            return (self.options.id_column,)
        usual = SPARE_ID if matching(self._earlier_without_roles, ["id"]) else "id"
        return tuple(filter(None, (self.mapping.id_column, *self._free([usual]))))

    @cached_property
    def _names_of_labels(self) -> dict[str, str]:
        """The name for each number or URI, from the options or else from the store's mapping."""
        return dict(as_pairs(self.options.label_names) or self.mapping.label_names)

    def named_labels(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        """Replace numbers and URIs by the names that the options or the store's mapping give them."""
        if not (names := self._names_of_labels):
            return labels
        is_complete = bool(self.options.label_names) and self.needs.labels
        return clean_labels(name_for_label(label, names, is_complete=is_complete) for label in labels)

    @cached_property
    def paths(self) -> list[str]:
        """The wanted column names that contain a dot, and so may be paths into nested values."""
        kept = self.options.keep_columns + self.mapping.keep_columns
        # What is in the `metadata` object is kept already.
        kept += tuple(name for name in self.evidence_names if name == metadata_key(name))
        return [name for name in self.text_names + self.label_names + self.id_names + kept if "." in name]

    def with_paths(self, names: Sequence[str]) -> list[str]:
        """Return these column names, and the wanted dotted paths that begin with one of them.

        Whether such a path leads to a value is known only once the rows are read.
        """
        paths = [path for path in self.paths if not matching(names, [path])]
        return [*names, *(path for path in paths if matching(names, [path.partition(".")[0]]))]

    def count_roles(self, names: Sequence[str]) -> int:
        """Count how many of the three roles (text, label and id) have a column among these."""
        return sum(bool(matching(names, part)) for part in (self.text_names, self.label_names, self.id_names))

    def effective_options(self, names: Sequence[str]) -> ReadOptions:
        """Return the user's options, completed by the parts of the store's mapping that fit these columns."""
        given, mapping = self.options, self.mapping

        def present(wanted: Iterable[str | None]) -> tuple[str, ...]:
            return tuple(name for name in wanted if name and matching(names, [name]))

        texts = present(mapping.text_columns)
        # If only some of the remembered text columns are here, prefer a column with a usual name for a text.
        usual_texts = matching(names, self._free(TEXT_NAMES))
        if texts != mapping.text_columns and set(usual_texts) - set(matching(names, texts)):
            texts = ()
        labels = given.label_columns or (mapping.label_columns if present(mapping.label_columns) else ())
        if list(map(column_key, labels)) == list(map(column_key, mapping.label_columns)):
            separator = mapping.label_separator if given.label_separator is None else given.label_separator
            given = replace(
                given,
                label_separator=separator,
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
            feature_columns=self.evidence.feature_columns,
            time_column=self.evidence.time_column,
        )

    def layout(self, names: Sequence[str]) -> Layout:
        """Assign roles to these columns. Raise `ColumnError` if more than one could fill a role.

        A missing column is not an error here, because a JSON row may leave keys out. `require` checks for
        those.
        """
        if self.needs.preview:
            return Layout(self.options)
        layout = self._layout_of(self._candidates(names))
        return self._keeping_all(layout, names) if self.options.keep_all else layout

    def _keeping_all(self, layout: Layout, names: Sequence[str]) -> Layout:
        """Return a layout that also keeps each column which could not be rebuilt from the stored document.

        Those are the columns with no role, and all the text columns but the last.
        """
        options = self.options
        texts = (layout.title, *layout.texts) if layout.title else layout.texts
        earlier = [name for name, role in self.mapping.table if role == "ignored"]
        ignored = (*options.ignore_columns, *(x for x in earlier if x not in options.named_columns))
        rebuilt = [layout.id, layout.metadata, *texts[-1:], *layout.labels, *layout.repeated_labels]
        rebuilt += [column for _, column in layout.evidence]
        left_out = matching(names, (*ignored, *DOWNLOAD_COLUMNS, "ngstore"))
        spellings = {column: name for name, column in layout.kept}
        kept = [x for x in names if x not in rebuilt and (x not in left_out or x in texts)]
        return replace(
            layout,
            options=replace(layout.options, ignore_columns=ignored),
            texts=texts,
            title=None,
            kept=tuple((spellings.get(column, column), column) for column in kept),
        )

    def _layout_of(self, names: Sequence[str]) -> Layout:
        """Assign roles to columns that may all have one."""
        options = self._for_columns(names).effective_options(names)
        rules = ColumnRules(options, self.needs, ColumnMapping(table=self.mapping.table))
        id_column = _pick(names, rules.id_names[:1], "the id", "id_column")
        labels = rules._choose_labels(list(dict.fromkeys(names)), id_column)
        kept = ((name, _pick(names, [name], name, "keep_columns")) for name in rules.options.keep_columns)
        texts = rules._choose_texts(names, id_column, labels)
        # No title is added to text columns that the user has named. A title that is one of the store's
        # remembered text columns is not added either, because a whole text already includes it.
        taken = [id_column, *labels, *matching(names, self.label_names + self.mapping.text_columns)]
        titles = [] if rules.options.text_columns or self.needs.id else [x for x in names if x not in taken]
        label_names = () if rules.options.label_columns else self._free(_LABEL_NAME_COLUMNS)
        return Layout(
            options=rules.options,
            texts=tuple(texts),
            html=tuple(matching(texts, rules.options.html_columns)),
            title=first_named(titles, self._free(TITLE_NAMES)),
            label_name=first_named(names, label_names),
            labels=labels,
            repeated_labels=tuple(x for x in names if x not in labels and _REPEAT_MARK.sub("", x) in labels),
            id=id_column,
            kept=tuple((name, column) for name, column in kept if column is not None),
            evidence=tuple(rules._choose_evidence(names, [id_column, *texts, *labels])),
            metadata=first_named(names, ["metadata"]),
            exported=None if self.options.upload_name else first_named(names, ["ngstore"]),
        )

    def missing_column_error(self, names: Sequence[str]) -> ColumnError | None:
        """Return an error for the first required column that is not among these, or None if all are."""
        if self.needs.preview:
            return None
        names = [*names, *(name for name in self.path_columns if name not in names)]
        return self._for_columns(names)._first_missing(names)

    def _first_missing(self, all_names: Sequence[str]) -> ColumnError | None:
        names = self._candidates(all_names)
        options, needs, found = self.effective_options(names), self.needs, listed(all_names)
        for parameter, wanted in (
            ("text_columns", options.text_columns if not needs.id else ()),
            ("label_column", options.label_columns if needs.labels else ()),
            ("id_column", (options.id_column,)),
            ("keep_columns", options.keep_columns),
            ("html_columns", options.html_columns),
            ("ignore_columns", options.ignore_columns),
        ):
            for name in wanted:
                if name and not matching(all_names, [name]):
                    is_given = name in self.options.named_columns + options.ignore_columns
                    who = Option(parameter) if is_given else "the store's mapping"
                    template = "there is no column {name!r}, which {who} names. Columns found: {found}"
                    message = Message(template, name=name, who=who, found=found)
                    return ColumnError(message, parameter=parameter)
        has_id, alternative = bool(matching(names, self.id_names)), ""
        if needs.id and not has_id:
            role, parameter = "id", "id_column"
        elif (needs.text or not has_id) and not matching(names, self.text_names):
            role, parameter = "text", "text_columns"
            alternative = "" if needs.text else Message(", or an id column with {option.id_column}")
        elif needs.labels and not matching(names, self.label_names + self._free([SPACY_LABELS])):
            role, parameter = "label", "label_column"
        else:
            return None
        if taken := matching(names, matching(_USUAL_NAMES[role], self.evidence_names)):
            template = (
                "there is no {role} column but {name!r}, which cannot also be a feature column or the time "
                "column. Columns found: {found}. Name another with {cure}"
            )
            message = Message(template, role=role, name=taken[0], found=found, cure=Option(parameter))
            return ColumnError(message, parameter=parameter)
        template = "there is no {role} column. Columns found: {found}. Name it with {cure}{alternative}"
        message = Message(template, role=role, found=found, cure=Option(parameter), alternative=alternative)
        return ColumnError(message, parameter=parameter)

    def require(self, names: Sequence[str]) -> None:
        """Raise `ColumnError` if a required column is not among these."""
        if error := self.missing_column_error(names):
            raise error

    def _choose_evidence(
        self, names: Sequence[str], taken: Sequence[str | None]
    ) -> Iterator[tuple[str, str]]:
        """Yield the metadata key and the input's spelling of each feature or time column among these."""
        for name in self.evidence_names:
            key = metadata_key(name)
            # A flat table has no `metadata` object, and may spell the keys of one either way.
            spellings = [name]
            if not matching(names, ["metadata"]) and not matching(filter(None, taken), [key]):
                spellings += [key, f"metadata.{key}"]
            parameter = "time_column" if name == self.evidence.time_column else "feature_columns"
            if column := next(filter(None, (_pick(names, [x], name, parameter) for x in spellings)), None):
                yield first_named(self.options.keep_columns, [key]) or key, column

    def _choose_texts(self, names: Sequence[str], id_column: str | None, labels: Sequence[str]) -> list[str]:
        """Choose the text columns. There are none if the rows are to be identified by their ids."""
        usual = self._free(TEXT_NAMES)
        unclear = not self.options.text_columns and len(matching(names, usual)) > 1
        if self.needs.id or (id_column and unclear and not self.needs.text):
            return []
        if self.options.text_columns:
            columns = [_pick(names, [name], "the text", "text_columns") for name in self.options.text_columns]
        else:
            columns = [_pick(names, usual, "the text", "text_columns", taken=(id_column, *labels))]
        return [column for column in columns if column is not None]

    def _choose_labels(self, names: Sequence[str], id_column: str | None) -> tuple[str, ...]:
        """Choose the label columns. If labels are optional, an unclear choice gives none and no error."""
        given = self.options.label_columns
        if not self.needs.labels:
            found = matching(names, self.label_names)
            return tuple(found) if len(found) == (len(given) or 1) else ()
        if given:
            return tuple(filter(None, (_pick(names, [name], "the label", "label_column") for name in given)))
        taken = (id_column, *matching(names, (*self.options.text_columns, *self.needs.other_labels)))
        column = (
            first_named(names, self.needs.preferred_labels)
            or _pick(names, self.label_names, "the label", "label_column", taken)
            or first_named(names, self._free([SPACY_LABELS]))
        )
        return (column,) if column else ()


def without_evidence_in(mapping: ColumnMapping, names: Sequence[str]) -> ColumnMapping:
    """Return a mapping in which none of these columns is a feature column or the time column."""
    if not names:
        return mapping
    features = tuple(name for name in mapping.feature_columns if not matching(names, [name]))
    if mapping.time_column and matching(names, [mapping.time_column]):
        mapping = replace(mapping, time_column=None, date_order=None)
    return replace(mapping, feature_columns=features)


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
    """Format names as a quoted list for a message, shortening long names and long lists."""
    shown = [repr(name if len(name) <= 40 else name[:40] + "...") for name in names[:_MAX_LISTED]]
    if len(names) > _MAX_LISTED:
        shown.append("...")
    return ", ".join(shown) or "none"


def first_named(names: Iterable[str], preferred: Iterable[str]) -> str | None:
    """Return the name that matches the earliest of `preferred`, or None if none matches."""
    return next((name for wanted in preferred for name in matching(names, [wanted])), None)


def _pick(
    names: Sequence[str], wanted: Sequence[str], what: str, parameter: str, taken: Sequence[str | None] = ()
) -> str | None:
    """Return the one column that matches `wanted`, or None. Raise `ColumnError` if several are equally good.

    An exact spelling is preferred, and then a column that is not `taken` by another role. The error names the
    role as `what`, and the option that would settle the choice as `parameter`.
    """
    found = matching(names, wanted)
    if len(found) > 1:
        exact = [name for name in found if len(wanted) == 1 and name == wanted[0]]
        found = exact or [name for name in found if name not in taken] or found
    if len(found) > 1:
        cure = "Rename all but one"
        if len(set(found)) > 1:
            cure = Message("Choose with {name}", name=Option(parameter))
        cause = f"more than one column could hold {what}: {listed(found)}. Columns found: {listed(names)}"
        raise ColumnError(Message("{cause}. {cure}", cause=cause, cure=cure), parameter=parameter)
    return found[0] if found else None
