"""Taking the values of a record's feature columns from its metadata."""

from collections.abc import Mapping, Sequence
from typing import Any

from ngstore.core.metadata import as_value


def features_of(metadata: Mapping[str, Any] | None, columns: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Return a record's values by feature column. A column in which it has no value is left out."""
    values = {name: as_value((metadata or {}).get(name)) for name in columns}
    return {name: (value,) for name, value in values.items() if value}
