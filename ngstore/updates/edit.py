"""Running a change in its own transaction, and asking for confirmation before it does harm."""

import getpass
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar, cast

from ngstore.core.documents import clean_id, digest
from ngstore.errors import ConfirmationError, ConflictError
from ngstore.messages import joined
from ngstore.runtime.progress import note
from ngstore.runtime.workers import Workers
from ngstore.storage.admin import erasure
from ngstore.storage.backends.base import Database, Transaction
from ngstore.storage.tables import journal, revisions
from ngstore.updates import guard, repeats
from ngstore.updates.plan import Doubt, Plan

P = ParamSpec("P")
T = TypeVar("T")

#: How a change is confirmed. True allows any change. The `confirmation` string of a `ConfirmationError`
#: allows only the change that the error described. A function receives that description and decides.
Yes = bool | str | Callable[[str], bool]


@dataclass(frozen=True)
class Edit:
    """One attempt at a change: an open transaction, and the caller's settings."""

    transaction: Transaction
    workers: Workers
    author: str | None
    #: What the user has confirmed: everything (True), the harms with this token, or at most these harms.
    consent: bool | str | frozenset[str]
    #: In a dry run, the transaction only reads, or else is rolled back.
    dry_run: bool
    #: The revision that the caller last saw, if it gave one. Later changes to its documents are conflicts.
    seen: int | None
    #: The key by which the same request is recognised if it comes again.
    request: str | None

    def require_unchanged(self, ids: Iterable[str]) -> None:
        """Raise `ConflictError` if any of these documents has changed since the caller's revision."""
        if self.seen is None or self.seen == self.transaction.state.revision:
            return
        names = {digest(name): name for name in ids}
        if row := journal.last_change(self.transaction, names, self.seen):
            later = revisions.since(self.transaction, row.revision)[0]
            message = f"{later.author or 'somebody'} has changed '{names[row.key]}' since you saw it"
            raise ConflictError(
                f"{message}, in revision {later.id}. Nothing was changed.", parameter="revision"
            )

    def require_consent(self, plan: Plan) -> list[str]:
        """Raise `ConfirmationError` if the guard has doubts about a plan that the user has not confirmed.

        A dry run returns the doubts' messages instead of raising.
        """
        if self.consent is True:
            return []
        doubts = guard.doubts(plan, self.transaction.state.documents)
        if not doubts and not self.consent:
            return []
        harms = guard.harms(plan, doubts)
        if isinstance(self.consent, frozenset):
            is_confirmed = harms <= self.consent
        else:
            is_confirmed = not harms or self.consent == guard.token(harms)
        if is_confirmed:
            return []
        if self.consent:
            effects = [] if doubts else plan.effects.update_fields(plan.named_categories)["effects"]
            doubts.insert(
                0, Doubt("changed", joined(["The store has changed since you were asked.", *effects]))
            )
        messages = [doubt.message for doubt in doubts]
        if not self.dry_run:
            raise ConfirmationError(joined(messages), harms=harms, confirmation=guard.token(harms))
        note(joined(["A real run would ask first:", *messages]))
        return messages


@dataclass(frozen=True)
class Editor:
    """Runs changes with the settings that they all share, which `Store.train` describes."""

    database: Database
    workers: Workers
    author: str | None = None
    yes: Yes = False
    compact: bool = True
    dry_run: bool = False
    seen: int | None = None
    #: Whether to make the store if there is none.
    create: bool = False
    #: The caller's name for a relabelling or an undo, which is then applied once however often it is sent.
    request_id: str | None = None
    #: Whether a dry run needs to write. It then takes the write lock, and is rolled back.
    rehearses: bool = False

    def run(self, change: Callable[Concatenate[Edit, P], T], *args: P.args, **named: P.kwargs) -> T:
        """Call `change` in a transaction, commit it, and rewrite the store if a text was erased.

        If the change needs confirmation and `yes` is a function, that function is asked. The change is then
        planned again, because the store may have changed in the meantime.
        """
        database = self.database
        author = clean_id(self.author or "") or _login_name()
        consent: bool | str | frozenset[str] = False if callable(self.yes) else self.yes
        request = repeats.request_key(self.request_id, args) if self.request_id else None
        while True:
            try:
                with self._transaction() as transaction:
                    if transaction.state.erasure == "log" and not self.dry_run and not database.has_log():
                        transaction.set_state(erasure=None)
                    if request and (earlier := repeats.earlier_result(transaction, request)):
                        return cast(T, earlier)
                    edit = Edit(transaction, self.workers, author, consent, self.dry_run, self.seen, request)
                    result = change(edit, *args, **named)
                break
            except ConfirmationError as question:
                # The question is asked between two transactions, so that no writer waits for a person.
                if not callable(self.yes) or not self.yes(question.message):
                    raise
                consent = question.harms
        if transaction.erased and self.compact and not self.dry_run:
            erasure.finish(database)
        return result

    def _transaction(self) -> AbstractContextManager[Transaction]:
        if not self.dry_run:
            return self.database.writing(create=self.create)
        return _rolled_back(self.database) if self.rehearses else self.database.reading()


class _RollbackError(Exception):
    """Ends a write transaction without a commit."""


@contextmanager
def _rolled_back(database: Database) -> Iterator[Transaction]:
    """Open a write transaction that is always rolled back."""
    with suppress(_RollbackError), database.writing() as transaction:
        yield transaction
        raise _RollbackError


def _login_name() -> str | None:
    with suppress(KeyError, OSError):  # A container may run as a user that has no name.
        return getpass.getuser()
    return None
