"""Updating the column mapping that a store remembers, from the options of an input that has been read."""

from dataclasses import replace

from ngstore.readers import mapping
from ngstore.readers.inputs import Input
from ngstore.results import ColumnMapping


def after_input(old: ColumnMapping, given: Input) -> ColumnMapping:
    """Return the mapping that a store remembers after this input."""
    options = given.options
    new = ColumnMapping() if options.forget_mapping else old
    if given.report.has_columns or "fasttext" in given.report.formats:
        new = mapping.updated(new, options if given.report.has_columns else replace(options, encoding=None))
    if options.encoding and given.report.has_columns:
        new = replace(new, encoding_columns=given.report.columns)
    new = mapping.with_evidence(new, options)
    if given.report.table:
        new = mapping.with_table(new, given.report.table)
    # The separator describes the store's labels, so it is kept even if the mapping is forgotten.
    default = "/" if new.level_columns else None
    return replace(new, path_separator=options.path_separator or old.path_separator or default)


def named_by(given: Input) -> ColumnMapping:
    """Return the parts of a mapping that the input's own options name."""
    return after_input(ColumnMapping(), given)
