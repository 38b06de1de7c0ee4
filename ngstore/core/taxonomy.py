"""Hierarchical labels, which are paths such as card/lost."""

from ngstore.core.documents import label_key


def ancestors(label: str, separator: str) -> list[str]:
    """Return the label's ancestors from the top down, followed by the label itself."""
    parts = label.split(separator)
    return list(filter(None, (separator.join(parts[:depth]).strip() for depth in range(1, len(parts) + 1))))


def at_level(label: str, level: int, separator: str) -> str:
    """Return the label's ancestor at a level, counted from 1, or the label itself if it is not that deep."""
    return (ancestors(label, separator) or [label])[:level][-1]


def is_within(label: str, parent: str, separator: str) -> bool:
    """Return whether the label is `parent` or one of its descendants, ignoring case."""
    return label_key(parent) in map(label_key, ancestors(label, separator))


def moved(label: str, parent: str, new_parent: str, separator: str) -> str:
    """Return the label with its ancestor `parent` replaced by `new_parent`."""
    own = next(x for x in ancestors(label, separator) if label_key(x) == label_key(parent))
    return new_parent + label[len(own) :]
