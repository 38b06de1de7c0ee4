"""A run's figures for each value of a metadata key."""

from collections.abc import Iterable, Iterator, Sequence

from ngstore.core.documents import Document, digest, id_for
from ngstore.core.metadata import as_value
from ngstore.errors import InputError
from ngstore.evaluation import metrics
from ngstore.readers.columns import first_named, listed
from ngstore.results import Slice
from ngstore.storage.tables.runs import Outcome


def value_of(document: Document, key: str) -> str | None:
    """From its metadata, or else from its row or its source."""
    for values in (document.metadata, document.columns, {"source": document.source}):
        if values and (name := key if key in values else first_named(values, [key])) is not None:
            return as_value(values[name])
    return None


def require_key(documents: Sequence[Document], key: str, parameter: str) -> None:
    if documents and all(value_of(document, key) is None for document in documents):
        known = sorted(
            {name for document in documents for name in document.metadata or document.columns or ()}
        )
        raise InputError(
            f"no document has a value for {key!r}, which `{parameter}` names. Keys found: {listed(known)}. "
            "`keep_columns` stores a column as metadata",
            parameter=parameter,
        )


class Slicer:
    def __init__(self, keys: Sequence[str]) -> None:
        self.keys = list(dict.fromkeys(keys))
        self._values: dict[tuple[str, str], list[str | None]] = {}

    def watch(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Notes the test documents' values as they pass."""
        witnesses: dict[str, Document] = {}
        for document in documents:
            if self.keys:
                values = [value_of(document, key) for key in self.keys]
                self._values[document.id or id_for(document.text), digest(document.text)] = values
                witnesses |= {
                    k: document
                    for k, x in zip(self.keys, values, strict=True)
                    if x is not None or k not in witnesses
                }
            yield document
        for key, document in witnesses.items():
            require_key([document], key, "by")

    def slices(self, outcomes: Sequence[Outcome]) -> list[Slice]:
        """By key, and then by value, with the documents that have none last."""
        found = []
        for place, key in enumerate(self.keys):
            members: dict[str | None, list[Outcome]] = {}
            for outcome in outcomes:
                members.setdefault(self._values[outcome.document, outcome.hash][place], []).append(outcome)
            for value in sorted(members, key=lambda value: (value is None, value)):
                own = members[value]
                found.append(Slice(key, value, len(own) // metrics.repeats_in(own), *metrics.figures(own)))
        return found
