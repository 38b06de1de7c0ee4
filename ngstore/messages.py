"""Messages that name an option or a command, which each interface calls by a name of its own.

A `Message` is a string that is worded for Python. It also keeps its template and its values, so the command
line and the page can word it again. A user's text is only ever a value, so nothing in it is interpreted.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self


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
        return f"`{name}`"

    def command(self, command: Command) -> str:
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

    def fill(self, template: str, values: dict[str, Any]) -> str:
        worded = {name: self.word(value) for name, value in values.items()}
        return template.format(option=_ByName(self, Option), command=_ByName(self, Command), **worded)


class _ByName:
    """Turns `{option.yes}` and `{command.upgrade}` in a template into a vocabulary's words."""

    def __init__(self, vocabulary: Vocabulary, kind: type[Option] | type[Command]) -> None:
        self._vocabulary = vocabulary
        self._kind = kind

    def __getattr__(self, name: str) -> str:
        return str(self._vocabulary.word(self._kind(name)))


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
        return (self.template,), self.values


def joined(parts: Iterable[str], separator: str = " ") -> Message:
    """Join strings and messages into one message, which `str.join` would flatten."""
    values = {f"part{number}": part for number, part in enumerate(parts)}
    return Message(separator.join(f"{{{name}}}" for name in values), **values)
