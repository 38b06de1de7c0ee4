"""Labels that are paths, such as card/lost."""

from ngstore.core.documents import label_key


def ancestors(label: str, separator: str) -> list[str]:
    """From the top, and ending with the label itself."""
    parts = label.split(separator)
    return list(filter(None, (separator.join(parts[:depth]).strip() for depth in range(1, len(parts) + 1))))


def at_level(label: str, level: int, separator: str) -> str:
    """A label that is not that deep stays as it is."""
    return (ancestors(label, separator) or [label])[:level][-1]


def is_within(label: str, parent: str, separator: str) -> bool:
    return label_key(parent) in map(label_key, ancestors(label, separator))


def moved(label: str, parent: str, new_parent: str, separator: str) -> str:
    """For a label that `is_within` the parent."""
    own = next(x for x in ancestors(label, separator) if label_key(x) == label_key(parent))
    return new_parent + label[len(own) :]
