"""Messages that name an option or a command, which each interface calls by a name of its own.

A `Message` is a string that is worded for Python. It also keeps its template and its values, so the command
line and the page can word it again. A user's text is only ever a value, so nothing in it is interpreted.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self, TypeVar

_Result = TypeVar("_Result", bound=Any)


class Option(NamedTuple):
    """An argument of a `Store` method, or a field of `ReadOptions`."""

    name: str


class Command(NamedTuple):
    """A method of `Store`, with the argument or the true flag that the reader should give it."""

    method: str
    argument: str | None = None
    flag: str | None = None


class Vocabulary:
    """The names of options and commands in Python. Each other interface has a subclass."""

    def option(self, name: str) -> str:
        """Return this interface's name for an option."""
        return f"`{name}`"

    def command(self, command: Command) -> str:
        """Return this interface's name for a command."""
        if command.flag:
            return f"`Store.{command.method}({command.flag}=True)`"
        if command.argument:
            return f"`Store.{command.method}({command.argument!r})`"
        return f"`Store.{command.method}()`"

    def word(self, value: Any) -> Any:
        """Return a message, an option or a command in this interface's words. Other values are unchanged."""
        if isinstance(value, Option):
            return self.option(value.name)
        if isinstance(value, Command):
            return self.command(value)
        if isinstance(value, Message):
            return self.fill(value.template, value.values)
        return value

    def word_result(self, result: _Result) -> _Result:
        """Return a copy of a result whose lists of messages are in this interface's words."""
        worded = {
            name: type(items)(map(self.word, items))
            for name, items in vars(result).items()
            if isinstance(items, list | tuple)
        }
        return replace(result, **worded)

    def fill(self, template: str, values: dict[str, Any]) -> str:
        """Format a template with its values, naming options and commands in this interface's words."""
        worded = {name: self.word(value) for name, value in values.items()}
        return template.format(option=_ByName(Option, self), command=_ByName(Command, self), **worded)


class _ByName:
    """Resolves `{option.yes}` or `{command.upgrade}` in a template.

    The result is a vocabulary's words, or without a vocabulary the `Option` or `Command` itself.
    """

    def __init__(self, kind: type[Option] | type[Command], vocabulary: Vocabulary | None = None) -> None:
        self._kind = kind
        self._vocabulary = vocabulary

    def __getattr__(self, name: str) -> Any:
        reference = self._kind(name)
        return self._vocabulary.word(reference) if self._vocabulary else reference


#: The fields that every template may use besides its own values.
REFERENCES = {"option": _ByName(Option), "command": _ByName(Command)}


class Message(str):
    """A `str.format` template with its values. The template must be a constant, and never an f-string.

    >>> Message("there is no column {name!r}: choose one with {option.id_column}", name="key")
    "there is no column 'key': choose one with `id_column`"
    """

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> Self:
        message = super().__new__(cls, Vocabulary().fill(template, values))
        message.template, message.values = template, values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        """Pickle the template and values, so that a message from a worker can still be reworded."""
        return (self.template,), self.values


def joined(parts: Iterable[str], separator: str = " ") -> Message:
    """Join strings and messages into one message, which `str.join` would flatten."""
    values = {f"part{number}": part for number, part in enumerate(parts)}
    return Message(separator.join(f"{{{name}}}" for name in values), **values)


def percent(share: float | None) -> str:
    """Format a share as a whole percentage. Only the whole of it is 100%."""
    if share is None:
        return ""
    return f"{share if share >= 1 else min(share, 0.99):.0%}"


def counted(number: int, thing: str, plural: str | None = None) -> str:
    """Format a number with its noun, as in "1 text" or "1,200 texts"."""
    return f"{number:,} {thing if number == 1 else plural or thing + 's'}"


def some_of(names: Sequence[str], limit: int = 8) -> str:
    """List the first names, and say how many more there are."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
