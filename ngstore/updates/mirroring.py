"""Importing an export's settings and rules. A store made from an export is a mirror of the original."""

import json
from collections.abc import Mapping
from typing import TypeVar

from ngstore.core import policy
from ngstore.core.documents import label_key
from ngstore.core.labelling import Alias, Identity, Origin, Renames, Tombstone
from ngstore.errors import PluginError, SpecError
from ngstore.messages import Message
from ngstore.models.parsing import parse
from ngstore.readers import mapping
from ngstore.results import ColumnMapping
from ngstore.runtime.progress import note
from ngstore.storage.backends.base import Transaction, to_json
from ngstore.storage.tables import aliases, journal, tombstones
from ngstore.updates.export import Settings
from ngstore.updates.plan import Plan
from ngstore.updates.staging import Staging

Rule = TypeVar("Rule", Alias, Tombstone)


def _may_mirror(transaction: Transaction, origin: Origin) -> bool:
    """Return whether this store is new, or already mirrors the store that an export came from."""
    return not transaction.state.revision or transaction.state.mirror_of == origin.store


def is_exact(transaction: Transaction, staging: Staging) -> bool:
    """Return whether the input is one whole, unedited export of a store that this one may mirror."""
    settings = staging.settings
    if not settings or len(staging.origins) != 1:
        return False
    is_whole = settings.documents == staging.labelled == staging.unedited_exported
    return is_whole and _may_mirror(transaction, settings.origin)


def lacks_rules(transaction: Transaction, staging: Staging) -> bool:
    """Return whether a new store is being made from an export that has lost the rows with its rules."""
    had_rules = any(origin.has_rules for origin in staging.origins)
    return had_rules and not staging.settings and not transaction.state.revision


def sources(transaction: Transaction, staging: Staging) -> set[str | None]:
    """Return the sources that the input's exports cover, including those with no documents left."""
    earlier = json.loads(transaction.state.exported_sources or "{}")
    listed = staging.settings.sources if staging.settings else ()
    remembered = (source for origin in staging.origins for source in earlier.get(origin.store, ()))
    return {*staging.exported_sources, *listed, *remembered}


def inherited_mapping(transaction: Transaction, staging: Staging, *, sync: bool) -> ColumnMapping:
    """Return the store's mapping with what it takes from an export, before the import's own options apply.

    A new store takes all of the export's mapping. A synced mirror takes the parts that decide answers.
    """
    own, settings = mapping.unpacked(transaction.state.mapping), staging.settings
    if settings and not transaction.state.revision:
        return settings.mapping
    if settings and sync and _may_mirror(transaction, settings.origin):
        return mapping.with_evidence_of(own, settings.mapping)
    return own


def plan_settings(
    transaction: Transaction, plan: Plan, staging: Staging, *, sync: bool, names_sources: bool
) -> None:
    """Plan to take over the settings and rules of an export's store.

    `names_sources` is true if the rows keep their own sources, which are then remembered for later syncs.
    """
    state, settings = transaction.state, staging.settings
    if names_sources and (stores := {origin.store for origin in staging.origins} - {"", state.identity}):
        known = json.loads(state.exported_sources or "{}")
        for store in stores:
            known[store] = sorted(staging.exported_sources.union(known.get(store, ())), key=str)
        plan.lasting_settings["exported_sources"] = to_json(known)
    if settings and not state.revision:
        _adopt_settings(plan, settings)
    if settings and (sync or not state.revision) and _may_mirror(transaction, settings.origin):
        _follow_rules(transaction, plan, settings)
        plan.policy = {**dict.fromkeys(policy.unpacked(state.policy)), **settings.policy}


def _adopt_settings(plan: Plan, settings: Settings) -> None:
    """Plan to give a new store the exported store's settings and models."""
    adopted = {
        "label_column": settings.label_column,
        "mirror_of": settings.origin.store or None,
    }
    plan.settings = adopted | plan.settings
    plan.lasting_settings["profile_length"] = settings.profile_length
    for name, spec in settings.models.items():
        try:
            plan.models.append((parse(spec), name))
        except (SpecError, PluginError) as error:
            template = "The exported store's model '{name}' is not kept here: {cause}"
            note(Message(template, name=name, cause=error.message))


def _follow_rules(transaction: Transaction, plan: Plan, settings: Settings) -> None:
    """Plan to bring the aliases and tombstones that were copied from the export's store up to date."""
    old_aliases = aliases.read(transaction)
    new_aliases = _rule_changes(old_aliases, settings.aliases, settings.origin)
    plan.aliases |= new_aliases
    old_tombstones = {key: x for key, x in (tombstones.read(transaction) | plan.tombstones).items() if x}
    plan.tombstones |= _rule_changes(old_tombstones, settings.tombstones, settings.origin)
    # The user made these renames in the other store, or undid them there.
    made = {key: alias.target for key, alias in new_aliases.items() if alias}
    undone = {key: alias.target for key, alias in old_aliases.items() if new_aliases.get(key, alias) is None}
    plan.requested = Renames({label_key(target): key for key, target in undone.items() if target} | made)
    plan.named_categories = set(plan.requested.targets)
    for key, target in made.items():
        if target and key in plan.effects.categories:
            plan.answer_names[plan.effects.categories[key].name] = target
    if not undone:
        return
    for row in journal.of_kind(transaction, "identity"):
        if (earlier := Identity(*json.loads(row.before or "null"))).key in undone:
            plan.identities[int(row.key)] = earlier


def _rule_changes(
    ours: Mapping[str, Rule], theirs: Mapping[str, Rule], origin: Origin
) -> dict[str, Rule | None]:
    """Return the changes that make our copied rules match theirs. Rules made in this store are kept."""
    replaceable = {key for key, rule in ours.items() if origin.knows(rule.copied_from)}
    changed = {
        key: rule
        for key, rule in theirs.items()
        if key not in ours or (key in replaceable and ours[key][0] != rule[0])
    }
    return {**dict.fromkeys(replaceable - theirs.keys()), **changed}
