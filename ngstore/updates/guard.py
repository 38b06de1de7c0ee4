"""The guard against data loss, which decides from a plan's effects whether a person must confirm it."""

from collections.abc import Iterator

from ngstore.core.documents import digest, label_key, label_keys
from ngstore.messages import Message, counted
from ngstore.updates.effects import described, relabel_examples, such_as
from ngstore.updates.plan import Doubt, Plan

#: With fewer documents than this, it is ordinary to relabel or replace most of them.
MANY_DOCUMENTS = 20
#: A smaller category than this may lose most of its documents by chance.
SMALLEST_CATEGORY = 5
#: A removal by a condition needs confirmation if it is larger than this, or takes most of the documents.
LARGE_REMOVAL = 100


def doubts(plan: Plan, stored: int) -> list[Doubt]:
    """Return the reasons to ask before applying a plan to a store of `stored` documents."""
    found = [*plan.doubts, *_erasures(plan, stored), *_replacements(plan)]
    # An undo only takes away the labels that its revision gave, and can itself be undone.
    if plan.selected_by not in ("id", "revision"):
        found += [*_relabels(plan, stored), *_category_losses(plan)]
    return found


def harms(plan: Plan, found: list[Doubt]) -> frozenset[str]:
    """Return a string for each loss and each doubt in a plan.

    A confirmation also covers a later plan, provided that the later plan has no further harms.
    """
    effects = plan.effects
    ids_by_loss = {
        "erase": effects.erased,
        "erase answers": effects.erased_answers,
        "replace": effects.all_replaced,
        "relabel": effects.relabelled,
        "doubt": [doubt.kind for doubt in found],
    }
    return frozenset(f"{loss}: {name}" for loss, names in ids_by_loss.items() for name in names)


def token(items: frozenset[str]) -> str:
    """Return a hash of these harms, which a client sends back to confirm exactly these."""
    return digest(repr(sorted(items)))


def _erasures(plan: Plan, stored: int) -> Iterator[Doubt]:
    """Yield doubts about erasing records that the user did not name by id."""
    effects = plan.effects
    if plan.selected_by == "id":
        return
    if plan.selected_by == "input":
        yield from _erasures_by_input(plan)
        return
    documents, ids = effects.documents["removed"], effects.erased + sorted(effects.erased_answers)
    is_large = len(ids) > LARGE_REMOVAL or 2 * documents > max(stored, 2)
    if not ids or (plan.selected_by == "condition" and not is_large):
        return
    parts = effects.erased_parts(" with no other label" if plan.selected_by == "category" else "")
    subject = f"Undoing revision {plan.undoes}" if plan.undoes else "This"
    message = f"{subject} erases {' and '.join(parts)}, {such_as(map(repr, ids))}."
    yield Doubt("erasure", f"{message} No undo brings an erased text back.")


def _erasures_by_input(plan: Plan) -> Iterator[Doubt]:
    """Yield doubts about what an import erases through a sync, changed ids or empty texts."""
    has_unlabelled_rows = bool(plan.staging and plan.staging.size > plan.staging.labelled)
    for source in plan.synced:
        origin, unlabelled = source.name or "programs", source.missing_unlabelled
        if 2 * len(source.missing_documents) > source.documents:
            share, ids = f"of the {source.documents:,} documents", source.missing_documents
        elif 2 * len(source.missing) > source.records:
            share, ids = f"of the {source.records:,} texts and answered ids", source.missing
        elif len(unlabelled) >= MANY_DOCUMENTS and not has_unlabelled_rows:
            # The input may be an export of the labelled rows only.
            share, ids = "texts and answered ids that came without a label", unlabelled
        else:
            continue
        message = f"Syncing would remove {len(ids):,} {share} from {origin}, {such_as(map(repr, ids))}."
        yield Doubt("sync", message)
    if plan.answer_ids:
        examples = such_as(f"'{old}' by '{new}'" for old, new in plan.answer_ids.items())
        yield Doubt(
            "new ids",
            f"This input was read differently before. Its rows now have other ids, and would replace "
            f"{counted(len(plan.answer_ids), 'stored document')}, {examples}. They keep their corrections.",
        )
    if plan.redacted:
        message = Message(
            "The input has an empty text for {documents} in the store, {examples}. That is taken for a "
            "redaction, which erases the document for good. To keep its stored text, train with "
            "{option.keep_redacted}.",
            documents=counted(len(plan.redacted), "document"),
            examples=such_as(map(repr, plan.redacted)),
        )
        yield Doubt("redaction", message)


def _replacements(plan: Plan) -> Iterator[Doubt]:
    """Yield a doubt if an input replaces most of the texts whose ids it shares with the store."""
    effects = plan.effects
    candidates = [
        (ids, effects.shared[source], source)
        for source, ids in effects.replaced.items()
        if source and len(ids) > 1
    ]
    if len(effects.all_replaced) >= MANY_DOCUMENTS:
        candidates.append((effects.all_replaced, effects.shared.total(), "the store"))
    for ids, shared, owner in candidates:
        if 2 * len(ids) > shared:
            yield Doubt(
                "replacement",
                f"This input has other texts for {len(ids):,} of the {shared:,} ids that it shares with "
                f"{owner}, {such_as(map(repr, ids))}. The stored texts would be erased; if the ids only "
                "happen to match, give one of the inputs ids of its own.",
            )
            return


def _relabels(plan: Plan, stored: int) -> Iterator[Doubt]:
    """Yield a doubt if most documents get other labels, apart from renames that the user asked for."""
    effects = plan.effects
    moves = {
        name: (old, new)
        for name, (old, new) in effects.relabelled.items()
        if label_keys(plan.requested.resolve(old)) != label_keys(new)
    }
    in_input = effects.documents["changed"] + effects.documents["unchanged"]
    if plan.selected_by == "input" and in_input >= MANY_DOCUMENTS:
        stored = in_input
    if stored >= MANY_DOCUMENTS and 2 * len(moves) > stored:
        examples = relabel_examples(moves)
        message = f"This would relabel {len(moves):,} of {stored:,} stored documents, {examples}."
        if dropped := len(effects.dropped_corrections):
            message += f" It would drop the corrections of {counted(dropped, 'document')}."
        yield Doubt("relabel", message)


def _category_losses(plan: Plan) -> Iterator[Doubt]:
    """Yield a doubt if a category that the command did not name loses most of its documents."""
    losses = plan.effects.category_losses(plan.named_categories)
    losses = [loss for loss in losses if loss.documents >= SMALLEST_CATEGORY]
    if not losses:
        return
    largest, *others = losses
    share = "all" if largest.lost == largest.documents else f"{largest.lost:,} of"
    moves = plan.effects.relabelled
    examples = (
        f"'{name}' {described(moves[name])}" if name in moves else f"'{name}', which is erased"
        for name in plan.effects.leaving[label_key(largest.name)]
    )
    message = (
        f"The category '{largest.name}' would lose {share} its {largest.documents:,} documents, "
        f"{such_as(examples)}."
    )
    if renamed_to := plan.answer_names.get(largest.name):
        message += f" Most go to '{renamed_to}', as if it had been renamed."
    if others:
        names = such_as(repr(loss.name) for loss in others)
        message += f" {len(others):,} more would lose most of theirs, {names}."
    yield Doubt("category loss", message)
