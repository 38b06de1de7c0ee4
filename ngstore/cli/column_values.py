"""The option `--value`, which gives a `--text` its values in the feature columns."""

from typing import Annotated, Any

from click import BadParameter

import ngstore
from ngstore.cli.parameters import Option
from ngstore.core.column_names import feature_key, metadata_key
from ngstore.errors import InputError
from ngstore.readers.columns import listed

Values = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=VALUE", help="For --text: its value in a feature column. May be repeated."),
]


def as_metadata(
    given: list[str] | None, answering: "ngstore.Store | ngstore.ModelFile"
) -> dict[str, Any] | None:
    """Return the values by column. A name that no model or rule reads is refused, as it is likely a typo."""
    if not given:
        return None
    columns = answering.feature_columns()
    read_by_rules = [rule.column for rule in answering.policy().rules if rule.column]
    values: dict[str, list[str]] = {}
    for pair in given:
        name, equals, value = pair.partition("=")
        if not equals:
            raise BadParameter(f"--value takes COLUMN=VALUE, and {pair!r} has no '='")
        column = next((x for x in (*columns, *read_by_rules) if feature_key(x) == feature_key(name)), None)
        if column is None:
            raise InputError(f"{name!r} is not a feature column. Feature columns: {listed(columns)}")
        values.setdefault(metadata_key(column), []).append(value)
    return {column: own[0] if len(own) == 1 else own for column, own in values.items()}
