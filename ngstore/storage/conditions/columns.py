"""The columns that a condition can name, and their kinds."""

from dataclasses import dataclass, field

from ngstore.errors import InputError
from ngstore.storage.conditions.values import Kind

#: Columns by name, in their order. None stands for those of a source that only the database knows.
Columns = dict[str, Kind] | None

# SQLite does not know the type of a view's computed column, so the types are listed here by name.
# Every other column of a view is text, or ends in `_ts`. A test compares this list with Postgres's.
_NAMES = {
    Kind.JSON: "metadata options point versions",
    Kind.INTEGER: """
        added changed correct count documents expected experiment first_step fold folds guess_correct
        is_default last_step length n predicted rank removed repeats replay revision rule run seed
        seen_in_training step support undoes""",
    Kind.NUMBER: """
        accuracy accuracy_mean accuracy_sd calibration_error confidence f1 fit_seconds fraction frequency
        macro_f1 macro_f1_mean macro_f1_sd mean_confidence micro_f1 micro_f1_mean micro_f1_sd overconfidence
        precision recall score score_seconds threshold""",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_NUMBERED_VIEWS = ("experiments", "revisions", "rules", "runs")
_RECORD_COLUMNS = ("id", "text", "source", "metadata", "added_at")


def kind_of(view: str, column: str) -> Kind:
    if column == "id" and view in _NUMBERED_VIEWS:
        return Kind.INTEGER
    return _KINDS.get(column, Kind.TEXT)


@dataclass
class Scope:
    """The names that one query defines."""

    outer: "Scope | None" = None
    sources: dict[str, Columns] = field(default_factory=dict)
    #: The common table expressions of its WITH clause.
    tables: dict[str, Columns] = field(default_factory=dict)

    @classmethod
    def of_record(cls) -> "Scope":
        return cls(sources={"documents": {name: kind_of("documents", name) for name in _RECORD_COLUMNS}})

    def chain(self) -> list["Scope"]:
        """List this scope and those around it, from the inside out."""
        return [self, *self.outer.chain()] if self.outer else [self]

    def resolve(self, table: str, name: str) -> Kind:
        for scope in self.chain():
            sources = [columns for alias, columns in scope.sources.items() if table in ("", alias)]
            for columns in sources:
                if columns is not None and name in columns:
                    return columns[name]
            if None in sources:
                return Kind.UNKNOWN
        raise InputError(
            f"there is no column {table}{'.' if table else ''}{name}. A condition can use id, text, source, "
            "metadata and added_at, and a string goes in single quotes"
        )
