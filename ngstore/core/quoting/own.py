"""A writer's own words, which a fit remembers for the next one, since its sample is mostly the same."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from ngstore.core.quoting.splitting import passages

#: The own words that were known before this thread's `remembering` block, and those met within it.
_memory: ContextVar[tuple[Mapping[str, str], dict[str, str]] | None] = ContextVar("own words", default=None)


def own_words(texts: Iterable[str]) -> list[str]:
    """Return each text without its quoted replies and signatures."""
    memory = _memory.get()
    if memory is None:
        return list(map(_split, texts))
    earlier, met = memory
    found = []
    for text in texts:
        if text not in met:
            met[text] = earlier[text] if text in earlier else _split(text)
        found.append(met[text])
    return found


@contextmanager
def remembering(earlier: Mapping[str, str]) -> Iterator[Mapping[str, str]]:
    """Give a mapping that collects the own words of the texts met in the block.

    Texts that are in `earlier`, which is such a mapping, are not split again.
    """
    met: dict[str, str] = {}
    token = _memory.set((earlier, met))
    try:
        yield met
    finally:
        _memory.reset(token)


def _split(text: str) -> str:
    return "".join([passage.text for passage in passages(text) if passage.is_own])
