"""The effects of a plan on the store, which are worked out before anything is written."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from ngstore.core.documents import label_key, label_keys, usual_spelling
from ngstore.core.labelling import Labelling
from ngstore.core.metadata import loses_a_value
from ngstore.messages import counted, some_of
from ngstore.results import CategoryLoss
from ngstore.storage.schema import CategoryRow
from ngstore.storage.tables.documents import DocumentHeader

_NO_SOURCE = "a program"

#: A document's labels before a change and after it.
Move = tuple[tuple[str, ...], tuple[str, ...]]


def kind_of(old: DocumentHeader | None, new: DocumentHeader | None) -> str:
    """Return whether a document is "added", "removed", "changed" or "unchanged".

    A document whose source alone differs counts as unchanged, because no answer depends on its source.
    """
    if not old:
        return "added"
    if not new:
        return "removed"
    if (old.hash, old.labels, old.metadata) == (new.hash, new.labels, new.metadata):
        return "unchanged"
    return "changed"


def drops_correction(old: Labelling, new: Labelling) -> bool:
    """Return whether a change replaces the labels that a person gave with different, uncorrected ones."""
    return bool(old.corrected and not new.corrected) and label_keys(old.labels) != label_keys(new.labels)


class Effects:
    """Totals of what a plan changes, taken from document headers. The guard and the summaries read them."""

    def __init__(self, categories: Sequence[CategoryRow]) -> None:
        #: The categories before the changes, by key.
        self.categories = {row.folded: row for row in categories}
        #: The number of changes of each kind (see `kind_of`) to documents, and to texts that are unlabelled
        #: both before and after.
        self.documents: Counter[str] = Counter()
        self.waiting: Counter[str] = Counter()
        #: The ids whose texts are erased, and those that lose their saved answers and no text.
        self.erased: list[str] = []
        self.erased_answers: set[str] = set()
        #: The number of stored ids that the changes also have, and those ids whose text is replaced. Both are
        #: keyed by the document's earlier source, or by None if its source stays the same.
        self.shared: Counter[str | None] = Counter()
        self.replaced: dict[str | None, list[str]] = defaultdict(list)
        #: The new metadata of each text whose old metadata loses a value, by id.
        self.overwritten_metadata: dict[str, str | None] = {}
        self.relabelled: dict[str, Move] = {}
        #: The ids of the documents that leave each category, by the category's key.
        self.leaving: dict[str, list[str]] = defaultdict(list)
        #: The keys of the labels that stay on some document, other than through a person's correction.
        self._kept_keys: set[str] = set()
        #: How often each spelling of a new category is used, by its key.
        self._new_spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.dropped_corrections: list[str] = []

    def add(self, old: DocumentHeader | None, new: DocumentHeader | None) -> None:
        """Count one change. None means that the document does not exist on that side of it."""
        old_labels, new_labels = old.labels if old else (), new.labels if new else ()
        if old_labels:
            self.documents[kind_of(old, new)] += 1
        elif new_labels:
            self.documents["added"] += 1
        else:
            self.waiting[kind_of(old, new)] += 1
        if old_labels != new_labels:
            self._add_labels(old, new_labels, stays=new is not None)
        if old and not new:
            self.erased.append(old.id)
        if old and new:
            other_source = None if old.source == new.source else old.source or _NO_SOURCE
            self.shared[other_source] += 1
            if old.hash != new.hash:
                self.replaced[other_source].append(old.id)
            if loses_a_value(old.metadata, new.metadata):
                self.overwritten_metadata[old.id] = new.metadata
            if not new.labelling.corrected:
                self._kept_keys.update(label_key(label) for label in new_labels if label in old_labels)
            if drops_correction(old.labelling, new.labelling):
                self.dropped_corrections.append(old.id)

    @property
    def new_categories(self) -> dict[str, str]:
        """The name that each new category will have, by its key."""
        return {key: usual_spelling(spellings) for key, spellings in self._new_spellings.items()}

    def _add_labels(self, old: DocumentHeader | None, labels: tuple[str, ...], *, stays: bool) -> None:
        """Note the categories that a change creates or leaves. `stays` is false if the document is erased."""
        new_keys = {label_key(label): label for label in labels}
        for key, label in new_keys.items():
            if key not in self.categories:
                self._new_spellings[key][label] += 1
        if old and old.labels:
            old_keys = label_keys(old.labels)
            for key in old_keys - new_keys.keys():
                self.leaving[key].append(old.id)
            if stays and old_keys != new_keys.keys():
                self.relabelled[old.id] = old.labels, labels

    @property
    def all_replaced(self) -> list[str]:
        """The ids whose texts are replaced, from all sources."""
        return [name for ids in self.replaced.values() for name in ids]

    def category_losses(self, named: Collection[str]) -> list[CategoryLoss]:
        """Return the categories that lose most of their documents, except those with the `named` keys."""
        losses = [
            CategoryLoss(row.name, row.documents, len(self.leaving.get(key, ())))
            for key, row in self.categories.items()
            if key not in named
        ]
        large = [loss for loss in losses if 2 * loss.lost > loss.documents]
        return sorted(large, key=lambda loss: (-loss.lost, loss.name))

    def implied_renames(self, named: Collection[str]) -> dict[str, str]:
        """Return the old and new names of categories that the input's source seems to have renamed.

        That is assumed when the input no longer uses a name, and most of its documents move to a name that is
        new or has been given up too. Categories with the `named` keys are left out.
        """
        given_up = {
            key: ids
            for key, ids in self.leaving.items()
            if key not in self._kept_keys and key not in named and len(ids) > 1
        }
        free = self.new_categories.keys() | given_up.keys()
        found = {}
        for key, ids in given_up.items():
            moves = (self.relabelled[name] for name in ids if name in self.relabelled)
            gained = (label for old, new in moves for label in new if label not in old)
            for target, moved in Counter(x for x in gained if label_key(x) in free).most_common(1):
                if 2 * moved > self.categories[key].documents:
                    found[self.categories[key].name] = target
        return found

    def update_fields(self, named: Collection[str]) -> dict[str, Any]:
        """Return the fields of an `Update`. `named` are the keys of the categories that the command named."""
        losses = self.category_losses(named)
        return {
            **self.documents,
            "new_categories": sorted(self.new_categories.values()),
            "dropped_corrections": sorted(self.dropped_corrections),
            "replaced": len(self.all_replaced),
            "relabelled": len(self.relabelled),
            "to_inbox": sum(not labels for _, labels in self.relabelled.values()),
            "inbox_added": self.waiting["added"],
            "inbox_changed": self.waiting["changed"],
            "inbox_removed": self.waiting["removed"],
            "answers_removed": len(self.erased_answers),
            "category_losses": losses,
            "effects": list(self._sentences(losses)),
        }

    def erased_parts(self, qualifier: str = "") -> list[str]:
        """Return a phrase for each kind of record that is erased. `qualifier` follows that for documents."""
        parts = []
        if self.documents["removed"]:
            parts.append(counted(self.documents["removed"], "document") + qualifier)
        if self.waiting["removed"]:
            parts.append(f"{counted(self.waiting['removed'], 'text')} in the inbox")
        if self.erased_answers:
            parts.append(f"the saved answers for {counted(len(self.erased_answers), 'id')}")
        return parts

    def _sentences(self, losses: Sequence[CategoryLoss]) -> Iterator[str]:
        """Yield sentences about the effects. They have no tense, so they suit a dry run and a real one."""
        if erased := self.erased_parts():
            yield f"Erased: {', '.join(erased)}."
        if replaced := self.all_replaced:
            yield f"Texts replaced: {len(replaced):,} ({some_of(replaced)})."
        if self.overwritten_metadata:
            yield f"Metadata overwritten: {counted(len(self.overwritten_metadata), 'record')}."
        taken = Counter({source: n for source, n in self.shared.items() if source not in (None, _NO_SOURCE)})
        if taken:
            sources = some_of([str(source) for source, _ in taken.most_common()])
            yield (
                f"Source changed: {counted(taken.total(), 'record')}, until now from {sources}. "
                "Only a sync of a record's new source can erase it."
            )
        if self.relabelled:
            [(move, documents)] = Counter(self.relabelled.values()).most_common(1)
            share = "" if documents == len(self.relabelled) else f" {documents:,} of them"
            yield f"Labels changed: {counted(len(self.relabelled), 'document')},{share} {described(move)}."
        if new := sorted(self.new_categories.values()):
            yield f"New {'category' if len(new) == 1 else 'categories'}: {some_of(new)}."
        if losses:
            lost = [f"{x.name} ({x.lost:,} of {x.documents:,})" for x in losses]
            yield f"Losing most or all of their documents: {some_of(lost)}."
        if dropped := sorted(self.dropped_corrections):
            yield f"Corrected labels dropped: {counted(len(dropped), 'document')} ({some_of(dropped)})."


def described(move: Move) -> str:
    """Describe a change of labels, as in "from spam to ham"."""
    old, new = (", ".join(labels) or "no label" for labels in move)
    return f"from {old} to {new}"


def such_as(examples: Iterable[str]) -> str:
    """Format the first three examples for use in a message."""
    return "such as " + "; ".join(islice(examples, 3))


def relabel_examples(moves: Mapping[str, Move]) -> str:
    """Format a few changes of labels, which are given by document id, for use in a message."""
    return such_as(f"'{document_id}' {described(move)}" for document_id, move in moves.items())
