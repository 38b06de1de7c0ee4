"""Slices of a run: its metrics for each value of a metadata key."""

from collections.abc import Iterable, Iterator, Sequence

from ngstore.core.documents import Document, digest, id_for
from ngstore.core.metadata import as_value
from ngstore.errors import InputError
from ngstore.evaluation import metrics
from ngstore.messages import Message, Option
from ngstore.readers.columns import first_named, listed
from ngstore.results import Slice
from ngstore.storage.tables.runs import Outcome


def value_of(document: Document, key: str) -> str | None:
    """Return a document's value for a key, from its metadata, or else from its input row or its source."""
    for values in (document.metadata, document.columns, {"source": document.source}):
        if values and (name := key if key in values else first_named(values, [key])) is not None:
            return as_value(values[name])
    return None


def require_key(documents: Sequence[Document], key: str, parameter: str) -> None:
    """Raise an error if none of the documents has a value for the key that `parameter` names."""
    if documents and all(value_of(document, key) is None for document in documents):
        known = {name for document in documents for name in document.metadata or document.columns or ()}
        if first_named(known, [key]) is not None:
            template = "{key!r}, which {name} names, is blank in every document"
            raise InputError(Message(template, key=key, name=Option(parameter)), parameter=parameter)
        template = (
            "no document has a value for {key!r}, which {name} names. Keys found: {known}. "
            "{option.keep_columns} stores a column as metadata"
        )
        message = Message(template, key=key, name=Option(parameter), known=listed(sorted(known)))
        raise InputError(message, parameter=parameter)


class Slicer:
    """Collects the test documents' values for some metadata keys, and computes the metrics for each value."""

    def __init__(self, keys: Sequence[str]) -> None:
        self.keys = list(dict.fromkeys(keys))
        self._values: dict[tuple[str, str], list[str | None]] = {}

    def watch(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Yield the documents unchanged, and record their values, so that a file is read only once.

        After the last document, raise an error if some key had no value in any of them.
        """
        examples: dict[str, Document] = {}
        for document in documents:
            if self.keys:
                values = [value_of(document, key) for key in self.keys]
                self._values[document.id or id_for(document.text), digest(document.text)] = values
                for key, value in zip(self.keys, values, strict=True):
                    if value is not None or key not in examples:
                        examples[key] = document
            yield document
        for key, document in examples.items():
            require_key([document], key, "by")

    def slices(self, outcomes: Sequence[Outcome]) -> list[Slice]:
        """Return the metrics for each key and value, in order. Documents without a value come last."""
        found = []
        for place, key in enumerate(self.keys):
            members: dict[str | None, list[Outcome]] = {}
            for outcome in outcomes:
                members.setdefault(self._values[outcome.document, outcome.hash][place], []).append(outcome)
            for value in sorted(members, key=lambda value: (value is None, value)):
                own = members[value]
                found.append(Slice(key, value, len(own) // metrics.repeats_in(own), *metrics.figures(own)))
        return found
