"""What a store takes from an export besides its documents. One made from an export is a mirror."""

import json
from collections.abc import Mapping
from typing import TypeVar

from ngstore.core.documents import label_key
from ngstore.core.labelling import Alias, Identity, Origin, Renames, Tombstone
from ngstore.errors import PluginError, SpecError
from ngstore.models.parsing import parse
from ngstore.readers import mapping
from ngstore.runtime.progress import note
from ngstore.storage.backends.base import Transaction, to_json
from ngstore.storage.tables import aliases, journal, tombstones
from ngstore.updates.export import Settings
from ngstore.updates.plan import Plan
from ngstore.updates.staging import Staging

Rule = TypeVar("Rule", Alias, Tombstone)


def follows(transaction: Transaction, origin: Origin) -> bool:
    """Whether this store is new, or mirrors the one that an export came from."""
    return not transaction.state.revision or transaction.state.mirror_of == origin.store


def is_exact(transaction: Transaction, staging: Staging) -> bool:
    settings = staging.settings
    whole = settings and settings.documents == staging.labelled == staging.unedited_exported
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


def plan_settings(
    transaction: Transaction, plan: Plan, staging: Staging, *, sync: bool, names_sources: bool
) -> None:
    """Plan to take over what an export says about its store. `names_sources` if its rows keep their own."""
    state, settings = transaction.state, staging.settings
    if names_sources and (stores := {origin.store for origin in staging.origins} - {"", state.identity}):
        known = json.loads(state.exported_sources or "{}")
        for store in stores:
            known[store] = sorted(staging.exported_sources.union(known.get(store, ())), key=str)
        plan.lasting_settings["exported_sources"] = to_json(known)
    if settings and not state.revision:
        _adopt_settings(plan, settings)
    if settings and (sync or not state.revision) and follows(transaction, settings.origin):
        _follow_rules(transaction, plan, settings)


def _adopt_settings(plan: Plan, settings: Settings) -> None:
    adopted = {
        "label_column": settings.label_column,
        "mapping": mapping.packed(settings.mapping),
        "mirror_of": settings.origin.store or None,
    }
    plan.settings = adopted | plan.settings
    plan.lasting_settings["profile_length"] = settings.profile_length
    for name, spec in settings.models.items():
        try:
            plan.models.append((parse(spec), name))
        except (SpecError, PluginError) as error:
            note(f"The exported store's model '{name}' is not kept here: {error}")


def _follow_rules(transaction: Transaction, plan: Plan, settings: Settings) -> None:
    """Bring the aliases and tombstones that came from the export's store up to date."""
    old_aliases = aliases.read(transaction)
    new_aliases = _differences(old_aliases, settings.aliases, settings.origin)
    plan.aliases |= new_aliases
    marks = {key: x for key, x in (tombstones.read(transaction) | plan.tombstones).items() if x}
    plan.tombstones |= _differences(marks, settings.tombstones, settings.origin)
    # The user made these renames in the other store, or undid them there.
    made = {key: alias.target for key, alias in new_aliases.items() if alias}
    undone = {key: alias.target for key, alias in old_aliases.items() if new_aliases.get(key, alias) is None}
    plan.requested = Renames({label_key(target): key for key, target in undone.items() if target} | made)
    plan.named_categories = set(plan.requested.targets)
    for key, target in made.items():
        if target and key in plan.effects.categories:
            plan.answer_names[plan.effects.categories[key].name] = target
    for row in journal.of_kind(transaction, "identity") if undone else ():
        if (earlier := Identity(*json.loads(row.before or "null"))).key in undone:
            plan.identities[int(row.key)] = earlier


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
