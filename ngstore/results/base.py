"""What all results share: a brief `repr`, a display in notebooks, and a way into pandas."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from typing import Any, ClassVar, Self, SupportsIndex, TypeVar, overload

from ngstore.errors import InputError

T = TypeVar("T")

#: About how many characters a `repr` spends on a list, and on each text or collection within a result.
_LIST_LENGTH, _FIELD_LENGTH = 1_500, 300


class Displayed:
    """Something that a notebook shows as HTML."""

    def _repr_html_(self) -> str:
        from ngstore.report.notebook import as_html  # Only a notebook needs it.

        return as_html(self)


class Result(Displayed):
    """The base of the dataclasses that `Store` returns."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    #: For a type with many fields, those that stand for it in a list or within another result.
    key_fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        # `dataclass` replaces a `__repr__` that is only inherited.
        cls.__repr__ = Result.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        values = (f"{x.name}={_brief(getattr(self, x.name))}" for x in fields(self) if x.repr)
        return f"{type(self).__name__}({', '.join(values)})"

    def to_frame(self) -> Any:
        """Return a pandas data frame with the result as its one row."""
        return data_frame([self])


class Compound(Result):
    """A result whose lists of further results are `Results`, so that each displays as a table."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, list) and value and isinstance(value[0], Result):
                object.__setattr__(self, name, Results(value))


class Tabular(Compound):
    """A result with one main table. Iterating over it yields that table's rows, which is what pandas reads.

    A type that is returned in lists must not be one, since pandas would take each item for a row of cells.
    """

    #: The field that holds the rows.
    _main_table: ClassVar[str]

    def __iter__(self) -> Iterator[Any]:
        yield from getattr(self, self._main_table)

    def to_frame(self) -> Any:
        """Return the main table as a pandas data frame."""
        return data_frame(list(self))


class Results(Displayed, list[T]):
    """A list of results, which prints briefly and displays as a table."""

    @overload
    def __getitem__(self, key: SupportsIndex) -> T: ...

    @overload
    def __getitem__(self, key: slice) -> Self: ...

    def __getitem__(self, key: SupportsIndex | slice) -> T | Self:
        if not isinstance(key, slice):
            return super().__getitem__(key)
        part = list.__new__(type(self))
        part.extend(super().__getitem__(key))
        vars(part).update(vars(self))
        return part

    def __repr__(self) -> str:
        return f"[{_first_of(map(_brief, self), len(self), _LIST_LENGTH)}]"

    def to_frame(self) -> Any:
        """Return a pandas data frame with a row for each result."""
        return data_frame(self, columns=getattr(self, "columns", None))


def data_frame(rows: list[Any], **settings: Any) -> Any:
    try:
        import pandas as pd
    except ImportError:
        raise InputError("to_frame() needs pandas: pip install pandas") from None
    return pd.DataFrame(rows, **settings)


def _brief(value: Any) -> str:
    """Return a value's `repr`, with long texts and collections shortened."""
    if isinstance(value, str) and len(value) > _FIELD_LENGTH:
        return repr(value[:_FIELD_LENGTH] + "…")
    if getattr(value, "ndim", 0):
        return f"<array of shape {value.shape}>"
    if isinstance(value, Result) and value.key_fields:
        named = (f"{name}={_brief(getattr(value, name))}" for name in value.key_fields)
        return f"{type(value).__name__}({', '.join(named)}, ...)"
    if isinstance(value, Results):
        return f"<{len(value):,} {type(value[0]).__name__}>" if value else "[]"
    if isinstance(value, Mapping):
        pairs = (f"{_brief(key)}: {_brief(item)}" for key, item in value.items())
        return "{" + _first_of(pairs, len(value), _FIELD_LENGTH) + "}"
    if isinstance(value, list):
        return f"[{_first_of(map(_brief, value), len(value), _FIELD_LENGTH)}]"
    if isinstance(value, tuple) and len(value) > 1:
        return f"({_first_of(map(_brief, value), len(value), _FIELD_LENGTH)})"
    return repr(value)


def _first_of(items: Iterable[str], total: int, length: int) -> str:
    """Join items until they have passed a length, and say how many are left out."""
    shown: list[str] = []
    for item in items:
        if length < 0:
            return ", ".join([*shown, f"... {total - len(shown):,} more"])
        shown.append(item)
        length -= len(item) + 2
    return ", ".join(shown)
