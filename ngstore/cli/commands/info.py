"""The `ngstore info` command."""

from collections.abc import Iterator

from ngstore.cli.options import Connection
from ngstore.cli.output import Output, table
from ngstore.cli.text_table import bar
from ngstore.messages import counted
from ngstore.readers.mapping import described
from ngstore.report.text import visible
from ngstore.results import Info


def info(connection: Connection, out: Output) -> None:
    """Describe the corpus: categories, lengths, vocabularies, duplicates and conflicts.

    ngstore info --db tickets.db
    """
    found = connection.store().info()
    out.one(found, lambda: _describe(found))


def _describe(found: Info) -> Iterator[str]:
    """Yield the store's totals, histograms of its categories and lengths, and a table of its schemes."""
    size, model = f"{found.bytes / 1e6:,.1f} MB", found.default_model or "none"
    yield visible(f"{found.store}: revision {found.revision}, {size}, default model {model}")
    categories = counted(len(found.categories), "category", "categories")
    documents = counted(found.documents, "document")
    yield f"{documents} in {categories}; {found.several_labels:,} with several labels"
    duplicates = counted(found.duplicate_texts, "text")
    yield f"{duplicates} stored more than once; {found.conflicting_texts:,} under conflicting labels"
    if found.inbox:
        yield f"{counted(found.inbox, 'text')} in the inbox"
    if parts := list(described(found.mapping)):
        yield visible(f"Inputs are read with {'; '.join(parts)}")
    if found.erasure_pending:
        yield "An erasure is pending: removed text may be in the store's files until `ngstore db compact`."
    if found.small_categories:
        yield visible(f"Too small to learn: {', '.join(found.small_categories)}")
    lengths = {f"{band.shortest:,}-{band.longest:,}": band.documents for band in found.lengths}
    sizes = {category.name: category.documents for category in found.categories}
    for title, counts in (("category", sizes), ("characters", lengths)):
        yield ""
        most = max(counts.values(), default=0)
        yield from table(
            {title: name, "documents": count, "": bar(count, most)} for name, count in counts.items()
        )
    yield ""
    yield from table(
        vars(x) | {"tokens_per_document": f"{x.tokens_per_document:,.1f}"} for x in found.schemes
    )
