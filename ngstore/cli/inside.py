"""Commands that look inside a store."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from ngstore.cli.options import Place, counted, expanded, group
from ngstore.cli.output import Output, Row, table
from ngstore.cli.text_table import bar
from ngstore.report.text import visible

if TYPE_CHECKING:
    from ngstore.storage.admin.inspect import Info

app = group()


@app.command()
@expanded
def info(place: Place, out: Output) -> None:
    """Describe the corpus: categories, lengths, vocabularies, duplicates and conflicts."""
    found = place.store().info()
    out.one(found, lambda: _describe(found))


def _describe(found: "Info") -> Iterator[str]:
    size, model = f"{found.bytes / 1e6:,.1f} MB", found.default_model or "none"
    yield visible(f"{found.store}: revision {found.revision}, {size}, default model {model}")
    categories = counted(len(found.categories), "category", "categories")
    documents = counted(found.documents, "document")
    yield f"{documents} in {categories}; {found.several_labels:,} with several labels"
    duplicates = counted(found.duplicate_texts, "text")
    yield f"{duplicates} stored more than once; {found.conflicting_texts:,} under conflicting labels"
    if found.small_categories:
        yield visible(f"Too small to learn: {', '.join(found.small_categories)}")
    lengths = {f"{band.shortest:,}-{band.longest:,}": band.documents for band in found.lengths}
    for title, counts in (
        ("category", {c.name: c.documents for c in found.categories}),
        ("characters", lengths),
    ):
        yield ""
        most = max(counts.values(), default=0)
        yield from table(
            {title: name, "documents": count, "": bar(count, most)} for name, count in counts.items()
        )
    yield ""
    yield from table(found.schemes)


@app.command()
@expanded
def profile(
    place: Place,
    out: Output,
    category: Annotated[str | None, Argument(help="A category's name.")] = None,
    document: Annotated[str | None, Option(metavar="ID", help="A document's profile instead.")] = None,
    distinctive: Annotated[bool, Option("--distinctive", help="What sets the category apart.")] = False,
    unit: Annotated[str | None, Option(help="Only this unit's schemes.")] = None,
    n: Annotated[int | None, Option("--n", "-n", help="Only n-grams of this length.")] = None,
    top: Annotated[int, Option(min=1, max=2**31 - 1, help="How many n-grams of each scheme.")] = 20,
) -> None:
    """Show the most frequent n-grams of a category or a document."""
    if (category is None) == (document is None) or (document and distinctive):
        raise BadParameter("give a category or --document; --distinctive is for a category")
    store = place.store()
    lookup = store.document_profile if document else store.distinctive if distinctive else store.profile
    out.as_private_as(store).rows(
        lookup(document or category or "", unit=unit, n=n, top=top), ["ngram"], table=_quoted
    )


def _quoted(row: Any) -> Row:
    """A character n-gram may begin or end with a space."""
    return {**vars(row)} | {"ngram": f'"{row.ngram}"'}


@app.command()
@expanded
def sql(place: Place, out: Output, query: Annotated[str, Argument(help="One read-only statement.")]) -> None:
    """Query the views. The database itself refuses any write."""
    store = place.store()
    rows = store.sql(query)
    out.as_private_as(store).rows(rows, rows.columns)
