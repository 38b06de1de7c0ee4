"""One revision in the making: its transaction, its journal, and the questions that may stop it."""

import getpass
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from ngstore.documents import clean_id, digest
from ngstore.errors import ConfirmationError, ConflictError
from ngstore.progress import note
from ngstore.storage.admin import erasure
from ngstore.storage.backends.base import Database, Transaction
from ngstore.storage.tables import journal, revisions
from ngstore.updates.journal import Journal
from ngstore.workers import Workers

P = ParamSpec("P")
T = TypeVar("T")

#: Whether to go on with a change that looks like a mistake; or a function that is told why, and decides.
Yes = bool | Callable[[str], bool]


@dataclass(frozen=True)
class Edit:
    transaction: Transaction
    workers: Workers
    journal: Journal
    author: str | None
    confirmed: bool
    #: If so, the transaction only reads.
    dry_run: bool
    #: The revision that the caller saw, if it has named one.
    seen: int | None

    def require_unchanged(self, ids: Iterable[str]) -> None:
        if self.seen is None or self.seen == self.transaction.state.revision:
            return
        names = {digest(name): name for name in ids}
        if row := journal.last_change(self.transaction, names, self.seen):
            later = revisions.since(self.transaction, row.revision)[0]
            message = f"{later.author or 'somebody'} has changed '{names[row.key]}' since you saw it"
            raise ConflictError(
                f"{message}, in revision {later.id}. Nothing was changed.", parameter="revision"
            )

    def ask(self, doubts: Iterable[str]) -> None:
        """Stop here if there are any, unless the change is confirmed already."""
        if not self.confirmed and (found := list(doubts)):
            if not self.dry_run:
                raise ConfirmationError(" ".join(found), parameter="yes")
            note(f"A real run would ask first: {' '.join(found)}")


@dataclass(frozen=True)
class Editor:
    """The settings that all changes share, as `Store.train` describes them."""

    database: Database
    workers: Workers
    author: str | None = None
    yes: Yes = False
    compact: bool = True
    dry_run: bool = False
    seen: int | None = None
    #: Whether to make the store if there is none.
    create: bool = False

    def run(self, change: Callable[Concatenate[Edit, P], T], *args: P.args, **named: P.kwargs) -> T:
        try:
            return self._attempt(lambda edit: change(edit, *args, **named), confirmed=self.yes is True)
        except ConfirmationError as doubt:
            # Asked between two transactions, so that no writer waits on a person.
            if not callable(self.yes) or not self.yes(str(doubt)):
                raise
        return self._attempt(lambda edit: change(edit, *args, **named), confirmed=True)

    def _attempt(self, change: Callable[[Edit], T], *, confirmed: bool) -> T:
        database, author = self.database, clean_id(self.author or "") or _login_name()
        with database.reading() if self.dry_run else database.writing(create=self.create) as transaction:
            if transaction.state.erasure == "log" and not self.dry_run and not database.has_log():
                transaction.set_state(erasure=None)
            result = change(
                Edit(
                    transaction,
                    self.workers,
                    Journal(transaction),
                    author,
                    confirmed,
                    self.dry_run,
                    self.seen,
                )
            )
        if transaction.erased and self.compact:
            erasure.finish(database)
        return result


def _login_name() -> str | None:
    with suppress(KeyError, OSError):  # a container may run as a user that has no name
        return getpass.getuser()
    return None
