"""The failures that ngstore expects. Each message names the cause and, where there is one, the remedy.

A message that names an option or a command is a `Message`, which each interface words in its own terms.
"""

from copy import copy
from typing import Any, Self

from ngstore.messages import Message


class NgstoreError(Exception):
    """The base class of every expected failure. The command line prints these without a traceback."""

    #: The kind of failure, for programs. It is more specific than the class where a program may need that.
    code = "failed"

    def __init__(self, message: str, *, code: str | None = None, parameter: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code
        #: The argument, or the field of `ReadOptions`, that caused the failure or would fix it.
        self.parameter = parameter

    @property
    def message(self) -> str:
        """The original message. Unlike `str(error)`, this keeps a `Message` with its template."""
        message: str = self.args[0]
        return message

    def at(self, place: str | None) -> Self:
        """Return a copy of this error whose message begins with the place where it happened."""
        placed = copy(self)
        if place:
            placed.args = (Message("{place}: {cause}", place=place, cause=self.message),)
        return placed


class InputError(NgstoreError):
    """A file, a row or an argument cannot be used."""

    code = "bad_input"


class SpecError(NgstoreError):
    """A model spec names an unknown plugin or option, or gives a value that does not fit."""

    code = "bad_spec"


class PluginError(NgstoreError):
    """A plugin cannot be loaded, or broke its contract."""

    code = "plugin_failed"


class StoreError(NgstoreError):
    """The database cannot be reached, is not a usable store, or refused the work."""

    code = "store_failed"


class NoStoreError(StoreError):
    """There is no store at this path or URL yet."""

    code = "no_store"


class ConfirmationError(NgstoreError):
    """A change looks like a mistake, so it was not made. The caller can confirm it with `yes`."""

    code = "needs_confirmation"

    def __init__(self, message: str, *, confirmation: str = "", harms: frozenset[str] = frozenset()) -> None:
        super().__init__(message, parameter="yes")
        #: A token to pass as `yes`. It allows the change that the message describes, and no other.
        self.confirmation = confirmation
        #: A key for each loss and each warning. A later plan needs a new confirmation if it has more.
        self.harms = harms


class GateError(NgstoreError):
    """An import would make the answers to a test set worse, so it was not made."""

    code = "worse"

    def __init__(self, message: str, *, verdict: Any = None) -> None:
        super().__init__(message, parameter="test")
        #: The `GateVerdict`, with the figures and the categories that fell.
        self.verdict = verdict


class ConflictError(NgstoreError):
    """A document has changed since the revision that the caller saw."""

    code = "changed"
