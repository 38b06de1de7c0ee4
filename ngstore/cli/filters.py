"""The options by which `search`, `relabel` and `remove` select records without SQL."""

from dataclasses import dataclass
from typing import Annotated, cast

from click import BadParameter

from ngstore.cli.parameters import Option
from ngstore.results import Among, Search

Words = Annotated[str | None, Option("--search", metavar="WORDS", help="What `ngstore search` finds.")]


@dataclass(frozen=True)
class Filters:
    """The options that narrow a search."""

    category: Annotated[str | None, Option(help="Only this category's documents.")] = None
    metadata: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Only records with this value. May be repeated.")
    ] = None
    among: Annotated[
        str | None, Option(metavar="KIND", help="Only the labelled texts, or the waiting. Default: all.")
    ] = None

    def search(self, words: str | None) -> Search:
        """Return the search for these words."""
        values: dict[str, str] = {}
        for pair in self.metadata or ():
            key, equals, value = pair.partition("=")
            if not equals or key in values:
                raise BadParameter("give KEY=VALUE, once for each key", param_hint="--metadata")
            values[key] = value
        return Search(words, self.category, values, cast(Among, self.among or "all"))

    def selection(self, words: str | None) -> Search | None:
        """Return the search, or None if neither words nor any of these options was given."""
        return None if words is None and self == Filters() else self.search(words)
