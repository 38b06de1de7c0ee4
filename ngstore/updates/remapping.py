"""What an input's options do to the column mapping that a store remembers."""

from dataclasses import dataclass, replace

from ngstore.readers import mapping
from ngstore.readers.inputs import Input
from ngstore.results import ColumnMapping
from ngstore.storage.backends.base import Transaction
from ngstore.updates.edit import Edit


@dataclass(frozen=True)
class Remapping:
    old: ColumnMapping
    new: ColumnMapping

    @staticmethod
    def of(transaction: Transaction, given: Input) -> "Remapping":
        """The input must have been read."""
        old, options = mapping.unpacked(transaction.state.mapping), given.options
        new = ColumnMapping() if options.forget_mapping else old
        if given.report.has_columns or "fasttext" in given.report.formats:
            new = mapping.updated(new, options)
        # That is a fact about the store's labels, whatever the input.
        separator = options.path_separator or old.path_separator or ("/" if new.level_columns else None)
        return Remapping(old, replace(new, path_separator=separator))

    @property
    def changes(self) -> list[str]:
        return mapping.differences(self.old, self.new)

    def save(self, edit: Edit) -> None:
        if self.new != self.old:
            edit.journal.set_state(mapping=mapping.packed(self.new))
