"""zemberek's dictionary of stems, loaded the same way in every process."""

from typing import Any

from ngstore_turkish.backend import DictionaryReader, RootLexicon, TurkishMorphotactics, resource

_ID, _REFERENCE = 0, 7


def load_stems() -> Any:
    """Load the index that maps a stem's spelling to its dictionary items and their possible suffixes."""
    with open(resource("zemberek", "resources/lexicon.csv"), encoding="utf-8") as lines:
        rows = [line.rstrip("\n").split("\t") for line in lines]
    items = [DictionaryReader.make_dict_item_from_line(row) for row in rows]
    # zemberek's own reader scans the file for each reference. If an id is repeated, the first item wins.
    by_id = {row[_ID]: item for row, item in zip(reversed(rows), reversed(items), strict=True)}
    for row, item in zip(rows, items, strict=True):
        item.reference_item = by_id.get(row[_REFERENCE])
        if len(item.attributes) > 1:
            item.attributes = _in_declared_order(item.attributes)
    return TurkishMorphotactics(RootLexicon(items)).stem_transitions


def _in_declared_order(attributes: set[Any]) -> Any:
    """Return the attributes as a set with a fixed order.

    Sound changes are applied in this order. With a plain set, "ret" would become "redd-" or "retd-" depending
    on the hash seed.
    """
    return dict.fromkeys(sorted(attributes, key=lambda attribute: attribute.value)).keys()
