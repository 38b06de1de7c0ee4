"""What a store takes from an export besides its documents. One made from an export is a mirror."""

import json
from collections.abc import Mapping
from typing import TypeVar

from ngstore.errors import PluginError, SpecError
from ngstore.labelling import Alias, Origin, Tombstone
from ngstore.models.parsing import parse
from ngstore.progress import note
from ngstore.readers import mapping
from ngstore.storage.backends.base import Transaction, to_json
from ngstore.storage.tables import aliases, inbox, tombstones
from ngstore.updates.edit import Edit
from ngstore.updates.export import Settings
from ngstore.updates.inbox import erase, receive, unlabelled
from ngstore.updates.models import add_model
from ngstore.updates.staging import Staging

Rule = TypeVar("Rule", Alias, Tombstone)


def follows(transaction: Transaction, origin: Origin) -> bool:
    """Whether this store is new, or mirrors the one that an export came from."""
    return not transaction.state.revision or transaction.state.mirror_of == origin.store


def is_exact(transaction: Transaction, staging: Staging) -> bool:
    settings = staging.settings
    whole = settings and settings.documents == staging.size == staging.unedited_exported
    return bool(settings and whole and len(staging.origins) == 1 and follows(transaction, settings.origin))


def lacks_rules(transaction: Transaction, staging: Staging) -> bool:
    return (
        not staging.settings and not transaction.state.revision and any(x.has_rules for x in staging.origins)
    )


def sources(transaction: Transaction, staging: Staging) -> set[str | None]:
    """Those that the input's exports stand for: also the ones whose last document has gone since."""
    earlier = json.loads(transaction.state.exported_sources or "{}")
    listed = staging.settings.sources if staging.settings else ()
    return {
        *staging.exported_sources,
        *listed,
        *(x for origin in staging.origins for x in earlier.get(origin.store, ())),
    }


def remember_sources(edit: Edit, staging: Staging) -> None:
    earlier = json.loads(edit.transaction.state.exported_sources or "{}")
    for store in {origin.store for origin in staging.origins} - {"", edit.transaction.state.identity}:
        earlier[store] = sorted(staging.exported_sources.union(earlier.get(store, ())), key=str)
        edit.transaction.set_state(exported_sources=to_json(earlier))


def adopt_settings(edit: Edit, settings: Settings) -> None:
    """For a new store."""
    edit.journal.set_state(
        label_column=settings.label_column,
        mapping=mapping.packed(settings.mapping),
        mirror_of=settings.origin.store or None,
    )
    edit.transaction.set_state(profile_length=settings.profile_length)
    for name, spec in settings.models.items():
        try:
            add_model(edit.transaction, edit.workers, parse(spec), name)
        except (SpecError, PluginError) as error:
            note(f"The exported store's model '{name}' is not kept here: {error}")


def follow_rules(edit: Edit, settings: Settings) -> None:
    """Bring the aliases and tombstones that came from the export's store up to date."""
    origin = settings.origin
    edit.journal.set_aliases(_differences(aliases.read(edit.transaction), settings.aliases, origin))
    edit.journal.set_tombstones(_differences(tombstones.read(edit.transaction), settings.tombstones, origin))


def follow_inbox(edit: Edit, staging: Staging, *, sync: bool, restore_removed: bool) -> None:
    """Take the export's inbox. A sync also drops what an earlier export had there, and this one lacks."""
    store = next((origin.store for origin in staging.origins), None)
    copied_from = None if store == edit.transaction.state.identity else store
    texts = (
        unlabelled(document, copied_from) for document in (staging.inbox.documents() if staging.inbox else ())
    )
    receive(edit.transaction, texts, restore_removed=restore_removed)
    if sync and store:
        listed = {row.header.id for row in (staging.inbox.rows() if staging.inbox else ())}
        erase(edit, inbox.ids_copied_from(edit.transaction, store) - listed)


def _differences(
    ours: Mapping[str, Rule], theirs: Mapping[str, Rule], origin: Origin
) -> dict[str, Rule | None]:
    """A rule that this store has made for itself stays."""
    replaceable = {key for key, rule in ours.items() if origin.knows(rule.copied_from)}
    changed = {
        key: x
        for key, x in theirs.items()
        if key not in ours or (key in replaceable and ours[key][0] != x[0])
    }
    return {**dict.fromkeys(replaceable - theirs.keys()), **changed}
